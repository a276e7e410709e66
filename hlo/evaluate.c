// Runs a module op by op, holding each value only until its last use. What the ops on arrays
// compute is in evaluate/.
#include "hlo/evaluate.h"

#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "hlo/evaluate/step.h"

// ---- Values
//
// They are counted references. Released ones are used again, and small ones hold their own
// elements, so a callee of scalars runs without allocating.

typedef struct hlo_evaluated {
  int64_t references;
  const hlo_shape *shape;  // NULL for scratch
  const void *elements;    // of an array: `owned`, a constant's literal, or the caller's argument
  void *owned;             // `small`, a block of the heap, or NULL; a tuple's holds its members
  struct hlo_evaluated *next;  // among the spare values, or a step's scratch
  long double small[8];
} value;

typedef struct hlo_evaluator {
  hlo_job *job;
  value *spare;
  hlo_map frames;  // by module
} evaluator;

static value **members(const value *tuple) { return (value **)tuple->owned; }

static void free_owned(void *object) {
  value *v = object;
  if (v->owned != v->small) free(v->owned);
  v->owned = NULL;
}

static value *borrow(evaluator *e, const hlo_shape *shape, const void *elements) {
  value *v = e->spare;
  if (v) {
    e->spare = v->next;
  } else {
    v = HLO_NEW(e->job, value, 1);
    hlo_job_adopt(e->job, free_owned, v);
  }
  v->references = 1;
  v->shape = shape;
  v->elements = elements;
  return v;
}

static void *own(evaluator *e, value *v, int64_t count, size_t size) {
  size_t bytes;
  if (__builtin_mul_overflow(count, size, &bytes)) hlo_job_require(e->job, NULL);
  v->owned = bytes <= sizeof v->small ? v->small : hlo_job_require(e->job, malloc(bytes));
  v->elements = v->owned;
  return v->owned;
}

// With room for its elements, or for a tuple's members.
static value *create(evaluator *e, const hlo_shape *shape) {
  value *v = borrow(e, shape, NULL);
  if (shape->type == HLO_TUPLE)
    own(e, v, shape->tuple_count, sizeof(value *));
  else
    own(e, v, hlo_shape_bytes(shape), 1);
  return v;
}

static value *retain(value *v) {
  v->references++;
  return v;
}

static void release(evaluator *e, value *v) {
  if (--v->references) return;
  for (int i = 0; v->shape && i < v->shape->tuple_count; i++) release(e, members(v)[i]);
  free_owned(v);
  v->next = e->spare;
  e->spare = v;
}

// ---- Ops on arrays

void *hlo_step_scratch(hlo_step *s, int64_t count, size_t size) {
  value *v = borrow(s->evaluator, NULL, NULL);
  v->next = s->scratch;
  s->scratch = v;
  return own(s->evaluator, v, count, size);
}

// A collective on the only replica. With others, a client has already replaced it.
static void evaluate_alone(hlo_step *s) {
  const hlo_op *op = s->op;
  size_t bytes = (size_t)hlo_shape_bytes(op->shape);
  if (op->operand_count && !hlo_shape_equal(op->shape, op->operands[0]->shape))
    hlo_job_fail(s->evaluator->job, HLO_UNSUPPORTED, "%s needs other replicas",
                 hlo_op_table[op->opcode].name);
  if (!op->operand_count || (op->opcode == HLO_OP_COLLECTIVE_PERMUTE && !op->attributes->count))
    memset(s->results[0], 0, bytes);
  else
    memcpy(s->results[0], s->operands[0], bytes);
}

static void compute(hlo_step *s) {
  switch (s->op->opcode) {
    case HLO_OP_AFTER_ALL: break;
    case HLO_OP_GATHER: hlo_evaluate_gather(s); break;
    case HLO_OP_SCATTER: hlo_evaluate_scatter(s); break;
    case HLO_OP_MAP: hlo_evaluate_map(s); break;
    case HLO_OP_REDUCE: hlo_evaluate_reduce(s); break;
    case HLO_OP_REDUCE_WINDOW: hlo_evaluate_reduce_window(s); break;
    case HLO_OP_SELECT_AND_SCATTER: hlo_evaluate_select_and_scatter(s); break;
    case HLO_OP_DOT: hlo_evaluate_dot(s); break;
    case HLO_OP_CONVOLUTION: hlo_evaluate_convolution(s); break;
    case HLO_OP_SORT: hlo_evaluate_sort(s); break;
    case HLO_OP_TOPK: hlo_evaluate_topk(s); break;
    case HLO_OP_RNG_BIT_GENERATOR: hlo_evaluate_rng(s); break;
    case HLO_OP_FFT: hlo_evaluate_fft(s); break;
    case HLO_OP_PACKED_FFT: hlo_evaluate_packed_fft(s); break;
    case HLO_OP_CHOLESKY: hlo_evaluate_cholesky(s); break;
    case HLO_OP_TRIANGULAR_SOLVE: hlo_evaluate_triangular_solve(s); break;
    default:
      if (hlo_op_has(s->op, HLO_ELEMENTWISE))
        hlo_evaluate_elementwise(s);
      else if (hlo_op_has(s->op, HLO_COLLECTIVE))
        evaluate_alone(s);
      else
        hlo_evaluate_movement(s);
  }
}

