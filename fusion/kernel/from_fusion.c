// Turns a fusion into stages.
#include "fusion/analysis/columns.h"
#include "fusion/analysis/recurrence.h"
#include "fusion/analysis/uses.h"
#include "fusion/kernel/elements.h"

static val compute(hlo_elements *e, const hlo_op *op, val position) {
  switch (op->opcode) {
    case HLO_OP_PARAMETER: {
      val buffer = e->stages->graph->arguments.at[hlo_op_number(op, HLO_PARAMETER_NUMBER)];
      return hlo_lower_convert(hlo_ir_read(buffer, position), buffer->type,
                               hlo_carrier_type(op->shape->type));
    }
    case HLO_OP_CONSTANT: return hlo_lower_scalar(e->stages->graph, op);
    case HLO_OP_GET_TUPLE_ELEMENT:
      if (e->trip) return hlo_state_element(e->trip, hlo_state_index(op), position);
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
  if (e->column && hlo_loops_over_terms(op)) position = e->column;
  void **known = hlo_map_slot(e->job, &e->known, (int[]){op->id, position->id}, 2 * sizeof(int));
  if (!*known) *known = compute(e, op, position);
  return *known;
}

void hlo_write_result(hlo_elements *e, int64_t size, val position, val element) {
  hlo_stages_output(e->stages, size, position,
                    hlo_lower_convert(element, element->type, hlo_memory_type(element->type)));
}

// The axes of the results: a position among the largest, and the number of its row or column.
typedef struct layout {
  val position, line;
} layout;

static layout lay_out_rows(hlo_elements *e, int64_t rows, int64_t length) {
  val row = hlo_stages_axis(e->stages, rows);
  if (length == 1) return (layout){row, row};
  e->stages->row_axis = 1;
  return (layout){hlo_index_add(hlo_stages_axis(e->stages, length), length, row), row};
}

// A wide column is scheduled as a row that lies in pieces.
static layout lay_out_columns(hlo_elements *e, hlo_columns c) {
  hlo_stages *stages = e->stages;
  val across = hlo_stages_axis(stages, c.width > 1 ? c.batches * c.count : c.count);
  val down = hlo_stages_axis(stages, c.height), batch = NULL, within = hlo_origin(e);
  if (c.width > 1) {
    within = hlo_stages_axis(stages, c.width);
    stages->row_axis = 2;
    stages->serial_axes = down->axes;
    batch = hlo_index_divide(across, c.count);
    across = hlo_index_modulo(across, c.count);
  } else {
    batch = hlo_stages_axis(stages, c.batches);
    stages->reduces_columns = true;
  }
  e->column = hlo_index_add(across, c.count, batch);
  val piece = hlo_index_add(across, c.count, hlo_index_add(down, c.height, batch));
  return (layout){hlo_index_add(within, c.width, piece), e->column};
}

static layout lay_out(hlo_elements *e, const hlo_module *body, int64_t size) {
  int64_t lines = size;
  hlo_columns columns = {0};
  for (int id = 0; id < body->op_count; id++) {
    const hlo_op *op = body->ops[id];
    if (!hlo_loops_over_terms(op) || hlo_count_of(op) >= lines) continue;
    lines = hlo_count_of(op);
    columns = hlo_columns_of(op);
  }
  return columns.height ? lay_out_columns(e, columns) : lay_out_rows(e, lines, size / lines);
}

static void write_results(hlo_elements *e, const hlo_module *body) {
  int64_t size = 1;
  for (int i = 0; i < hlo_result_count(body); i++)
    if (size < hlo_count_of(hlo_result(body, i))) size = hlo_count_of(hlo_result(body, i));
  layout at = lay_out(e, body, size);
  // With the work done in order, hlo_element recurses only through a short run of index maps.
  for (int id = 0; id < body->root->id; id++)
    if ((hlo_op_has(body->ops[id], HLO_ELEMENTWISE) || hlo_gathers_elements(body->ops[id])) &&
        body->ops[id]->shape->element_count == size)
      hlo_element(e, body->ops[id], at.position);
  for (int i = 0; i < hlo_result_count(body); i++) {
    const hlo_op *result = hlo_result(body, i);
    val position = hlo_count_of(result) == size ? at.position : at.line;
    hlo_write_result(
        e, hlo_count_of(result), position,
        hlo_stages_part(hlo_element(e, result, position), result == body->root ? i : 0));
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
  else if (hlo_holds_recurrence(body))
    hlo_recurrence_writes(&e, body);
  else
    write_results(&e, body);
  hlo_function_finish(e.stages->graph);
  return e.stages;
}
