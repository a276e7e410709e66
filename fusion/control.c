// Simplifies loops and branches. Afterwards each takes and gives flat tuples with no empty array
// in them, and so do its callees, except that a condition gives a pred.
#include "fusion/program.h"
#include "fusion/simplify.h"

// A scatter may write one element at a time, where a kernel that rewrites the array writes vectors.
enum { MIN_ELEMENTS_PER_UPDATED = 16 };

static hlo_op *flattened(hlo_simplifier *s, hlo_op *value) {
  hlo_ops leaves = {0}, kept = {0};
  hlo_list_leaves(s->draft.job, value, &leaves);
  for (int i = 0; i < leaves.count; i++)
    if (leaves.at[i]->shape->element_count) HLO_PUSH(s->draft.job, kept, leaves.at[i]);
  return hlo_draft_tuple(s->draft, kept);
}

// The inverse: a value of that shape, made of the next few leaves.
static hlo_op *nested(hlo_simplifier *s, const hlo_shape *shape, hlo_op *const **leaves) {
  if (shape->type != HLO_TUPLE)
    return shape->element_count ? *(*leaves)++ : hlo_simplified_fill(s, shape, 0);
  hlo_ops elements = {0};
  for (int i = 0; i < shape->tuple_count; i++)
    HLO_PUSH(s->draft.job, elements, nested(s, shape->tuple[i], leaves));
  return hlo_draft_tuple(s->draft, elements);
}

// The callee for `argument`, which is flat. Where `fixed` says that an element always has the
// argument's value, and that is one number, the callee gets the number.
static const hlo_module *simplify_callee(hlo_simplifier *outer, const hlo_module *callee,
                                         const hlo_op *argument, const bool *fixed,
                                         bool is_condition) {
  hlo_simplifier s = hlo_simplifier_begin(outer->draft.job, callee, outer->shared);
  hlo_op *parameter = hlo_draft_parameter(s.draft, 0, argument->shape, NULL);
  hlo_op **leaves = HLO_NEW(s.draft.job, hlo_op *, argument->operand_count);
  for (int i = 0; i < argument->operand_count; i++) {
    const hlo_op *number = !fixed || fixed[i] ? hlo_splat(argument->operands[i]) : NULL;
    leaves[i] = number ? hlo_simplified_broadcast(
                             &s, hlo_simplified_constant(&s, number->shape, number->literal),
                             argument->operands[i]->shape, NULL)
                       : hlo_draft_element(s.draft, parameter, i);
  }
  hlo_op *value = nested(&s, callee->parameters[0]->shape, &(hlo_op *const *){leaves});
  hlo_op *root = hlo_inline(&s, callee, &value, NULL);
  if (is_condition) return hlo_draft_finish(s.draft, root);
  root = flattened(&s, root);
  if (!fixed) return hlo_draft_finish(s.draft, root);

  // The state must still be seen to be handed on where the body got a number.
  for (int i = 0; i < root->operand_count; i++)
    leaves[i] = fixed[i] && hlo_splat(leaves[i]) ? hlo_draft_element(s.draft, parameter, i)
                                                 : root->operands[i];
  hlo_ops state = {.at = leaves, .count = root->operand_count};
  return hlo_draft_finish(s.draft, hlo_draft_tuple(s.draft, state));
}

// For each element of the flat state, whether the body as written just hands it on.
static const bool *find_fixed(hlo_job *job, const hlo_module *body, const hlo_op *state) {
  bool *fixed = HLO_NEW(job, bool, state->shape->leaf_count);
  for (int i = 0, next = 0; state->opcode == HLO_OP_TUPLE && i < state->operand_count; i++) {
    hlo_ops leaves = {0};
    hlo_list_leaves(job, state->operands[i], &leaves);
    for (int k = 0; k < leaves.count; k++)
      if (leaves.at[k]->shape->element_count) fixed[next++] = hlo_hands_on(body, i);
  }
  return fixed;
}

static hlo_op *simplify_while(hlo_simplifier *s, hlo_op op) {
  const hlo_shape *shape = op.shape;
  const bool *fixed = find_fixed(s->draft.job, op.callees[HLO_WHILE_BODY], op.operands[0]);
  hlo_op *state = flattened(s, op.operands[0]);
  const hlo_module *callees[2];
  for (int i = 0; i < 2; i++)
    callees[i] = simplify_callee(s, op.callees[i], state, fixed, i == HLO_WHILE_CONDITION);
  op.operands = &state;
  op.callees = callees;
  op.shape = NULL;
  hlo_op *loop = hlo_draft_add(s->draft, &op);
  hlo_op **leaves = HLO_NEW(s->draft.job, hlo_op *, state->operand_count);
  for (int i = 0; i < state->operand_count; i++)
    leaves[i] = hlo_hands_on(callees[HLO_WHILE_BODY], i) ? state->operands[i]
                                                         : hlo_draft_element(s->draft, loop, i);
  return nested(s, shape, &(hlo_op *const *){leaves});
}

