// The rules of ops that move elements to places that need no array of indices.
#include "client_lib/gradient/backward.h"

void hlo_backward_broadcast(const hlo_turn *t) {
  const hlo_shape *x = t->op->operands[0]->shape, *y = t->op->shape;
  int64_t order[HLO_MAX_RANK], repeated[HLO_MAX_RANK];
  hlo_ints kept = {0, order}, summed = {0, repeated};
  for (int i = 0; i < x->rank; i++) {
    int64_t place = t->op->attributes[HLO_BROADCAST_DIMENSIONS].at[i];
    if (x->dims[i] == y->dims[place]) order[kept.count++] = place;
  }
  for (int d = 0; d < y->rank; d++)
    if (!hlo_ints_contain(kept, d)) repeated[summed.count++] = d;
  int64_t permutation[HLO_MAX_RANK] = {0};  // the sum has the kept dimensions in the result's order
  for (int i = 0; i < kept.count; i++)
    for (int k = 0; k < kept.count; k++) permutation[i] += order[k] < order[i];
  hlo_op *sum = hlo_sum_over(t->to.d, t->g, summed);
  hlo_give(t, 0, hlo_reshape_like(hlo_transpose(sum, kept.count, permutation), x));
}

void hlo_backward_reshape(const hlo_turn *t) {
  hlo_give(t, 0, hlo_reshape_like(t->g, t->op->operands[0]->shape));
}

void hlo_backward_transpose(const hlo_turn *t) {
  hlo_ints permutation = t->op->attributes[HLO_TRANSPOSE_PERMUTATION];
  int64_t inverse[HLO_MAX_RANK];
  for (int i = 0; i < permutation.count; i++) inverse[permutation.at[i]] = i;
  hlo_give(t, 0, hlo_transpose(t->g, permutation.count, inverse));
}

void hlo_backward_reverse(const hlo_turn *t) {
  hlo_ints dimensions = t->op->attributes[HLO_REVERSE_DIMENSIONS];
  hlo_give(t, 0, hlo_reverse(t->g, dimensions.count, dimensions.at));
}

void hlo_backward_slice(const hlo_turn *t) {
  const hlo_shape *x = t->op->operands[0]->shape, *y = t->op->shape;
  const int64_t *starts = t->op->attributes[HLO_SLICE_STARTS].at;
  int64_t high[HLO_MAX_RANK], interior[HLO_MAX_RANK];
  for (int d = 0; d < x->rank; d++) {
    int64_t stride = y->dims[d] > 1 ? t->op->attributes[HLO_SLICE_STRIDES].at[d] : 1;
    interior[d] = stride - 1;
    high[d] = x->dims[d] - starts[d] - hlo_dilated_length(y->dims[d], stride);
  }
  hlo_give(t, 0, hlo_pad(t->g, hlo_scalar_like(t->g, 0), x->rank, starts, high, interior));
}

void hlo_backward_pad(const hlo_turn *t) {
  hlo_draft d = t->to.d;
  const hlo_shape *x = t->op->operands[0]->shape;
  const int64_t *low = t->op->attributes[HLO_PAD_LOW].at,
                *high = t->op->attributes[HLO_PAD_HIGH].at,
                *interior = t->op->attributes[HLO_PAD_INTERIOR].at;
  if (hlo_wants(t, 1)) {
    hlo_op *is_padding = hlo_pad(hlo_filled(d, HLO_PRED, x, 0), hlo_scalar(d.b, HLO_PRED, 1),
                                 x->rank, low, high, interior);
    hlo_give(t, 1, hlo_sum_all(d, hlo_masked(is_padding, t->g)));
  }
  if (!hlo_wants(t, 0)) return;
  int64_t before[HLO_MAX_RANK], after[HLO_MAX_RANK], limits[HLO_MAX_RANK], strides[HLO_MAX_RANK];
  for (int i = 0; i < x->rank; i++) {
    strides[i] = x->dims[i] > 1 ? interior[i] + 1 : 1;
    limits[i] = hlo_dilated_length(x->dims[i], strides[i]);
    before[i] = -low[i];
    after[i] = -high[i];
  }
  hlo_op *spread = hlo_pad(t->g, hlo_scalar_like(t->g, 0), x->rank, before, after, NULL);
  hlo_give(t, 0, hlo_slice(spread, x->rank, (int64_t[HLO_MAX_RANK]){0}, limits, strides));
}

void hlo_backward_concatenate(const hlo_turn *t) {
  int axis = (int)hlo_op_number(t->op, HLO_CONCATENATE_DIMENSION);
  int64_t start = 0;
  for (int i = 0; i < t->op->operand_count; i++) {
    int64_t limit = start + t->op->operands[i]->shape->dims[axis];
    hlo_give(t, i, hlo_slice_axis(t->to.d, t->g, axis, start, limit));
    start = limit;
  }
}

// Adds to the window alone, so that a loop over the rows of an array stays linear in time.
void hlo_backward_dynamic_slice(const hlo_turn *t) {
  const hlo_shape *y = t->op->shape;
  hlo_op *const *starts = t->op->operands + 1;
  hlo_op *so_far = hlo_take_back(t, 0);
  hlo_op *window = hlo_add(hlo_dynamic_slice(so_far, y->rank, starts, y->dims), t->g);
  hlo_give(t, 0, hlo_dynamic_update_slice(so_far, window, y->rank, starts));
}

void hlo_backward_dynamic_update_slice(const hlo_turn *t) {
  const hlo_shape *update = t->op->operands[1]->shape;
  hlo_op *const *starts = t->op->operands + 2;
  hlo_give(t, 1, hlo_dynamic_slice(t->g, update->rank, starts, update->dims));
  hlo_give(t, 0,
           hlo_dynamic_update_slice(t->g, hlo_zero_leaf(t->to.d, update), update->rank, starts));
}

void hlo_backward_bitcast(const hlo_turn *t) {
  if (t->op->shape->type != t->op->operands[0]->shape->type)
    hlo_refuse(t, ", which makes a float from the bits of another");
  hlo_give(t, 0, t->g);
}
