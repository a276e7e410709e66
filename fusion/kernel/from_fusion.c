// Turns a fusion into stages.
#include "fusion/kernel/elements.h"
#include "fusion/rewrite.h"

static val compute(hlo_elements *e, const hlo_op *op, val position) {
  switch (op->opcode) {
    case HLO_OP_PARAMETER: {
      val buffer = e->stages->graph->arguments.at[hlo_op_number(op, HLO_PARAMETER_NUMBER)];
      return hlo_lower_convert(hlo_ir_read(buffer, position), buffer->type,
                               hlo_carrier_type(op->shape->type));
    }
    case HLO_OP_CONSTANT: return hlo_lower_scalar(e->stages->graph, op);
    case HLO_OP_GET_TUPLE_ELEMENT:
      return hlo_stages_part(hlo_element(e, op->operands[0], position),
                             (int)hlo_op_number(op, HLO_TUPLE_INDEX));
    case HLO_OP_LOOKUP: {
      const hlo_op *table = op->operands[1];
      val key = as_unsigned(hlo_element(e, op->operands[0], position));
      return hlo_element(e, table, hlo_ir_index(key, table->shape->element_count));
    }
    default: break;
  }
  if (hlo_op_has(op, HLO_INDEX_ONLY)) return hlo_moved_element(e, op, position);
  if (hlo_op_has(op, HLO_REDUCTION)) return hlo_reduced_element(e, op, position);
  val operands[3] = {0};
  for (int i = 0; i < op->operand_count; i++)
    operands[i] = hlo_element(e, op->operands[i], position);
  return hlo_lower_elementwise(op, operands);
}

val hlo_element(hlo_elements *e, const hlo_op *op, val position) {
  void **known = hlo_map_slot(e->job, &e->known, (int[]){op->id, position->id}, 2 * sizeof(int));
  if (!*known) *known = compute(e, op, position);
  return *known;
}

static void write_results(hlo_elements *e, const hlo_module *body) {
  const hlo_shape *shape = body->root->shape;
  int64_t size = hlo_first_array(shape)->element_count, rows = size;
  for (int id = 0; id < body->op_count; id++) {
    const hlo_op *op = body->ops[id];
    if (hlo_loops_over_terms(op) && hlo_first_array(op->shape)->element_count < rows)
      rows = hlo_first_array(op->shape)->element_count;
  }
  val position = hlo_stages_axis(e->stages, rows);
  if (rows < size) {
    e->stages->row_axis = 1;
    position = hlo_index_add(hlo_stages_axis(e->stages, size / rows), size / rows, position);
  }
  // With the work done in order, hlo_element recurses only through a short run of index maps.
  for (int id = 0; id < body->root->id; id++)
    if (hlo_op_has(body->ops[id], HLO_ELEMENTWISE) && body->ops[id]->shape->element_count == size)
      hlo_element(e, body->ops[id], position);
  for (int i = 0; i < shape->leaf_count; i++) {
    val value = body->root->opcode == HLO_OP_TUPLE
                    ? hlo_element(e, body->root->operands[i], position)
                    : hlo_stages_part(hlo_element(e, body->root, position), i);
    hlo_stages_output(e->stages, size, position,
                      hlo_lower_convert(value, value->type, hlo_memory_type(value->type)));
  }
}

hlo_stages *hlo_stages_from_fusion(hlo_unit *unit, const hlo_op *fusion) {
  const hlo_module *body = fusion->callees[0];
  hlo_elements e = {.job = unit->job, .stages = hlo_stages_create(unit)};
  for (int i = 0; i < body->parameter_count; i++) {
    const hlo_shape *shape = body->parameters[i]->shape;
    hlo_stages_input(e.stages, hlo_memory_type(shape->type), shape->element_count);
  }
  if (hlo_updated_count(body->root))
    hlo_update_writes(&e, body->root);
  else
    write_results(&e, body);
  hlo_function_finish(e.stages->graph);
  return e.stages;
}
