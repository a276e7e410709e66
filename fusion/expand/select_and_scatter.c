// Select-and-scatter, as a reduce-window that finds each window's choice and a scatter to it.
#include "fusion/expand/expand.h"

// Combines pairs of an element and its row-major position, which is negative for padding.
static const hlo_module *chooser(hlo_job *job, const hlo_module *select, hlo_type type,
                                 hlo_type index) {
  hlo_draft d = hlo_draft_begin(job, "choose", NULL);
  hlo_op *elements[2], *positions[2];
  for (int i = 0; i < 2; i++) {
    elements[i] = hlo_parameter(d.b, 2 * i, type, 0, NULL, NULL);
    positions[i] = hlo_parameter(d.b, 2 * i + 1, index, 0, NULL, NULL);
  }
  hlo_op *zero = hlo_scalar(d.b, index, 0);
  hlo_op *wins = hlo_and(hlo_ge(positions[0], zero), hlo_call(d.b, select, 2, elements));
  hlo_op *stays = hlo_or(wins, hlo_lt(positions[1], zero));
  hlo_op *chosen[] = {hlo_select(stays, elements[0], elements[1]),
                      hlo_select(stays, positions[0], positions[1])};
  return hlo_draft_finish(d, hlo_tuple(d.b, 2, chosen));
}

hlo_op *hlo_expand_select_and_scatter(hlo_draft d, const hlo_op *op) {
  hlo_op *x = op->operands[0], *source = op->operands[1], *initial = op->operands[2];
  const hlo_shape *shape = x->shape;
  hlo_type index = hlo_type_for_index(shape->element_count);
  hlo_op *inputs[] = {x,
                      hlo_reshape_like(hlo_iota(d.b, index, 1, &shape->element_count, 0), shape)};
  hlo_op *nothing[] = {hlo_filled(d, shape->type, initial->shape, 0), hlo_scalar(d.b, index, -1)};
  hlo_window window = {.rank = shape->rank,
                       .sizes = op->attributes[HLO_WINDOW_SIZES].at,
                       .strides = op->attributes[HLO_WINDOW_STRIDES].at,
                       .low = op->attributes[HLO_WINDOW_LOW].at,
                       .high = op->attributes[HLO_WINDOW_HIGH].at};
  const hlo_module *choose = chooser(d.job, op->callees[HLO_SELECT_CALLEE], shape->type, index);
  hlo_op *choices =
      hlo_get_tuple_element(hlo_reduce_window(d.b, 2, inputs, nothing, choose, &window), 1);

  // A window that is all padding chooses -1, so the scatter drops its update.
  hlo_indexing indexing = {
      .collapsed_dims = {HLO_INTS(0)}, .index_map = {HLO_INTS(0)}, .index_vector_dim = shape->rank};
  hlo_op *result = hlo_broadcast(initial, 1, &shape->element_count);
  result = hlo_scatter(d.b, 1, &result, choices, &source, op->callees[HLO_SCATTER_CALLEE],
                       &indexing, false);
  return hlo_reshape_like(result, shape);
}
