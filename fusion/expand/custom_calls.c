// The pass that turns what is special about custom calls into data, so that later passes need not
// know of it. A workspace becomes one more result. So does the *order*: a byte that each call with
// a side effect takes from the one before it, through calls, loops and branches.
#include "base/map.h"
#include "fusion/expand/expand.h"
#include "fusion/passes.h"
#include "hlo/custom.h"

// How a module takes and gives the order.
typedef enum convention {
  UNORDERED,
  AS_ENTRY,      // it makes the first, and gives (result, order)
  AS_CALLEE,     // it takes (parameters..., order), and gives (result, order)
  AS_CONDITION,  // it takes (state, order), and gives its pred
} convention;

typedef struct walk {
  hlo_map *done;  // by module and convention
  hlo_op *arguments, *order;
} walk;

static const hlo_module *prepared(hlo_job *job, hlo_map *done, const hlo_module *module,
                                  convention convention);

static hlo_op *pair(hlo_draft d, hlo_op *first, hlo_op *second) {
  return hlo_built(d, hlo_tuple(d.b, HLO_OPS(first, second)));
}

static const hlo_shape *order_shape(hlo_draft d) { return hlo_draft_shape(d, HLO_U8, 0, NULL); }

static hlo_op *prepare_custom_call(hlo_draft d, hlo_op op, walk *w) {
  const hlo_custom_target *target = &op.custom->target;
  int count = op.custom->result_count;
  const hlo_shape **shapes = HLO_NEW(d.job, const hlo_shape *, count + 2);
  hlo_op **operands = HLO_NEW(d.job, hlo_op *, op.operand_count + 1);
  for (int i = 0; i < count; i++) shapes[i] = op.shape->tuple[i];
  for (int i = 0; i < op.operand_count; i++) operands[i] = op.operands[i];
  shapes[count] = hlo_draft_shape(d, HLO_U8, 1, &target->workspace_bytes);
  shapes[count + 1] = order_shape(d);
  operands[op.operand_count] = w->order;
  op.operands = operands;
  op.operand_count += target->has_side_effect;
  op.shape = hlo_builder_tuple_shape(d.b, count + 1 + target->has_side_effect, shapes);
  hlo_op *call = hlo_draft_add(d, &op);
  if (target->has_side_effect) w->order = hlo_draft_element(d, call, count + 1);
  hlo_ops results = {0};
  for (int i = 0; i < count; i++) HLO_PUSH(d.job, results, hlo_draft_element(d, call, i));
  return hlo_draft_tuple(d, results);
}

// From (state, order) to ((state, order), whether the condition holds).
static hlo_op *tested(hlo_draft d, const hlo_module *condition, hlo_op *state) {
  hlo_op *verdict = hlo_built(d, hlo_call(d.b, condition, 1, &state));
  return pair(d, pair(d, hlo_draft_element(d, state, 0), hlo_draft_element(d, verdict, 1)),
              hlo_draft_element(d, verdict, 0));
}

// A condition cannot hand the order on. So one with side effects runs before the loop and at the
// end of its body, and the loop carries its verdict.
static hlo_op *rotated_loop(hlo_draft d, const hlo_module *condition, const hlo_module *body,
                            hlo_op *state) {
  state = tested(d, condition, state);
  hlo_draft test = hlo_draft_begin(d.job, condition->name, NULL);
  hlo_draft trip = hlo_draft_begin(d.job, body->name, NULL);
  hlo_op *verdict =
      hlo_draft_element(test, hlo_parameter_of_shape(test.b, 0, state->shape, NULL), 1);
  hlo_op *old = hlo_draft_element(trip, hlo_parameter_of_shape(trip.b, 0, state->shape, NULL), 0);
  hlo_op *next = tested(trip, condition, hlo_built(trip, hlo_call(trip.b, body, 1, &old)));
  hlo_op *loop = hlo_while(state, hlo_draft_finish(test, verdict), hlo_draft_finish(trip, next));
  return hlo_draft_element(d, hlo_built(d, loop), 0);
}

