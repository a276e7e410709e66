// The verbs of the hlofuse program.
#ifndef HLO_CLI_VERBS_H
#define HLO_CLI_VERBS_H

#include "cli/harness.h"

// The command line, parsed.
typedef struct {
  client_settings client;
  hlo_registry *registry;  // with the ops of any plugins
  const char *program;     // a path, or NULL with --compose
  int op_count, input_count;
  const char **ops;
  char **inputs;
  const char *output_dir;
  const char *output, *target, *cpu;  // of compile
  hlo_dump_stage stage;
  budget limit;
  bool json, profile;
} command;

void verb_run(const command *c);
void verb_bench(const command *c);
void verb_check(const command *c);
void verb_dump(const command *c);
void verb_compile(const command *c);
void verb_ops(const command *c);
void verb_devices(const command *c);

// Runs the launch `runs` times, and prints each kernel's mean figures: a table, or a JSON member.
void print_profile(launch *l, int64_t runs, bool json);
// To standard output. A large array shows only its edges.
void print_array(const hlo_array *array);

#endif
