// Finds how often a loop runs, from the graph as its user built it.
#include <math.h>

#include "client_lib/gradient/backward.h"
#include "fusion/passes.h"

const hlo_module *hlo_flat_module(hlo_job *job, const hlo_module *module) {
  return hlo_simplify(job, hlo_lower_types(job, hlo_expand(job, module, false)), false);
}

// The op that a value is another name for.
static const hlo_op *origin(const hlo_op *op) {
  while (op->operand_count) {
    const hlo_op *first = op->operands[0];
    if (op->opcode == HLO_OP_GET_TUPLE_ELEMENT && first->opcode == HLO_OP_TUPLE)
      op = first->operands[hlo_op_number(op, HLO_TUPLE_INDEX)];
    else if (op->opcode == HLO_OP_RESHAPE ||
             (op->opcode == HLO_OP_CONVERT && first->shape->type == op->shape->type))
      op = first;
    else
      break;
  }
  return op;
}

// The value of an integer constant that a double holds exactly, and otherwise NaN.
static double constant_value(const hlo_op *op) {
  op = origin(op);
  if (op->opcode != HLO_OP_CONSTANT || !hlo_type_in(op->shape->type, HLO_INTEGERS)) return NAN;
  double value = hlo_element_get(op->shape->type, op->literal, 0);
  return fabs(value) < 0x1p50 ? value : NAN;
}

static int leaf_number(const hlo_op *op) {
  op = origin(op);
  return op->opcode == HLO_OP_PARAMETER ? (int)hlo_op_number(op, HLO_PARAMETER_NUMBER) : -1;
}

typedef struct flat_loop {
  const hlo_module *body;
  hlo_op **initial;
} flat_loop;

// The value of an op of the body or the condition if it is the same on every trip, or NaN.
static double fixed_value(flat_loop loop, const hlo_op *op) {
  int leaf = leaf_number(op);
  if (leaf < 0) return constant_value(op);
  return leaf_number(hlo_result(loop.body, leaf)) == leaf ? constant_value(loop.initial[leaf])
                                                          : NAN;
}

// What each trip adds to a leaf of the state, or NaN.
static double stride_of(flat_loop loop, int leaf) {
  const hlo_op *next = origin(hlo_result(loop.body, leaf));
  if (next->opcode != HLO_OP_ADD && next->opcode != HLO_OP_SUB) return NAN;
  int side = next->opcode == HLO_OP_ADD && leaf_number(next->operands[1]) == leaf;
  if (leaf_number(next->operands[side]) != leaf) return NAN;
  return fixed_value(loop, next->operands[!side]) * (next->opcode == HLO_OP_SUB ? -1 : 1);
}

static bool holds(hlo_direction direction, double a, double b) {
  switch (direction) {
    case HLO_EQ: return a == b;
    case HLO_NE: return a != b;
    case HLO_LT: return a < b;
    case HLO_LE: return a <= b;
    case HLO_GT: return a > b;
    default: return a >= b;
  }
}

// The trips if that side of the test counts in equal steps, without wrapping, or else -1.
static int64_t trips_by(flat_loop loop, const hlo_op *test, int side) {
  int leaf = leaf_number(test->operands[side]);
  if (leaf < 0) return -1;
  double first = constant_value(loop.initial[leaf]), stride = stride_of(loop, leaf);
  double limit = fixed_value(loop, test->operands[!side]);
  if (isnan(first + stride + limit) || stride == 0) return -1;
  hlo_direction direction = (hlo_direction)hlo_op_number(test, HLO_COMPARE_DIRECTION);
  // The test can first fail only at the start, or as the counter meets or passes the limit.
  double meets = fmax(0, floor((limit - first) / stride)), candidates[] = {0, meets, meets + 1};
  for (int i = 0; i < HLO_COUNT(candidates); i++) {
    double last = first + candidates[i] * stride;
    if (side ? holds(direction, limit, last) : holds(direction, last, limit)) continue;
    hlo_type type = test->operands[side]->shape->type;
    uint64_t stored = 0;
    hlo_element_set(type, &stored, 0, last);
    return hlo_element_get(type, &stored, 0) == last ? (int64_t)candidates[i] : -1;
  }
  return -1;
}

int64_t hlo_known_trips(hlo_draft d, const hlo_op *loop) {
  const hlo_op *test = origin(hlo_flat_module(d.job, loop->callees[HLO_WHILE_CONDITION])->root);
  if (test->opcode != HLO_OP_COMPARE) return -1;
  flat_loop flat = {hlo_flat_module(d.job, loop->callees[HLO_WHILE_BODY]),
                    hlo_split_leaves(d, loop->operands[0])};
  int64_t trips = trips_by(flat, test, 0);
  return trips >= 0 ? trips : trips_by(flat, test, 1);
}
