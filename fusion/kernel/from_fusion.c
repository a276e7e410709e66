// Turns a fusion into stages: each op becomes its element at a row-major position.
#include "fusion/kernel/elementwise.h"
#include "fusion/kernel/index.h"
#include "fusion/kernel/notation.h"
#include "fusion/kernel/stages.h"

typedef struct element {
  const hlo_op *op;
  val position;
  val *operands;
  int known;  // how many of the operands
} element;

static val coordinate(val position, const hlo_shape *shape, int64_t dimension) {
  int64_t stride = 1;
  for (int64_t i = dimension + 1; i < shape->rank; i++) stride *= shape->dims[i];
  return hlo_index_modulo(hlo_index_divide(position, stride), shape->dims[dimension]);
}

static val position_before_broadcast(const hlo_op *op, val position) {
  const hlo_shape *source = op->operands[0]->shape;
  const int64_t *dimensions = op->attributes[HLO_BROADCAST_DIMENSIONS].at;
  val result = num(position, 0);
  for (int i = 0; i < source->rank; i++)
    if (source->dims[i] > 1)
      result =
          hlo_index_add(coordinate(position, op->shape, dimensions[i]), source->dims[i], result);
  return result;
}

// Where the element needs its next operand.
static val operand_position(const element *e) {
  if (e->op->opcode == HLO_OP_BROADCAST) return position_before_broadcast(e->op, e->position);
  if (e->op->opcode != HLO_OP_LOOKUP || e->known == 0) return e->position;
  return hlo_ir_index(as_unsigned(e->operands[0]), e->op->operands[1]->shape->element_count);
}

static val compute(const hlo_stages *stages, const element *e) {
  const hlo_op *op = e->op;
  switch (op->opcode) {
    case HLO_OP_PARAMETER: {
      val buffer = stages->graph->arguments.at[hlo_op_number(op, HLO_PARAMETER_NUMBER)];
      return hlo_lower_convert(hlo_ir_read(buffer, e->position), buffer->type,
                               hlo_carrier_type(op->shape->type));
    }
    case HLO_OP_CONSTANT: return hlo_lower_scalar(stages->graph, op);
    case HLO_OP_IOTA: {
      int64_t dimension = hlo_op_number(op, HLO_IOTA_DIMENSION);
      hlo_type type = op->shape->dims[dimension] <= INT32_MAX ? HLO_S32 : HLO_S64;
      return hlo_lower_convert(cast(coordinate(e->position, op->shape, dimension), type), type,
                               op->shape->type);
    }
    case HLO_OP_LOOKUP: return e->operands[1];
    default:
      return hlo_op_has(op, HLO_INDEX_ONLY) ? e->operands[0]
                                            : hlo_lower_elementwise(op, e->operands);
  }
}

static val element_at(const hlo_stages *stages, hlo_map *done, const hlo_op *op, val position) {
  hlo_job *job = stages->graph->unit->job;
  HLO_LIST(element) stack = {0};
  HLO_PUSH(job, stack, (element){.op = op, .position = position});
  for (;;) {
    element *top = &stack.at[stack.count - 1];
    void **value =
        hlo_map_slot(job, done, (int[]){top->op->id, top->position->id}, 2 * sizeof(int));
    if (!*value) {
      if (!top->operands) top->operands = HLO_NEW(job, val, top->op->operand_count);
      if (top->known < top->op->operand_count) {
        HLO_PUSH(job, stack,
                 (element){.op = top->op->operands[top->known], .position = operand_position(top)});
        continue;
      }
      *value = compute(stages, top);
    }
    if (--stack.count == 0) return *value;
    element *user = &stack.at[stack.count - 1];
    user->operands[user->known++] = *value;
  }
}

hlo_stages *hlo_stages_from_fusion(hlo_unit *unit, const hlo_op *fusion) {
  const hlo_module *body = fusion->callees[0];
  hlo_stages *stages = hlo_stages_create(unit);
  for (int i = 0; i < body->parameter_count; i++) {
    const hlo_shape *shape = body->parameters[i]->shape;
    hlo_stages_input(stages, hlo_memory_type(shape->type), shape->element_count);
  }
  bool several = body->root->opcode == HLO_OP_TUPLE;
  hlo_op *const *results = several ? body->root->operands : &body->root;
  int64_t size = results[0]->shape->element_count;
  val position = hlo_stages_axis(stages, size);
  hlo_map done = {0};
  for (int i = 0; i < (several ? body->root->operand_count : 1); i++) {
    val value = element_at(stages, &done, results[i], position);
    hlo_stages_output(stages, size, position,
                      hlo_lower_convert(value, value->type, hlo_memory_type(value->type)));
  }
  hlo_function_finish(stages->graph);
  return stages;
}
