// The ops that only move elements, gather aside. Each finds where a result's element comes from.
#include <string.h>

#include "hlo/evaluate/step.h"

static const hlo_shape *operand(const hlo_step *s, int i) { return s->op->operands[i]->shape; }

static hlo_cell padded(const hlo_step *s, hlo_index index) {
  for (int d = 0; d < s->op->shape->rank; d++) {
    // Unsigned, since the attributes may be as large as their type allows.
    int64_t low = hlo_step_list(s, HLO_PAD_LOW)[d];
    uint64_t offset = (uint64_t)index.at[d] - (uint64_t)low;
    uint64_t step = (uint64_t)hlo_step_list(s, HLO_PAD_INTERIOR)[d] + 1;
    index.at[d] = index.at[d] < low || offset % step ? -1 : (int64_t)(offset / step);
  }
  int64_t position = hlo_index_position(operand(s, 0), &index);
  return position < 0 ? hlo_operand_at(s, 1, 0) : hlo_operand_at(s, 0, position);
}

static hlo_cell concatenated(const hlo_step *s, hlo_index index) {
  int64_t d = hlo_op_number(s->op, HLO_CONCATENATE_DIMENSION);
  int i = 0;
  while (index.at[d] >= operand(s, i)->dims[d]) index.at[d] -= operand(s, i++)->dims[d];
  return hlo_operand_at(s, i, hlo_index_position(operand(s, i), &index));
}

// Where a dynamic slice or update of this shape starts along d. The starts are the last operands.
static int64_t dynamic_start(const hlo_step *s, const hlo_shape *slice, int d) {
  int64_t start = hlo_start_at(s, s->op->operand_count - slice->rank + d, 0);
  int64_t last = operand(s, 0)->dims[d] - slice->dims[d];
  return start < 0 ? 0 : start > last ? last : start;
}

static hlo_cell updated(const hlo_step *s, hlo_index index, int64_t position) {
  const hlo_shape *update = operand(s, 1);
  for (int d = 0; d < update->rank; d++) index.at[d] -= dynamic_start(s, update, d);
  int64_t inside = hlo_index_position(update, &index);
  return inside < 0 ? hlo_operand_at(s, 0, position) : hlo_operand_at(s, 1, inside);
}

static hlo_cell looked_up(const hlo_step *s, int64_t position) {
  hlo_type key = operand(s, 0)->type;
  hlo_type bits = hlo_type_size(key) == 1 ? HLO_U8 : HLO_U16;
  uint64_t entry = hlo_element_load(key == HLO_PRED ? key : bits, s->operands[0], position);
  return hlo_operand_at(s, 1, (int64_t)entry);
}

// For the ops that read their first operand alone: the coordinate along its dimension d.
static int64_t source_coordinate(const hlo_step *s, const hlo_index *index, int d) {
  int64_t length = operand(s, 0)->dims[d];
  switch (s->op->opcode) {
    case HLO_OP_BROADCAST:
      return length == 1 ? 0 : index->at[hlo_step_list(s, HLO_BROADCAST_DIMENSIONS)[d]];
    case HLO_OP_TRANSPOSE: {
      int place = 0;
      while (hlo_step_list(s, HLO_TRANSPOSE_PERMUTATION)[place] != d) place++;
      return index->at[place];
    }
    case HLO_OP_SLICE:
      return hlo_step_list(s, HLO_SLICE_STARTS)[d] +
             index->at[d] * hlo_step_list(s, HLO_SLICE_STRIDES)[d];
    case HLO_OP_REVERSE:
      return hlo_ints_contain(s->op->attributes[HLO_REVERSE_DIMENSIONS], d)
                 ? length - 1 - index->at[d]
                 : index->at[d];
    default: return dynamic_start(s, s->op->shape, d) + index->at[d];
  }
}

static hlo_cell source(const hlo_step *s, hlo_index *index, int64_t position) {
  switch (s->op->opcode) {
    case HLO_OP_IOTA:
      return (hlo_cell){HLO_S64, &index->at[hlo_op_number(s->op, HLO_IOTA_DIMENSION)]};
    case HLO_OP_LOOKUP: return looked_up(s, position);
    case HLO_OP_PAD: return padded(s, *index);
    case HLO_OP_CONCATENATE: return concatenated(s, *index);
    case HLO_OP_DYNAMIC_UPDATE_SLICE: return updated(s, *index, position);
    default: {
      int64_t from = 0;
      for (int d = 0; d < operand(s, 0)->rank; d++)
        from = from * operand(s, 0)->dims[d] + source_coordinate(s, index, d);
      return hlo_operand_at(s, 0, from);
    }
  }
}

void hlo_evaluate_movement(hlo_step *s) {
  const hlo_op *op = s->op;
  if (op->literal || op->opcode == HLO_OP_RESHAPE || op->opcode == HLO_OP_BITCAST_CONVERT) {
    memcpy(s->results[0], op->literal ? op->literal : s->operands[0],
           (size_t)hlo_shape_bytes(op->shape));
    return;
  }
  hlo_index index = {0};
  for (int64_t i = 0; i < op->shape->element_count; i++) {
    hlo_put(hlo_result_at(s, 0, i), source(s, &index, i));
    hlo_index_advance(&index, op->shape->rank, op->shape->dims);
  }
}