static hlo_op *simplify_conditional(hlo_simplifier *s, hlo_op op) {
  hlo_job *job = s->draft.job;
  const hlo_op *index = op.operands[0];
  if (index->opcode == HLO_OP_CONSTANT) {
    int taken = hlo_branch_taken(index->shape->type, index->literal, op.callee_count);
    return hlo_inline(s, op.callees[taken], &op.operands[1 + taken], s->label);
  }
  const hlo_shape *shape = op.shape;
  hlo_op **operands = HLO_COPY(job, hlo_op *, op.operands, op.operand_count);
  const hlo_module **callees = HLO_NEW(job, const hlo_module *, op.callee_count);
  for (int i = 0; i < op.callee_count; i++) {
    operands[1 + i] = flattened(s, operands[1 + i]);
    callees[i] = simplify_callee(s, op.callees[i], operands[1 + i], NULL, false);
  }
  op.operands = operands;
  op.callees = callees;
  op.shape = NULL;
  return nested(s, shape, &(hlo_op *const *){hlo_interned(s, op)->operands});
}

hlo_op *hlo_simplify_control(hlo_simplifier *s, const hlo_op *op) {
  return op->opcode == HLO_OP_WHILE ? simplify_while(s, *op) : simplify_conditional(s, *op);
}

// ---- Small updates of the state

static const hlo_module *overwriting_combiner(hlo_job *job, hlo_type type) {
  hlo_draft draft = hlo_draft_begin(job, "overwrite", NULL);
  const hlo_shape *scalar = hlo_draft_shape(draft, type, 0, NULL);
  hlo_draft_parameter(draft, 0, scalar, NULL);
  return hlo_draft_finish(draft, hlo_draft_parameter(draft, 1, scalar, NULL));
}

// A dynamic-update-slice along one dimension becomes a scatter, which works in place. A loop that
// fills an array row by row then takes linear time, not quadratic.
hlo_op *hlo_simplify_state_update(hlo_simplifier *s, const hlo_op *op) {
  if (op->opcode != HLO_OP_DYNAMIC_UPDATE_SLICE || hlo_state_index(op->operands[0]) < 0)
    return NULL;
  const hlo_shape *whole = op->shape, *part = op->operands[1]->shape;
  int64_t along = 0, all[HLO_MAX_RANK];
  int shorter = 0;
  for (int d = 0; d < whole->rank; d++) {
    all[d] = d;
    if (part->dims[d] < whole->dims[d]) along = d;
    shorter += part->dims[d] < whole->dims[d];
  }
  hlo_op *start = op->operands[2 + along];
  if (shorter != 1 || whole->dims[along] / part->dims[along] < MIN_ELEMENTS_PER_UPDATED ||
      whole->dims[along] > INT32_MAX || hlo_type_size(start->shape->type) < 4)
    return NULL;

  double last = (double)(whole->dims[along] - part->dims[along]);
  hlo_op *bounds[] = {hlo_simplified_fill(s, start->shape, 0), start,
                      hlo_simplified_fill(s, start->shape, last)};
  hlo_op *index = hlo_simplified(
      s,
      &(hlo_op){
          .opcode = HLO_OP_CLAMP, .shape = start->shape, .operand_count = 3, .operands = bounds});
  hlo_ints zero = {1, (int64_t[]){0}};
  hlo_ints lists[] = {[HLO_INDEXING_WINDOW_DIMS] = {whole->rank, all},
                      [HLO_INDEXING_INDEX_MAP] = {1, &along},
                      [HLO_INDEXING_VECTOR_DIM] = zero,
                      [HLO_INDEXING_SORTED] = zero,
                      [HLO_SCATTER_UNIQUE_INDICES] = zero};
  const hlo_module *combiner = overwriting_combiner(s->draft.job, whole->type);
  return hlo_interned(s, (hlo_op){.opcode = HLO_OP_SCATTER,
                                  .shape = whole,
                                  .operand_count = 3,
                                  .operands = (hlo_op *[]){op->operands[0], index, op->operands[1]},
                                  .attribute_count = HLO_COUNT(lists),
                                  .attributes = lists,
                                  .callee_count = 1,
                                  .callees = &combiner});
}
