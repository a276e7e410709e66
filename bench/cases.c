// The cases: every unary registry op and chains of every length, by type and size; and large
// graphs.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/suite.h"

static const hlo_type types[] = {HLO_F32, HLO_F64, HLO_F16, HLO_BF16, HLO_S32, HLO_U8};

static const struct {
  const char *name;
  int64_t elements;
} sizes[] = {{"16", 16}, {"1K", 1 << 10}, {"64K", 1 << 16}, {"4M", 1 << 22}, {"64M", 1 << 26}};

// A chain is the first few of these. Each takes the values that the one before it gives.
static const char *const links[LONGEST_CHAIN] = {
    "Tanh", "Exp", "Log1p", "Sin",  "Square", "Sigmoid", "Sqrt", "Neg",
    "Elu",  "Cos", "Relu6", "Atan", "Erf",    "Rsqrt",   "Log",  "Selu"};

// Whether the op makes a vector of that type from another.
static bool takes_type(const char *op, hlo_type type) {
  hlo_module *module;
  (void)compose_module(type, 1, (int64_t[]){1}, type, 1, &op, &module, NULL);
  const hlo_shape *result = hlo_module_result_shape(module);
  bool keeps_shape = hlo_shape_type(result) == type && hlo_shape_rank(result) == 1;
  hlo_module_destroy(module);
  return keeps_shape;
}

// Writes the cases of one type and size, and returns their end.
static bench_case *add_cases(bench_case *next, const hlo_registry *registry, hlo_type type,
                             int size) {
  const bench_case common = {.type = type,
                             .through = type,
                             .elements = sizes[size].elements,
                             .by_default = type == HLO_F32 || sizes[size].elements == 1 << 16};
  const char *type_name = hlo_type_name(type), *size_name = sizes[size].name;
  for (int i = 0; i < hlo_registry_count(registry); i++) {
    const char *op = hlo_registry_name(registry, i);
    if (hlo_registry_operand_count(registry, i) != 1 || !takes_type(op, type)) continue;
    bench_case *c = next++;
    *c = common;
    (void)snprintf(c->name, sizeof c->name, "op/%s/%s/%s", op, type_name, size_name);
    c->ops[c->op_count++] = op;
    c->low = strcmp(op, "Acosh") != 0 ? 0 : 1;
  }
  for (int length = 1; length <= LONGEST_CHAIN; length++) {
    bench_case *c = next++;
    *c = common;
    (void)snprintf(c->name, sizeof c->name, "chain/%d/%s/%s", length, type_name, size_name);
    memcpy((void *)c->ops, (const void *)links, sizeof links);
    c->op_count = length;
    if (!is_float(type)) c->through = HLO_F32;  // as a quantised activation does
  }
  return next;
}

static const int graph_sizes[] = {1000, 10000, 100000};

static bench_case *add_graphs(bench_case *next) {
  for (int kind = 0; kind < GRAPH_KINDS; kind++)
    for (int size = 0; size < COUNT(graph_sizes); size++) {
      bench_case *c = next++;
      *c = (bench_case){.type = HLO_F32,
                        .through = HLO_F32,
                        .elements = 1 << 10,
                        .op_count = graph_sizes[size],
                        .graph = &graph_kinds[kind]};
      (void)snprintf(c->name, sizeof c->name, "graph/%s/%d", c->graph->name, c->op_count);
    }
  return next;
}

bench_case *list_cases(const hlo_registry *registry, int *count) {
  int most = COUNT(types) * COUNT(sizes) * (hlo_registry_count(registry) + LONGEST_CHAIN) +
             GRAPH_KINDS * COUNT(graph_sizes);
  bench_case *cases = require(calloc((size_t)most, sizeof *cases)), *end = cases;
  for (int type = 0; type < COUNT(types); type++)
    for (int size = 0; size < COUNT(sizes); size++)
      end = add_cases(end, registry, types[type], size);
  end = add_graphs(end);
  *count = (int)(end - cases);
  return cases;
}
