// The inside of buffer planning: slots.c hands out scratch, sharing.c finds the arrays of a module
// and which of them share a place, and plan.c makes the steps.
#ifndef HLO_FUSION_PLAN_PLANNER_H
#define HLO_FUSION_PLAN_PLANNER_H

#include "fusion/passes.h"
#include "fusion/rewrite.h"

enum { SIZE_CLASSES = 64 };

// An array in memory, as one module sees it. A reshape or a tuple element is another name for one.
typedef struct array {
  const hlo_shape *shape;
  hlo_place place;
  bool placed, writable;
  bool copied_into;     // as a result, from a slot in which it was made
  bool holds_slot;      // which it must give up
  struct array *same;   // the array that this one updates in place, which stands for both
  int born, last_read;  // ids of ops; the module's end reads its results
  int last_readings;    // by the last op that reads it
} array;

typedef struct planner {
  hlo_job *job;
  const hlo_module *entry;
  hlo_program *program;
  // By the logarithm of their size, so that a slot grows to less than twice its smallest array.
  HLO_LIST(int) free_slots[SIZE_CLASSES];
} planner;

// One module being planned: the entry, or a callee of a loop or a branch.
typedef struct scope {
  planner *p;
  const hlo_module *module;
  array ***leaves;           // by id: the op's array, or its several
  const bool **out_of_step;  // by id: for a fusion, what hlo_find_out_of_step gave, if asked
  hlo_steps steps;
} scope;

static inline array *leaf(const scope *s, const hlo_op *op, int index) {
  array *a = s->leaves[op->id][index];
  return a->same ? a->same : a;
}

static inline void put(array *a, hlo_place place) {
  a->place = place;
  a->placed = true;
}

static inline bool makes_steps(const hlo_op *op) {
  return op->opcode == HLO_OP_FUSION || hlo_is_control_flow(op);
}

// The array that result `index` of the op starts as, if the op works in place.
static inline array *updated_by(const scope *s, const hlo_op *op, int index) {
  if (op->opcode == HLO_OP_WHILE) return leaf(s, op->operands[0], index);
  const hlo_op *operand = hlo_updated_operand(op, index);
  return operand ? leaf(s, operand, 0) : NULL;
}

// slots.c

array *hlo_plan_array(hlo_job *job, const hlo_shape *shape);
// An array that has no place yet gets a slot.
hlo_place hlo_plan_place(planner *p, array *a);
void hlo_plan_release(planner *p, array *a);
// Gives the slots their offsets, and the program its scratch size.
void hlo_plan_slots(hlo_job *job, hlo_program *program);

// sharing.c

// Orders the module's ops, and places the arrays that can be made where a result belongs.
scope hlo_find_arrays(planner *p, const hlo_module *module, array **arguments, array **results);
// Gives a kernel's output the slot of an input that dies there, if it has no place yet.
void hlo_take_over_input(const scope *s, const hlo_op *op, array *output);

#endif
