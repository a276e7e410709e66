// Values as lists of their arrays, and the gradients that those gather.
#include "client_lib/gradient/backward.h"

const hlo_shape **hlo_leaf_shapes(hlo_job *job, const hlo_shape *shape) {
  const hlo_shape **shapes = HLO_NEW(job, const hlo_shape *, shape->leaf_count);
  hlo_shape_flatten(shape, shapes);
  return shapes;
}

hlo_leaf *hlo_element_leaves(const hlo_op *element, hlo_leaf *tuple) {
  for (int i = 0; i < hlo_op_number(element, HLO_TUPLE_INDEX); i++)
    tuple += element->operands[0]->shape->tuple[i]->leaf_count;
  return tuple;
}

static void split(hlo_draft d, hlo_op *value, hlo_op ***next) {
  if (value->shape->type != HLO_TUPLE) *(*next)++ = value;
  for (int i = 0; i < value->shape->tuple_count; i++)
    split(d, value->opcode == HLO_OP_TUPLE ? value->operands[i] : hlo_draft_element(d, value, i),
          next);
}

hlo_op **hlo_split_leaves(hlo_draft d, hlo_op *value) {
  hlo_op **leaves = HLO_NEW(d.job, hlo_op *, hlo_built(d, value)->shape->leaf_count);
  split(d, value, &(hlo_op **){leaves});
  return leaves;
}

hlo_op *hlo_join_leaves(hlo_draft d, const hlo_shape *shape, hlo_op *const *leaves) {
  if (shape->type != HLO_TUPLE) return hlo_built(d, *leaves);
  hlo_ops elements = {0};
  for (int i = 0; i < shape->tuple_count; i++) {
    HLO_PUSH(d.job, elements, hlo_join_leaves(d, shape->tuple[i], leaves));
    leaves += shape->tuple[i]->leaf_count;
  }
  return hlo_draft_tuple(d, elements);
}

hlo_leaf *hlo_fresh_leaves(hlo_job *job, const hlo_leaf *like, int count) {
  hlo_leaf *leaves = HLO_NEW(job, hlo_leaf, count);
  for (int i = 0; i < count; i++) leaves[i].is_active = like[i].is_active;
  return leaves;
}

hlo_op *hlo_zero_leaf(hlo_draft d, const hlo_shape *shape) {
  return hlo_built(
      d, shape->type == HLO_TOKEN ? hlo_create_token(d.b) : hlo_filled(d, shape->type, shape, 0));
}

hlo_op *hlo_gradient_or_zeros(hlo_draft d, const hlo_leaf *leaf, const hlo_shape *shape) {
  return leaf->gradient ? leaf->gradient : hlo_zero_leaf(d, shape);
}

void hlo_accumulate(hlo_draft d, hlo_leaf *leaf, hlo_op *gradient) {
  if (!hlo_built(d, gradient) || !hlo_takes_gradient(leaf, gradient->shape)) return;
  leaf->gradient = hlo_built(d, leaf->gradient ? hlo_add(leaf->gradient, gradient) : gradient);
}

void hlo_give(const hlo_turn *t, int operand, hlo_op *gradient) {
  if (!hlo_wants(t, operand)) return;
  hlo_type type = t->op->operands[operand]->shape->type;
  if (hlo_op_type(gradient) != type) gradient = hlo_convert(gradient, type);
  hlo_accumulate(t->to.d, t->operands[operand], gradient);
}

hlo_op *hlo_take_back(const hlo_turn *t, int operand) {
  hlo_leaf *leaf = t->operands[operand];
  hlo_op *so_far = hlo_gradient_or_zeros(t->to.d, leaf, t->op->operands[operand]->shape);
  leaf->gradient = NULL;
  return so_far;
}
