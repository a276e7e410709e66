// A module made ready for a backend: a tree of steps that launch kernels, and where each array
// lives.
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

// Nothing in a fusion is empty. Its callee holds parameters, one-element constants, element-wise
// and index-only ops, chains, lookups, bitcasts that keep the width, and up to 8 reductions. A
// reduction is read in step, or else gives one value to each row or column of the results, and all
// such have the same ones. The results have one size, but for any that has a value for each of
// those. The root is an array or a tuple. Even a copy is a fusion. Combiners are simplified.
//
// Or the results are those of a while: see fusion/analysis/recurrence.h.
//
// Or the root is a scatter or a dynamic-update-slice, which updates the launch's results in place:
// they must already hold its first operands. The kernel may still read those.
//
// Or the root is an op of fusion/routine.h, on the one parameter, or a custom call.
typedef struct hlo_launch {
  const hlo_op *fusion;
  int place_count;
  const hlo_place *places;  // the operands, then the results
  int kernel;               // its place in the unit's kernels, set by hlo_program_lower
  bool is_donation;         // a copy that a device may skip if its two places are the same memory
  bool is_routine;          // or a custom call: there is then no kernel
} hlo_launch;

typedef enum hlo_step_kind { HLO_STEP_LAUNCH, HLO_STEP_WHILE, HLO_STEP_CONDITIONAL } hlo_step_kind;

typedef HLO_LIST(struct hlo_program_step) hlo_steps;

// A loop has two blocks, as a while has two callees. It runs its body `trip_count` times, or if
// that is negative, for as long as the condition leaves the selector true. A conditional runs the
// block that hlo_branch_taken gives for its selector.
typedef struct hlo_program_step {
  hlo_step_kind kind;
  int launch;  // its place in the program's launches
  int64_t trip_count;
  hlo_place selector;
  hlo_type selector_type;  // pred or s32
  int block_count;
  const hlo_steps *blocks;
} hlo_program_step;

static inline int hlo_branch_taken(hlo_type selector_type, const void *selector, int count) {
  if (selector_type == HLO_PRED) return !*(const uint8_t *)selector;
  int32_t index = *(const int32_t *)selector;
  return index >= 0 && index < count ? index : count - 1;
}

// A part of the scratch block. Arrays that are never live together share one; no two overlap.
typedef struct hlo_slot {
  int64_t offset, bytes;  // the offset is a multiple of 64
} hlo_slot;

typedef struct hlo_program {
  bool fast_math;
  HLO_LIST(const hlo_shape *) arguments, results;
  HLO_LIST(const hlo_op *) constants;
  HLO_LIST(hlo_slot) slots;
  hlo_slot workspace;  // of routines; their device adds it
  int64_t scratch_bytes;
  HLO_LIST(hlo_launch) launches;  // in the order in which the steps name them
  hlo_steps steps;
} hlo_program;

// Schedules and lowers every launch, and returns the unit that holds their kernels.
hlo_unit *hlo_program_lower(hlo_job *job, hlo_program *program, hlo_target target,
                            hlo_scheduler *scheduler, const void *context);
// Prints a unit's shared functions and kernels.
void hlo_unit_print(const hlo_unit *unit, hlo_text *text);

#endif
