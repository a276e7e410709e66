// The microbenchmarks: what is measured (cases.c), how (main.c), and how it is shown (report.c).
#ifndef HLO_BENCH_SUITE_H
#define HLO_BENCH_SUITE_H

#include "cli/harness.h"

enum { LONGEST_CHAIN = 16, GRAPH_KINDS = 3 };

typedef struct {
  const char *name;
  hlo_op *(*build)(hlo_op *x, int ops);
} graph_kind;

extern const graph_kind graph_kinds[GRAPH_KINDS];

// Registry ops applied in turn to one array, or if `graph` is set, `op_count` ops of that kind.
typedef struct {
  char name[64];  // "op/Tanh/f32/64K" or "chain/8/f32/4M"
  hlo_type type, through;
  int64_t elements;
  int op_count;
  const char *ops[LONGEST_CHAIN];
  const graph_kind *graph;
  double low;       // inputs are drawn from just above this
  bool by_default;  // whether a run with no filter includes it
} bench_case;

// Every case whose ops take its type. Those of one type and size stand together. Names point into
// the registry, and the caller frees the list.
bench_case *list_cases(const hlo_registry *registry, int *count);

hlo_module *graph_module(const bench_case *c);

typedef struct {
  double compile_seconds;
  timing run;
  int kernels;
} variant;

typedef struct {
  variant fused, unfused;  // a graph is not run unfused
  double copy_seconds;     // to copy the same array on the same device
} measurement;

typedef struct {
  bool json;
  int rows;
} report;

// `call` is the time of hlo_execute on a short chain, or NULL if that was not asked for.
void report_start(const report *r, const char *device, const char *clock, const timing *call);
void report_case(report *r, const bench_case *c, const measurement *m);
void report_finish(const report *r);
// One line on a terminal's standard error, which the next call replaces. NULL clears it.
void show_progress(int done, int total, const char *name);

#endif
