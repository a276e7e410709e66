// Recognises a loop that counts from one constant up to another.
#include "fusion/passes.h"
#include "fusion/rewrite.h"

// An op, and the fusion that it is in, if any.
typedef struct value {
  const hlo_op *op, *fusion;
} value;

// The op that computes a value, through fusions and reshapes.
static value origin(const hlo_op *op, const hlo_op *fusion) {
  for (;;) {
    bool is_element = op->opcode == HLO_OP_GET_TUPLE_ELEMENT;
    const hlo_op *whole = is_element ? op->operands[0] : op;
    if (op->opcode == HLO_OP_RESHAPE) {
      op = op->operands[0];
    } else if (whole->opcode == HLO_OP_FUSION) {
      fusion = whole;
      op = hlo_result(fusion->callees[0], is_element ? (int)hlo_op_number(op, HLO_TUPLE_INDEX) : 0);
    } else if (op->opcode == HLO_OP_PARAMETER && fusion) {
      op = fusion->operands[hlo_op_number(op, HLO_PARAMETER_NUMBER)];
      fusion = NULL;
    } else {
      return (value){op, fusion};
    }
  }
}

static const hlo_op *operand(value x, int index) {
  return origin(x.op->operands[index], x.fusion).op;
}

bool hlo_small_integer(const hlo_op *op, int64_t *number) {
  if (op->opcode != HLO_OP_CONSTANT || !hlo_type_in(op->shape->type, HLO_INTEGERS)) return false;
  double exact = hlo_element_get(op->shape->type, op->literal, 0);
  if (exact < INT32_MIN || exact > INT32_MAX) return false;
  *number = (int64_t)exact;
  return true;
}

// A counter that goes up by one meets its limit before it can wrap.
int64_t hlo_trip_count(const hlo_op *loop) {
  value test = origin(loop->callees[HLO_WHILE_CONDITION]->root, NULL);
  if (test.op->opcode != HLO_OP_COMPARE || hlo_op_number(test.op, HLO_COMPARE_DIRECTION) != HLO_LT)
    return -1;
  int counter = hlo_state_index(operand(test, 0));
  if (counter < 0) return -1;
  value next = origin(hlo_result(loop->callees[HLO_WHILE_BODY], counter), NULL);
  if (next.op->opcode != HLO_OP_ADD) return -1;
  int side = hlo_state_index(operand(next, 1)) == counter;
  int64_t first = 0, limit = 0, stride = 0;
  bool counts = hlo_state_index(operand(next, side)) == counter &&
                hlo_small_integer(operand(next, !side), &stride) && stride == 1 &&
                hlo_small_integer(operand(test, 1), &limit) &&
                hlo_small_integer(origin(loop->operands[0]->operands[counter], NULL).op, &first);
  return !counts ? -1 : first < limit ? limit - first : 0;
}
