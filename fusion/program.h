// A module made ready for a backend: kernel launches in order, and where each array lives.
#ifndef HLO_FUSION_PROGRAM_H
#define HLO_FUSION_PROGRAM_H

#include "fusion/kernel/schedule.h"

typedef enum hlo_space {
  HLO_IN_ARGUMENT,
  HLO_IN_RESULT,
  HLO_IN_CONSTANT,
  HLO_IN_SCRATCH
} hlo_space;

// An array of the program: number `number` of its space.
typedef struct hlo_place {
  hlo_space space;
  int number;
} hlo_place;

// A fusion's results all have the same number of elements, and nothing in it is empty. Its callee
// holds parameters, one-element constants, element-wise and index-only ops, chains, lookups,
// bitcasts that keep the width, and up to 8 reductions, which read no other reduction and are read
// only in step. The root is an array or a tuple. Even a copy is a fusion. Combiners are simplified.
//
// Or the root is a scatter, which updates the launch's results in place: they must already hold
// the scatter's first operands, which the kernel does not read.
typedef struct hlo_launch {
  const hlo_op *fusion;
  int place_count;
  const hlo_place *places;  // the operands, then the results
  int kernel;               // its place in the unit's kernels, set by hlo_program_lower
} hlo_launch;

// A part of the scratch block. Arrays that are never live together share one; no two overlap.
typedef struct hlo_slot {
  int64_t offset, bytes;  // the offset is a multiple of 64
} hlo_slot;

typedef struct hlo_program {
  bool fast_math;
  HLO_LIST(const hlo_shape *) arguments, results;
  HLO_LIST(const hlo_op *) constants;
  HLO_LIST(hlo_slot) slots;
  int64_t scratch_bytes;
  HLO_LIST(hlo_launch) launches;
} hlo_program;

// Schedules and lowers every launch, and returns the unit that holds their kernels.
hlo_unit *hlo_program_lower(hlo_job *job, hlo_program *program, hlo_target target,
                            hlo_scheduler *scheduler, const void *context);
// Prints a unit's shared functions and kernels.
void hlo_unit_print(const hlo_unit *unit, hlo_text *text);

#endif