// Computes the results, unless they are empty, and releases the scratch.
static void take_step(hlo_step *s) {
  hlo_job *job = s->evaluator->job;
  if (s->op->custom)
    hlo_job_check(job, hlo_evaluate_custom_call(s, job->error));
  else if (hlo_step_shape(s, 0)->element_count)
    compute(s);
  while (s->scratch) {
    value *v = s->scratch;
    s->scratch = v->next;
    release(s->evaluator, v);
  }
}

void hlo_evaluate_op(hlo_job *job, const hlo_op *op, const void *const *operands, void *result) {
  take_step(&(hlo_step){op, operands, &result, &(evaluator){.job = job}, NULL});
}

static value *run_step(evaluator *e, const hlo_op *op, value *const *operands) {
  hlo_step s = {.op = op, .evaluator = e};
  const void **elements = HLO_SCRATCH(&s, const void *, op->operand_count);
  for (int i = 0; i < op->operand_count; i++) elements[i] = operands[i]->elements;
  value *result = create(e, op->shape);
  void **results = HLO_SCRATCH(&s, void *, op->shape->leaf_count);
  results[0] = result->owned;
  for (int i = 0; i < op->shape->tuple_count; i++) {
    members(result)[i] = create(e, op->shape->tuple[i]);
    results[i] = members(result)[i]->owned;
  }
  s.operands = elements;
  s.results = results;
  take_step(&s);
  return result;
}

// ---- Modules

// What running a module needs. No module calls itself, so each has one.
typedef struct {
  value **arguments, **values, **operands;
  // Of each op by those that run. Being the root counts as one, and so does a side effect.
  int64_t *uses;
  int64_t *uses_left;
} frame;

static frame *frame_of(evaluator *e, const hlo_module *module) {
  void **slot = hlo_map_slot(e->job, &e->frames, (const void *)&module, sizeof(hlo_module *));
  if (*slot) return *slot;
  frame *f = *slot = HLO_NEW(e->job, frame, 1);
  f->arguments = HLO_NEW(e->job, value *, module->parameter_count);
  f->values = HLO_NEW(e->job, value *, module->op_count);
  f->uses = HLO_NEW(e->job, int64_t, module->op_count);
  f->uses_left = HLO_NEW(e->job, int64_t, module->op_count);
  f->uses[module->root->id] = 1;
  int most_operands = 0;
  for (int id = module->op_count - 1; id >= 0; id--) {
    const hlo_op *op = module->ops[id];
    f->uses[id] += hlo_op_has_side_effect(op);
    for (int i = 0; f->uses[id] && i < op->operand_count; i++) f->uses[op->operands[i]->id]++;
    if (op->operand_count > most_operands) most_operands = op->operand_count;
  }
  f->operands = HLO_NEW(e->job, value *, most_operands);
  return f;
}

static value *run(evaluator *e, const hlo_module *module, value *const *arguments);

static value *run_tuple(evaluator *e, const hlo_op *op, value *const *operands) {
  value *result = create(e, op->shape);
  for (int i = 0; i < op->operand_count; i++) members(result)[i] = retain(operands[i]);
  return result;
}

static value *run_while(evaluator *e, const hlo_op *op, value *state) {
  for (retain(state);;) {
    value *condition = run(e, op->callees[HLO_WHILE_CONDITION], &state);
    bool holds = hlo_element_load(HLO_PRED, condition->elements, 0);
    release(e, condition);
    if (!holds) return state;
    value *next = run(e, op->callees[HLO_WHILE_BODY], &state);
    release(e, state);
    state = next;
  }
}

static value *run_conditional(evaluator *e, const hlo_op *op, value *const *operands) {
  hlo_type type = operands[0]->shape->type;
  uint64_t branch = hlo_element_load(type, operands[0]->elements, 0);
  if (type == HLO_PRED) branch = !branch;
  if (branch >= (uint64_t)op->callee_count) branch = (uint64_t)op->callee_count - 1;
  return run(e, op->callees[branch], operands + 1 + branch);
}

