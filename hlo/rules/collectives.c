// Shape rules for collectives. Their groups are checked against the replicas when those are known.
#include "hlo/collective.h"
#include "hlo/rules/rules.h"

const hlo_shape *hlo_infer_replica_id(hlo_inference *in, const hlo_op *op) {
  (void)op;
  return hlo_array_of(in, HLO_U32, &(hlo_lengths){0});
}

static bool check_groups(hlo_inference *in, const hlo_op *op) {
  hlo_ints groups = op->attributes[HLO_COLLECTIVE_GROUPS];
  int size = hlo_group_size(groups);
  bool are_pairs = op->opcode == HLO_OP_COLLECTIVE_PERMUTE;
  bool is_even = !groups.count || (size && groups.count % (size + 1) == 0);
  for (int i = 0; is_even && i < groups.count; i++)
    is_even = i % (size + 1) == size ? groups.at[i] == HLO_END_OF_GROUP : groups.at[i] >= 0;
  if (!is_even || (are_pairs && groups.count && size != 2))
    return hlo_reject(in, "needs %s, and no negative replica",
                      are_pairs ? "pairs" : "groups of one size");
  return true;
}

// The parts that the op cuts the longer of its operand and its result into.
static bool check_parts(hlo_inference *in, const hlo_op *op, const hlo_shape *result) {
  const hlo_shape *x = operand(op, 0);
  if (!hlo_check_number(in, op, HLO_COLLECTIVE_DIMENSION, "dimension", x->rank, x)) return false;
  int64_t d = hlo_op_number(op, HLO_COLLECTIVE_DIMENSION);
  bool fits = result->type == x->type && result->rank == x->rank;
  for (int i = 0; fits && i < x->rank; i++) fits = i == d || result->dims[i] == x->dims[i];
  int size = hlo_group_size(op->attributes[HLO_COLLECTIVE_GROUPS]);
  if (!fits || (size && !hlo_collective_fits(op, result, size)))
    return hlo_reject(in, "%s cannot become %s along dimension %" PRId64 " in these groups",
                      HLO_SHAPE_TEXT(x), HLO_SHAPE_TEXT(result), d);
  return true;
}

const hlo_shape *hlo_infer_collective(hlo_inference *in, const hlo_op *op) {
  bool resizes = op->opcode == HLO_OP_ALL_GATHER || op->opcode == HLO_OP_REDUCE_SCATTER;
  const hlo_shape *result = resizes ? hlo_given_array(in, op) : operand(op, 0);
  bool is_valid = result && check_groups(in, op) &&
                  (!op->callee_count || hlo_check_combiner(in, op, 1)) &&
                  (op->attribute_count <= HLO_COLLECTIVE_DIMENSION || check_parts(in, op, result));
  return is_valid ? result : NULL;
}
