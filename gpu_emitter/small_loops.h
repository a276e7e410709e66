// Loops whose launches are so small that one work-group runs them, trip after trip, in one kernel.
#ifndef HLO_GPU_EMITTER_SMALL_LOOPS_H
#define HLO_GPU_EMITTER_SMALL_LOOPS_H

#include "fusion/program.h"

// Its kernel takes the places, and then an int: how many trips to make. That of a loop with a
// condition may make fewer, and ends on the condition, so that the selector says whether any
// remain.
typedef struct hlo_small_loop {
  const char *name;
  const hlo_program_step *step;
  HLO_LIST(hlo_place) places;  // each once
  int64_t task_count;          // of its widest launch
  int most_trips;              // that one launch should make
} hlo_small_loop;

typedef struct hlo_small_loops {
  const hlo_program *program;
  const hlo_unit *unit;
  HLO_LIST(hlo_small_loop) loops;
  bool *is_called, *is_launched;  // by kernel: from a small loop, and from the host
} hlo_small_loops;

// `unit` is the lowered program. A kernel may have up to `max_arguments`.
hlo_small_loops hlo_find_small_loops(const hlo_program *program, const hlo_unit *unit,
                                     int max_arguments);
// The launch that a loop begins with, or -1 if it begins with something else.
int hlo_first_launch(const hlo_program_step *loop);
// Prints the loops' kernels. For kernel K they call K_task, with its buffers and a task number.
void hlo_print_small_loops(const hlo_small_loops *small, hlo_text *text);

#endif
