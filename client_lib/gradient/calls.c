// The rules of tuples, and of the ops that run a callee once for each result: calls, custom rules,
// maps and conditionals.
#include <stdio.h>

#include "client_lib/gradient/backward.h"

static void hand_on(hlo_draft d, hlo_leaf *to, const hlo_leaf *from, int count) {
  for (int i = 0; i < count; i++) hlo_accumulate(d, &to[i], from[i].gradient);
}

void hlo_backward_tuple(const hlo_turn *t) {
  const hlo_leaf *next = t->result;
  for (int i = 0; i < t->op->operand_count; i++) {
    int count = t->op->operands[i]->shape->leaf_count;
    hand_on(t->to.d, t->operands[i], next, count);
    next += count;
  }
}

void hlo_backward_element(const hlo_turn *t) {
  hlo_leaf *in_tuple = hlo_element_leaves(t->op, t->operands[0]);
  if (in_tuple != t->result) hand_on(t->to.d, in_tuple, t->result, t->op->shape->leaf_count);
}

// The rule's y is the marked one, so that the rule serves the next derivative too.
static void apply_custom_rule(const hlo_turn *t, const hlo_module *rule) {
  hlo_draft d = t->to.d;
  hlo_op *y = t->op;
  int count = y->operand_count - 1;
  const hlo_shape **shapes = hlo_leaf_shapes(d.job, y->shape);
  hlo_op **seeds = HLO_NEW(d.job, hlo_op *, y->shape->leaf_count);
  for (int i = 0; i < y->shape->leaf_count; i++)
    seeds[i] = hlo_conjugate(hlo_gradient_or_zeros(d, &t->result[i], shapes[i]));
  hlo_op **arguments = HLO_NEW(d.job, hlo_op *, count + 2);
  for (int i = 0; i < count; i++) arguments[i] = y->operands[i];
  arguments[count] = y;
  arguments[count + 1] = hlo_join_leaves(d, y->shape, seeds);
  const hlo_op *results = hlo_replay(d, rule, arguments)[rule->root->id];

  for (int i = 0; i < count; i++) {
    const hlo_shape *shape = y->operands[i]->shape, **leaves = hlo_leaf_shapes(d.job, shape);
    hlo_op **gradients = hlo_split_leaves(d, results->operands[i]);
    for (int k = 0; k < shape->leaf_count; k++) {
      if (!hlo_takes_gradient(&t->operands[i][k], leaves[k])) continue;
      if (!results->operands[i]->shape->leaf_count) {
        char detail[64];
        snprintf(detail, sizeof detail, ": its custom rule has no gradient by x %d", i);
        hlo_refuse(t, detail);
      }
      hlo_accumulate(d, &t->operands[i][k], hlo_conjugate(gradients[k]));
    }
  }
}

void hlo_backward_call(const hlo_turn *t) {
  const hlo_module *callee = t->op->callees[0];
  if (callee->gradient)
    apply_custom_rule(t, callee->gradient);
  else
    hlo_pull_back(t->to, callee, t->op->operands, t->operands, t->result);
}

// Maps the function's own gradient over the operands and the gradient by the result.
void hlo_backward_map(const hlo_turn *t) {
  hlo_draft d = t->to.d;
  int count = t->op->operand_count;
  hlo_op **arrays = HLO_NEW(d.job, hlo_op *, count + 1),
         **scalars = HLO_NEW(d.job, hlo_op *, count + 1);
  for (int i = 0; i <= count; i++) arrays[i] = i < count ? t->op->operands[i] : t->g;
  hlo_leaf **leaves = HLO_NEW(d.job, hlo_leaf *, count);
  for (int wanted = 0; wanted < count; wanted++) {
    if (!hlo_wants(t, wanted)) continue;
    hlo_backward inner = hlo_backward_begin(t->to, "map_gradient");
    for (int i = 0; i <= count; i++)
      scalars[i] =
          hlo_built(inner.d, hlo_parameter(inner.d.b, i, arrays[i]->shape->type, 0, NULL, NULL));
    for (int i = 0; i < count; i++) leaves[i] = HLO_NEW(d.job, hlo_leaf, 1);
    leaves[wanted]->is_active = true;
    hlo_pull_back(inner, t->op->callees[0], scalars, leaves, &(hlo_leaf){true, scalars[count]});
    if (!leaves[wanted]->gradient) continue;
    const hlo_module *function = hlo_draft_finish(inner.d, leaves[wanted]->gradient);
    hlo_give(t, wanted, hlo_map_elements(d.b, count + 1, arrays, function));
  }
}

