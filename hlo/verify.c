// Checks that a module is one that the builder could have made.
#include "base/map.h"
#include "hlo/element.h"
#include "hlo/infer.h"

// The fault in how an op is linked into its module, or NULL.
static const char *find_bad_link(const hlo_module *module, const hlo_op *op) {
  for (int i = 0; i < op->operand_count; i++)
    if (!hlo_module_holds(module, op->operands[i]) || op->operands[i]->id >= op->id)
      return "an operand does not stand before it in the module";
  for (int i = 0; op->callees && i < op->callee_count; i++) {
    const hlo_module *callee = op->callees[i];
    if (callee && (callee->depth < 0 || callee->depth >= module->depth))
      return "its callee is as deep as the module";
  }
  return NULL;
}

// The fault in an op that has passed its shape rule, or NULL.
static const char *find_bad_content(const hlo_module *module, const hlo_op *op) {
  if (op->opcode == HLO_OP_PARAMETER) {
    int64_t number = hlo_op_number(op, HLO_PARAMETER_NUMBER);
    if (number >= module->parameter_count || module->parameters[number] != op)
      return "the module does not list it under its number";
  }
  if (op->opcode == HLO_OP_CONSTANT && op->shape->type == HLO_PRED)
    for (int64_t i = 0; i < op->shape->element_count; i++)
      if (hlo_element_load(HLO_U8, op->literal, i) > 1) return "a pred is neither 0 nor 1";
  return NULL;
}

static hlo_status verify_op(hlo_arena *arena, const hlo_module *module, const hlo_op *op,
                            hlo_error *error) {
  const char *fault = find_bad_link(module, op);
  if (fault) return hlo_fail(error, HLO_INVALID_ARGUMENT, "%s", fault);

  const hlo_shape *shape = NULL;
  hlo_status status = hlo_infer_shape(arena, op, &shape, error);
  if (status != HLO_OK) return status;
  if (!hlo_shape_equal(shape, op->shape))
    return hlo_fail(error, HLO_INVALID_ARGUMENT, "its shape is %s, but should be %s",
                    HLO_SHAPE_TEXT(op->shape), HLO_SHAPE_TEXT(shape));

  fault = find_bad_content(module, op);
  return fault ? hlo_fail(error, HLO_INVALID_ARGUMENT, "%s", fault) : HLO_OK;
}

static void verify_module(hlo_job *job, hlo_map *seen, const hlo_module *module) {
  void **visited = hlo_map_slot(job, seen, (const void *)&module, sizeof(hlo_module *));
  if (*visited) return;
  *visited = seen;
  if (module->depth > HLO_MAX_DEPTH + HLO_PASS_DEPTH)
    hlo_job_fail(job, HLO_INVALID_ARGUMENT, "'%s': calls nest too deep", module->name);
  if (!hlo_module_holds(module, module->root))
    hlo_job_fail(job, HLO_INVALID_ARGUMENT, "'%s': the root is not in the module", module->name);

  int parameter_count = 0;
  for (int id = 0; id < module->op_count; id++) {
    const hlo_op *op = module->ops[id];
    if (!op || op->id != id || (unsigned)op->opcode >= HLO_OPCODE_COUNT || !op->shape)
      hlo_job_fail(job, HLO_INVALID_ARGUMENT, "'%s': op %d is malformed", module->name, id);
    if (verify_op(&job->arena, module, op, job->error) != HLO_OK)
      hlo_job_fail(job, job->error->status, "'%s': %s.%d: %s", module->name,
                   hlo_op_table[op->opcode].name, id, job->error->message);
    for (int i = 0; i < op->callee_count; i++) verify_module(job, seen, op->callees[i]);
    parameter_count += op->opcode == HLO_OP_PARAMETER;
  }
  if (parameter_count != module->parameter_count)
    hlo_job_fail(job, HLO_INVALID_ARGUMENT, "'%s' lists %d parameters, but has %d", module->name,
                 module->parameter_count, parameter_count);
}

static void verify(hlo_job *job, void *module) { verify_module(job, &(hlo_map){0}, module); }

hlo_status hlo_module_verify(const hlo_module *module, hlo_error *error) {
  if (!module) return hlo_fail(error, HLO_INVALID_ARGUMENT, "the module is NULL");
  return hlo_job_run(verify, (void *)module, error);
}
