// Turning a fusion into stages: each op becomes its element at a row-major position.
#ifndef HLO_FUSION_KERNEL_ELEMENTS_H
#define HLO_FUSION_KERNEL_ELEMENTS_H

#include "fusion/kernel/elementwise.h"
#include "fusion/kernel/index.h"
#include "fusion/kernel/notation.h"
#include "fusion/kernel/stages.h"

typedef struct hlo_elements {
  hlo_job *job;
  hlo_stages *stages;
  hlo_map known;  // by op and position
  val column;     // if the reductions go down columns: the one that each of them is wanted for
  const struct hlo_trip *trip;  // if the ops are those of a recurrence's body
} hlo_elements;

typedef struct hlo_coordinates {
  val at[HLO_MAX_RANK];
} hlo_coordinates;

// from_fusion.c. The element has its carrier type. For a tuple, it is a REDUCE or the like, from
// which hlo_stages_part takes each.
val hlo_element(hlo_elements *e, const hlo_op *op, val position);

// Adds an output of `size` elements, given one in its carrier type.
void hlo_write_result(hlo_elements *e, int64_t size, val position, val element);

// movement.c, for ops with HLO_INDEX_ONLY; contraction.c, for those with HLO_REDUCTION.
val hlo_moved_element(hlo_elements *e, const hlo_op *op, val position);
val hlo_reduced_element(hlo_elements *e, const hlo_op *op, val position);
// indexing.c. For a gather or a scatter, and the `rank` coordinates of an element of its result or
// updates: for each dimension of its operand, the offset, and the integer that is added, or NULL.
void hlo_follow_indexing(hlo_elements *e, const hlo_op *op, const hlo_op *indices, int rank,
                         const hlo_coordinates *c, hlo_coordinates *offsets,
                         hlo_coordinates *starts);
// Where a window of `size` begins in `extent`, given the scalar that asks for it.
val hlo_window_start(hlo_elements *e, const hlo_op *start, int64_t extent, int64_t size);
// The writes of a scatter or a dynamic-update-slice, into outputs that already hold its operands.
void hlo_update_writes(hlo_elements *e, const hlo_op *op);

// trips.c. The writes of a fusion whose results are those of a while, and an element of its state.
void hlo_recurrence_writes(hlo_elements *e, const hlo_module *callee);
val hlo_state_element(const struct hlo_trip *trip, int index, val position);

// coordinates.c.

hlo_coordinates hlo_coordinates_of(val position, int rank, const int64_t *dims);
val hlo_position_of(const hlo_elements *e, const hlo_shape *shape, const hlo_coordinates *c);
val hlo_element_at(hlo_elements *e, const hlo_op *op, const hlo_coordinates *c);

// An integer of any type, limited to [low, high], as an index.
val hlo_clamped_index(val integer, int64_t low, int64_t high);

// The coordinate along an axis of `extent` elements for `padded`, which counts `low` more before
// them and sets them `spacing` apart. It is always in range, and *inside becomes false where
// `padded` is at none of them.
val hlo_unpad(val padded, int64_t low, int64_t spacing, int64_t extent, val *inside);

static inline val hlo_true(const hlo_elements *e) {
  return hlo_ir_constant(e->stages->graph, HLO_PRED, 1);
}
static inline val hlo_origin(const hlo_elements *e) {
  return hlo_index_constant(e->stages->graph, 0);
}

#endif