// ---- Conditionals

// A leaf of an operand that wants a gradient. Several branches may have it.
typedef struct target {
  hlo_leaf *leaf;
  const hlo_shape *shape;
} target;

typedef HLO_LIST(target) targets;

static targets targets_of(const hlo_turn *t) {
  hlo_job *job = t->to.d.job;
  targets all = {0};
  for (int i = 1; i < t->op->operand_count; i++) {
    const hlo_shape *shape = t->op->operands[i]->shape, **shapes = hlo_leaf_shapes(job, shape);
    for (int k = 0; k < shape->leaf_count; k++) {
      hlo_leaf *leaf = &t->operands[i][k];
      bool is_new = hlo_takes_gradient(leaf, shapes[k]);
      for (int n = 0; n < all.count; n++) is_new &= all.at[n].leaf != leaf;
      if (is_new) HLO_PUSH(job, all, (target){leaf, shapes[k]});
    }
  }
  return all;
}

// Maps (operand, the result's gradients...) to the gradient by each target.
static const hlo_module *backward_branch(const hlo_turn *t, int branch, const hlo_shape *argument,
                                         targets all) {
  hlo_backward to = hlo_backward_begin(t->to, "branch_gradient");
  hlo_draft d = to.d;
  hlo_op *parameter = hlo_built(d, hlo_parameter_of_shape(d.b, 0, argument, NULL));
  hlo_op *operand = hlo_draft_element(d, parameter, 0);
  hlo_leaf *result = HLO_NEW(d.job, hlo_leaf, t->op->shape->leaf_count);
  for (int i = 0, next = 1; i < t->op->shape->leaf_count; i++)
    if (t->result[i].gradient) result[i].gradient = hlo_draft_element(d, parameter, next++);
  const hlo_leaf *outer = t->operands[1 + branch];
  hlo_leaf *leaves = hlo_fresh_leaves(d.job, outer, operand->shape->leaf_count);
  hlo_pull_back(to, t->op->callees[branch], &operand, &leaves, result);

  hlo_ops gradients = {0};
  for (int i = 0; i < all.count; i++) {
    hlo_leaf own = {0};
    for (int k = 0; k < operand->shape->leaf_count; k++)
      if (&outer[k] == all.at[i].leaf) own = leaves[k];
    HLO_PUSH(d.job, gradients, hlo_gradient_or_zeros(d, &own, all.at[i].shape));
  }
  return hlo_draft_finish(d, hlo_draft_tuple(d, gradients));
}

// Only the branch that was taken runs backward, so another's NaN does no harm.
void hlo_backward_conditional(const hlo_turn *t) {
  hlo_draft d = t->to.d;
  int count = t->op->callee_count;
  targets all = targets_of(t);
  hlo_ops argument = {0};
  HLO_PUSH(d.job, argument, NULL);
  for (int i = 0; i < t->op->shape->leaf_count; i++)
    if (t->result[i].gradient) HLO_PUSH(d.job, argument, t->result[i].gradient);
  hlo_op **operands = HLO_NEW(d.job, hlo_op *, count);
  const hlo_module **branches = HLO_NEW(d.job, const hlo_module *, count);
  for (int i = 0; i < count; i++) {
    argument.at[0] = t->op->operands[1 + i];
    operands[i] = hlo_draft_tuple(d, argument);
    branches[i] = backward_branch(t, i, operands[i]->shape, all);
  }
  hlo_op **gradients =
      hlo_split_leaves(d, hlo_conditional(t->op->operands[0], count, branches, operands));
  for (int i = 0; i < all.count; i++) hlo_accumulate(d, all.at[i].leaf, gradients[i]);
}
