// Sort and top-k, as a bitonic network in a loop.
//
// In each step, element i meets element i ^ mask, and the one that goes first takes the lower
// place. Since every exchange has that direction, places past the end act as if they held the
// greatest elements, and need not exist.
#include "fusion/expand/expand.h"

typedef HLO_LIST(int64_t) mask_list;

static mask_list network(hlo_job *job, int64_t length) {
  mask_list masks = {0};
  for (int64_t run = 1; run < length; run *= 2) {
    HLO_PUSH(job, masks, 2 * run - 1);
    for (int64_t distance = run / 2; distance; distance /= 2) HLO_PUSH(job, masks, distance);
  }
  return masks;
}

// x[:, places, :]
static hlo_op *take(hlo_op *x, hlo_op *places) {
  hlo_indexing indexing = {.window_dims = {HLO_INTS(0, 2)},
                           .collapsed_dims = {HLO_INTS(1)},
                           .index_map = {HLO_INTS(1)},
                           .index_vector_dim = 1};
  return hlo_gather(x, places, &indexing, HLO_INTS(x->shape->dims[0], 1, x->shape->dims[2]));
}

static hlo_op *compare(hlo_draft d, const hlo_module *comparator, const hlo_shape *like,
                       hlo_op *const *left, hlo_op *const *right) {
  hlo_op **arrays = HLO_NEW(d.job, hlo_op *, comparator->parameter_count);
  for (int i = 0; i < comparator->parameter_count; i++) arrays[i] = (i % 2 ? right : left)[i / 2];
  return hlo_apply_to_elements(d, comparator, like, arrays);
}

// One step on `count` arrays and, after them, their elements' first places. The two of a pair agree
// on their order whatever the comparator says, so no element is ever lost.
static void exchange(hlo_draft d, const hlo_module *comparator, hlo_op *mask, int count,
                     hlo_op **own) {
  const hlo_shape *shape = own[count]->shape;
  hlo_op *place = hlo_iota(d.b, shape->type, 1, &shape->dims[1], 0);
  hlo_op *partner = hlo_xor(place, mask);
  hlo_op *exists = hlo_lt(partner, hlo_scalar_like(place, (double)shape->dims[1]));
  partner = hlo_select(exists, partner, place);
  hlo_op **other = HLO_NEW(d.job, hlo_op *, count + 1);
  for (int i = 0; i <= count; i++) other[i] = take(own[i], partner);

  hlo_op *precedes = compare(d, comparator, shape, own, other);
  hlo_op *follows = compare(d, comparator, shape, other, own);
  hlo_op *is_first =
      hlo_select(hlo_eq(precedes, follows), hlo_lt(own[count], other[count]), precedes);
  hlo_op *stays = hlo_eq(is_first, hlo_align(hlo_lt(place, partner), 3, HLO_INTS(1)));
  for (int i = 0; i <= count; i++) own[i] = hlo_select(stays, own[i], other[i]);
}

// Gives the sorted inputs, and after them the place that each element came from.
static hlo_op **sort(hlo_draft d, const hlo_module *comparator, int axis, int count,
                     hlo_op *const *inputs) {
  const hlo_shape *shape = inputs[0]->shape;
  hlo_type index = hlo_type_for_index(shape->dims[axis]);
  hlo_op **arrays = HLO_NEW(d.job, hlo_op *, count + 1);
  for (int i = 0; i < count; i++) arrays[i] = hlo_around_axis(d, inputs[i], axis);
  arrays[count] = hlo_iota(d.b, index, 3, hlo_op_dims(arrays[0]), 1);

  mask_list masks = network(d.job, shape->dims[axis]);
  if (masks.count) {
    hlo_counted_loop loop = hlo_counted_loop_begin(d, "sort", masks.count, count + 1, arrays);
    hlo_op *table = hlo_constant(loop.body.b, HLO_S64, HLO_INTS(masks.count), masks.at);
    hlo_op *mask = hlo_convert(hlo_vector_entry(table, loop.step), index);
    exchange(loop.body, comparator, mask, count, loop.values);
    hlo_counted_loop_end(&loop);
    arrays = loop.values;
  }
  for (int i = 0; i <= count; i++) arrays[i] = hlo_reshape_like(arrays[i], shape);
  return arrays;
}

hlo_op *hlo_expand_sort(hlo_draft d, const hlo_op *op) {
  int axis = (int)hlo_op_number(op, HLO_SORT_DIMENSION), count = op->operand_count;
  hlo_op **sorted = sort(d, op->callees[0], axis, count, op->operands);
  return count == 1 ? sorted[0] : hlo_tuple(d.b, count, sorted);
}

hlo_op *hlo_expand_topk(hlo_draft d, const hlo_op *op) {
  const hlo_shape *shape = op->operands[0]->shape;
  hlo_draft order = hlo_draft_begin(d.job, "order", NULL);
  hlo_op *left = hlo_parameter(order.b, 0, shape->type, 0, NULL, NULL);
  hlo_op *right = hlo_parameter(order.b, 1, shape->type, 0, NULL, NULL);
  hlo_op *is_first = hlo_compare(left, right, hlo_op_number(op, HLO_TOPK_LARGEST) ? HLO_GT : HLO_LT,
                                 hlo_type_in(shape->type, HLO_FLOATS));

  int axis = shape->rank - 1;
  hlo_op **sorted = sort(d, hlo_draft_finish(order, is_first), axis, 1, op->operands);
  for (int i = 0; i < 2; i++)
    sorted[i] = hlo_slice_axis(d, sorted[i], axis, 0, hlo_op_number(op, HLO_TOPK_K));
  sorted[1] = hlo_convert(sorted[1], HLO_S32);
  return hlo_tuple(d.b, 2, sorted);
}
