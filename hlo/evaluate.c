// Runs a module op by op, holding each value only until its last use. Values come and go, so they
// are counted references on the heap, not part of a job; NULL stands for exhausted memory.
#include "hlo/evaluate.h"

#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "hlo/element.h"

typedef struct value {
  int64_t references;
  const hlo_shape *shape;
  const void *elements;  // of an array: `owned`, a constant's literal, or the caller's argument
  void *owned;
  struct value *tuple[];
} value;

static value *create(const hlo_shape *shape, const void *elements) {
  value *v = calloc(1, sizeof *v + (size_t)shape->tuple_count * sizeof(value *));
  if (v) *v = (value){.references = 1, .shape = shape, .elements = elements};
  return v;
}

static value *retain(value *v) {
  v->references++;
  return v;
}

// Returns NULL.
static value *release(value *v) {
  if (!v || --v->references) return NULL;
  for (int i = 0; i < v->shape->tuple_count; i++) release(v->tuple[i]);
  free(v->owned);
  free(v);
  return NULL;
}

static bool allocate_elements(value *v) {
  v->elements = v->owned = malloc((size_t)hlo_shape_bytes(v->shape) + 1);
  return v->owned;
}

static value *run(const hlo_module *module, value *const *arguments);

static value *run_call(const hlo_op *op, value *const *values) {
  value **arguments = calloc((size_t)op->operand_count + 1, sizeof(value *));
  if (!arguments) return NULL;
  for (int i = 0; i < op->operand_count; i++) arguments[i] = values[op->operands[i]->id];
  value *result = run(op->callees[0], arguments);
  free(arguments);
  return result;
}

static value *run_tuple(const hlo_op *op, value *const *values) {
  value *result = create(op->shape, NULL);
  for (int i = 0; result && i < op->operand_count; i++)
    result->tuple[i] = retain(values[op->operands[i]->id]);
  return result;
}

static value *run_array_op(const hlo_op *op, value *const *values) {
  value *result = create(op->shape, NULL);
  if (!result || !allocate_elements(result)) return release(result);
  const void *operands[3] = {0};
  for (int i = 0; i < op->operand_count; i++) operands[i] = values[op->operands[i]->id]->elements;
  hlo_evaluate_op(op, operands, result->owned);
  return result;
}

static value *run_op(const hlo_op *op, value *const *values, value *const *arguments) {
  switch (op->opcode) {
    case HLO_OP_PARAMETER: return retain(arguments[hlo_op_number(op, HLO_PARAMETER_NUMBER)]);
    case HLO_OP_CONSTANT: return create(op->shape, op->literal);
    case HLO_OP_TUPLE: return run_tuple(op, values);
    case HLO_OP_GET_TUPLE_ELEMENT:
      return retain(values[op->operands[0]->id]->tuple[hlo_op_number(op, HLO_TUPLE_INDEX)]);
    default: return op->callee_count ? run_call(op, values) : run_array_op(op, values);
  }
}

// Counts the uses of each op by those that the root needs; the root's own counts as one.
static void count_uses(const hlo_module *module, int64_t *uses) {
  uses[module->root->id] = 1;
  for (int id = module->root->id; id >= 0; id--) {
    const hlo_op *op = module->ops[id];
    for (int i = 0; uses[id] && i < op->operand_count; i++) uses[op->operands[i]->id]++;
  }
}

static void run_ops(const hlo_module *module, value *const *arguments, value **values,
                    int64_t *uses) {
  count_uses(module, uses);
  for (int id = 0; id <= module->root->id; id++) {
    const hlo_op *op = module->ops[id];
    if (!uses[id]) continue;
    values[id] = run_op(op, values, arguments);
    if (!values[id]) return;
    for (int i = 0; i < op->operand_count; i++) {
      int used = op->operands[i]->id;
      if (--uses[used] == 0) values[used] = release(values[used]);
    }
  }
}

static value *run(const hlo_module *module, value *const *arguments) {
  int root = module->root->id;
  value **values = calloc((size_t)root + 1, sizeof(value *)), *result = NULL;
  int64_t *uses = calloc((size_t)root + 1, sizeof *uses);
  if (values && uses) {
    run_ops(module, arguments, values, uses);
    result = values[root];
    for (int id = 0; id < root; id++) release(values[id]);  // those that a failure left
  }
  free(values);
  free(uses);
  return result;
}

// ---- Between values and the caller's flat lists

typedef struct {
  const hlo_module *module;
  const void *const *arguments;  // those not yet read
  void *const *results;          // those not yet written
} evaluation;

static value *borrow_argument(evaluation *e, const hlo_shape *shape) {
  value *v = create(shape, shape->type == HLO_TUPLE ? NULL : *e->arguments++);
  for (int i = 0; v && i < shape->tuple_count; i++) {
    v->tuple[i] = borrow_argument(e, shape->tuple[i]);
    if (!v->tuple[i]) return release(v);
  }
  return v;
}

// Copies what a value borrows, since writing one result may overwrite an argument that is another.
// Going element by element also makes each pred 0 or 1.
static bool detach(value *v) {
  for (int i = 0; i < v->shape->tuple_count; i++)
    if (!detach(v->tuple[i])) return false;
  hlo_type type = v->shape->type;
  if (type == HLO_TUPLE || v->owned) return true;
  const void *borrowed = v->elements;
  if (!allocate_elements(v)) return false;
  for (int64_t i = 0; i < v->shape->element_count; i++)
    hlo_element_store(type, v->owned, i, hlo_element_load(type, borrowed, i));
  return true;
}

static void write_results(evaluation *e, const value *v) {
  for (int i = 0; i < v->shape->tuple_count; i++) write_results(e, v->tuple[i]);
  if (v->shape->type == HLO_TUPLE) return;
  void *result = *e->results++;
  if (v->shape->element_count) memcpy(result, v->elements, (size_t)hlo_shape_bytes(v->shape));
}

static void release_with_job(void *v) { release(v); }

static value *adopt(hlo_job *job, value *v) {
  hlo_job_adopt(job, release_with_job, hlo_job_require(job, v));
  return v;
}

static void refuse_unsupported(hlo_job *job, hlo_map *seen, const hlo_module *module) {
  void **visited = hlo_map_slot(job, seen, (const void *)&module, sizeof(hlo_module *));
  if (*visited) return;
  *visited = seen;
  for (int id = 0; id < module->op_count; id++) {
    const hlo_op *op = module->ops[id];
    if (op->opcode >= HLO_OP_POPCNT || hlo_type_in(op->shape->type, HLO_COMPLEX))
      hlo_job_fail(job, HLO_UNSUPPORTED, "%s: cannot evaluate it for %s",
                   hlo_op_table[op->opcode].name, HLO_SHAPE_TEXT(op->shape));
    for (int i = 0; i < op->callee_count; i++) refuse_unsupported(job, seen, op->callees[i]);
  }
}

static void evaluate(hlo_job *job, void *context) {
  evaluation *e = context;
  refuse_unsupported(job, &(hlo_map){0}, e->module);
  value **arguments = HLO_NEW(job, value *, e->module->parameter_count);
  for (int i = 0; i < e->module->parameter_count; i++)
    arguments[i] = adopt(job, borrow_argument(e, e->module->parameters[i]->shape));
  value *result = adopt(job, run(e->module, arguments));
  if (!detach(result)) hlo_job_require(job, NULL);
  write_results(e, result);
}

hlo_status hlo_evaluate(const hlo_module *module, const void *const *arguments,
                        void *const *results, hlo_error *error) {
  return hlo_job_run(evaluate, &(evaluation){module, arguments, results}, error);
}