// Gives (result, order) for a call, a loop or a branch with side effects.
static hlo_op *pass_order_through(hlo_draft d, hlo_op op, walk *w) {
  bool rotates = op.opcode == HLO_OP_WHILE && op.callees[HLO_WHILE_CONDITION]->has_side_effects;
  const hlo_module **callees = HLO_NEW(d.job, const hlo_module *, op.callee_count);
  for (int i = 0; i < op.callee_count; i++) {
    bool only_tests = op.opcode == HLO_OP_WHILE && i == HLO_WHILE_CONDITION && !rotates;
    callees[i] = prepared(d.job, w->done, op.callees[i], only_tests ? AS_CONDITION : AS_CALLEE);
  }
  hlo_ops operands = {0};
  bool branches = op.opcode == HLO_OP_CONDITIONAL;
  for (int i = branches; i < op.operand_count; i++)
    HLO_PUSH(d.job, operands, branches ? pair(d, op.operands[i], w->order) : op.operands[i]);
  if (branches) return hlo_conditional(op.operands[0], op.callee_count, callees, operands.at);
  HLO_PUSH(d.job, operands, w->order);
  hlo_op *all = hlo_draft_tuple(d, operands);
  if (op.opcode != HLO_OP_WHILE) return hlo_call(d.b, callees[0], 1, &all);
  return rotates ? rotated_loop(d, callees[0], callees[1], all)
                 : hlo_while(all, callees[0], callees[1]);
}

static hlo_op *prepare_op(hlo_rewriter *r, const hlo_op *old, void *context) {
  walk *w = context;
  hlo_draft d = r->draft;
  if (old->opcode == HLO_OP_PARAMETER && w->arguments)
    return hlo_draft_element(d, w->arguments, (int)hlo_op_number(old, HLO_PARAMETER_NUMBER));
  hlo_op op = hlo_rewriter_map(r, old);
  if (op.custom) return prepare_custom_call(d, op, w);
  const hlo_module **callees = HLO_NEW(d.job, const hlo_module *, op.callee_count);
  for (int i = 0; i < op.callee_count; i++)
    if (op.callees[i]->has_custom_calls && op.opcode != HLO_OP_CALL && !hlo_is_control_flow(&op))
      hlo_job_fail(d.job, HLO_UNSUPPORTED, "%s: its computation cannot make a custom call",
                   hlo_op_table[op.opcode].name);
  if (hlo_op_has_side_effect(&op)) {
    hlo_op *both = hlo_built(d, pass_order_through(d, op, w));
    w->order = hlo_draft_element(d, both, 1);
    return hlo_draft_element(d, both, 0);
  }
  for (int i = 0; i < op.callee_count; i++)
    callees[i] = prepared(d.job, w->done, op.callees[i], UNORDERED);
  op.callees = callees;
  return hlo_draft_add(d, &op);
}

static hlo_op *parameters_and_order(hlo_draft d, const hlo_module *module) {
  int count = module->parameter_count;
  const hlo_shape **shapes = HLO_NEW(d.job, const hlo_shape *, count + 1);
  for (int i = 0; i < count; i++) shapes[i] = module->parameters[i]->shape;
  shapes[count] = order_shape(d);
  return hlo_draft_parameter(d, 0, hlo_builder_tuple_shape(d.b, count + 1, shapes), NULL);
}

static const hlo_module *prepared(hlo_job *job, hlo_map *done, const hlo_module *module,
                                  convention convention) {
  if (convention == UNORDERED && !module->has_custom_calls) return module;
  intptr_t key[] = {(intptr_t)module, convention};
  void **known = hlo_map_slot(job, done, key, sizeof key);
  if (*known) return *known;

  hlo_rewriter r = hlo_rewriter_begin(job, module);
  hlo_rewriter_keep_all(&r);
  walk w = {.done = done};
  if (convention == AS_ENTRY) w.order = hlo_built(r.draft, hlo_scalar(r.draft.b, HLO_U8, 0));
  if (convention == AS_CALLEE || convention == AS_CONDITION) {
    w.arguments = parameters_and_order(r.draft, module);
    w.order = hlo_draft_element(r.draft, w.arguments, module->parameter_count);
  }
  hlo_op *root = hlo_rewriter_walk(&r, prepare_op, &w);
  if (convention == AS_ENTRY || convention == AS_CALLEE) root = pair(r.draft, root, w.order);
  return *known = (void *)hlo_draft_finish(r.draft, root);
}

const hlo_module *hlo_prepare_custom_calls(hlo_job *job, const hlo_module *module) {
  return prepared(job, &(hlo_map){0}, module, module->has_side_effects ? AS_ENTRY : UNORDERED);
}