static value *run_op(evaluator *e, const hlo_op *op, value *const *operands,
                     value *const *arguments) {
  switch (op->opcode) {
    case HLO_OP_PARAMETER: return retain(arguments[hlo_op_number(op, HLO_PARAMETER_NUMBER)]);
    case HLO_OP_CONSTANT: return borrow(e, op->shape, op->literal);
    case HLO_OP_TUPLE: return run_tuple(e, op, operands);
    case HLO_OP_GET_TUPLE_ELEMENT:
      return retain(members(operands[0])[hlo_op_number(op, HLO_TUPLE_INDEX)]);
    case HLO_OP_OPT_BARRIER: return retain(operands[0]);
    case HLO_OP_CALL:
    case HLO_OP_CHAIN:
    case HLO_OP_FUSION: return run(e, op->callees[0], operands);
    case HLO_OP_WHILE: return run_while(e, op, operands[0]);
    case HLO_OP_CONDITIONAL: return run_conditional(e, op, operands);
    default: return run_step(e, op, operands);
  }
}

static value *run(evaluator *e, const hlo_module *module, value *const *arguments) {
  frame *f = frame_of(e, module);
  for (int id = 0; id < module->op_count; id++) {
    const hlo_op *op = module->ops[id];
    f->uses_left[id] = f->uses[id];
    if (!f->uses[id]) continue;
    for (int i = 0; i < op->operand_count; i++) f->operands[i] = f->values[op->operands[i]->id];
    f->values[id] = run_op(e, op, f->operands, arguments);
    for (int i = 0; i < op->operand_count; i++)
      if (--f->uses_left[op->operands[i]->id] == 0) release(e, f->operands[i]);
    if (hlo_op_has_side_effect(op) && --f->uses_left[id] == 0) release(e, f->values[id]);
  }
  return f->values[module->root->id];
}

void hlo_scalar_call_run(const hlo_scalar_call *call) {
  evaluator *e = call->evaluator;
  const hlo_module *module = call->module;
  value **arguments = frame_of(e, module)->arguments;
  for (int i = 0; i < module->parameter_count; i++)
    arguments[i] = borrow(e, module->parameters[i]->shape, call->arguments[i].at);
  value *result = run(e, module, arguments);
  for (int i = 0; i < result->shape->leaf_count; i++) {
    const value *leaf = result->shape->type == HLO_TUPLE ? members(result)[i] : result;
    hlo_put(call->results[i], (hlo_cell){leaf->shape->type, (void *)leaf->elements});
  }
  release(e, result);
  for (int i = 0; i < module->parameter_count; i++) release(e, arguments[i]);
}

// ---- Between values and the caller's flat lists

typedef struct {
  const hlo_module *module;
  const void *const *arguments;  // those not yet read
  void *const *results;          // those not yet written
} evaluation;

static value *borrow_argument(evaluator *e, evaluation *lists, const hlo_shape *shape) {
  if (shape->type != HLO_TUPLE) return borrow(e, shape, *lists->arguments++);
  value *v = create(e, shape);
  for (int i = 0; i < shape->tuple_count; i++)
    members(v)[i] = borrow_argument(e, lists, shape->tuple[i]);
  return v;
}

// Copies what a value borrows, since writing one result may overwrite an argument that is another.
static void detach(evaluator *e, value *v) {
  for (int i = 0; i < v->shape->tuple_count; i++) detach(e, members(v)[i]);
  if (v->owned || !v->shape->element_count) return;
  const void *borrowed = v->elements;
  int64_t bytes = hlo_shape_bytes(v->shape);
  memcpy(own(e, v, bytes, 1), borrowed, (size_t)bytes);
}

static void write_results(evaluation *lists, const value *v) {
  for (int i = 0; i < v->shape->tuple_count; i++) write_results(lists, members(v)[i]);
  if (v->shape->type == HLO_TUPLE) return;
  uint8_t *result = *lists->results++;
  if (v->shape->element_count) memcpy(result, v->elements, (size_t)hlo_shape_bytes(v->shape));
  if (v->shape->type == HLO_PRED)  // an argument's may be any byte
    for (int64_t i = 0; i < v->shape->element_count; i++) result[i] = result[i] != 0;
}

static void evaluate(hlo_job *job, void *context) {
  evaluation *lists = context;
  evaluator e = {.job = job};
  value **arguments = frame_of(&e, lists->module)->arguments;
  for (int i = 0; i < lists->module->parameter_count; i++)
    arguments[i] = borrow_argument(&e, lists, lists->module->parameters[i]->shape);
  value *result = run(&e, lists->module, arguments);
  detach(&e, result);
  write_results(lists, result);
}

hlo_status hlo_evaluate(const hlo_module *module, const void *const *arguments,
                        void *const *results, hlo_error *error) {
  return hlo_job_run(evaluate, &(evaluation){module, arguments, results}, error);
}
