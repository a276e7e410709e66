// Builder functions for collectives.
#include "builder/collectives.h"

#include "builder/state.h"
#include "hlo/attributes.h"
#include "hlofuse/collectives.h"

static hlo_op *refuse(hlo_op *x, hlo_opcode opcode, const char *fault) {
  return hlo_builder_reject(hlo_op_builder(x), HLO_INVALID_ARGUMENT, "%s: %s",
                            hlo_op_table[opcode].name, fault);
}

hlo_op *hlo_stack_parts(hlo_op *x, int64_t dimension, int64_t count) {
  if (!x) return NULL;
  int64_t dims[HLO_MAX_RANK + 1], order[HLO_MAX_RANK + 1] = {dimension};
  for (int d = 0; d < x->shape->rank; d++) {
    order[d + 1] = d + (d >= dimension);
    dims[order[d + 1]] = x->shape->dims[d] / (d == dimension ? count : 1);
  }
  dims[dimension] = count;
  return hlo_transpose(hlo_reshape(x, x->shape->rank + 1, dims), x->shape->rank + 1, order);
}

hlo_op *hlo_join_parts(hlo_op *parts, int64_t dimension) {
  if (!parts) return NULL;
  int rank = parts->shape->rank - 1;
  int64_t dims[HLO_MAX_RANK], order[HLO_MAX_RANK] = {0};
  for (int d = 0; d < rank; d++) {
    order[d + (d >= dimension)] = d + 1;
    if (__builtin_mul_overflow(parts->shape->dims[d + 1],
                               d == dimension ? parts->shape->dims[0] : 1, &dims[d]))
      return refuse(parts, HLO_OP_ALL_TO_ALL, "the result is too large");
  }
  return hlo_reshape(hlo_transpose(parts, rank + 1, order), rank, dims);
}

static bool has_dimension(const hlo_op *x, int64_t d) { return d >= 0 && d < x->shape->rank; }

// The result of an op with a dimension, or NULL.
static const hlo_shape *result_of(hlo_op *x, const hlo_collective *c) {
  bool gathers = c->opcode == HLO_OP_ALL_GATHER, is_all_to_all = c->opcode == HLO_OP_ALL_TO_ALL;
  int64_t dims[HLO_MAX_RANK], d = c->dimension;
  for (int i = 0; i < x->shape->rank; i++) dims[i] = x->shape->dims[i];
  const char *fault = NULL;
  if (!has_dimension(x, d) || (is_all_to_all && !has_dimension(x, c->concat_dimension)))
    fault = "the operand has no such dimension";
  else if (c->size < 1)
    fault = "needs the size of a group";
  else if (gathers && __builtin_mul_overflow(dims[d], c->size, &dims[d]))
    fault = "the result is too large";
  else if (!gathers && dims[d] % c->size)
    fault = "the size of a group must divide the dimension";
  else if (c->opcode == HLO_OP_REDUCE_SCATTER)
    dims[d] /= c->size;
  if (!fault)
    return hlo_builder_result(x->builder, c->opcode, x->shape->type, x->shape->rank, dims);
  refuse(x, c->opcode, fault);
  return NULL;
}

hlo_op *hlo_builder_collective(hlo_op *x, const hlo_collective *c) {
  hlo_builder *b = hlo_op_builder(x);
  const hlo_signature *signature = &hlo_signatures[c->opcode];
  hlo_op op = {.opcode = c->opcode,
               .attribute_count = signature->attribute_count,
               .attributes = (hlo_ints[]){c->groups, {1, &c->dimension}},
               .callee_count = signature->callee_count,
               .callees = &c->combiner};
  hlo_builder_append_promoted(b, &op, 1, &x, c->combiner);
  if (hlo_builder_status(b, NULL) != HLO_OK) return NULL;
  op.shape =
      op.attribute_count > HLO_COLLECTIVE_DIMENSION ? result_of(op.operands[0], c) : x->shape;
  if (!op.shape) return NULL;
  if (c->opcode != HLO_OP_ALL_TO_ALL || c->dimension == c->concat_dimension)
    return hlo_builder_add(b, &op);
  // As in XLA, the op itself cuts and joins along one dimension.
  hlo_collective stacked = {c->opcode, c->groups, .size = c->size};
  hlo_op *parts = hlo_builder_collective(hlo_stack_parts(x, c->dimension, c->size), &stacked);
  return hlo_join_parts(parts, c->concat_dimension);
}

static hlo_op *in_groups(hlo_op *x, hlo_collective c, const hlo_groups *groups) {
  hlo_groups given = groups ? *groups : (hlo_groups){0};
  if (given.count < 0 || (given.count && (given.size < 1 || !given.replicas)) ||
      (int64_t)given.count * given.size > 2 * (int64_t)HLO_MAX_REPLICAS)
    return refuse(x, c.opcode, "no list of replicas");
  c.size = given.size;
  if (!given.count) return hlo_builder_collective(x, &c);
  int64_t *list =
      hlo_builder_allocate(hlo_op_builder(x), (size_t)given.count * (c.size + 1), sizeof *list);
  if (!list) return NULL;
  for (int i = 0; i < given.count * given.size; i++) {
    if (given.replicas[i] < 0) return refuse(x, c.opcode, "a replica is negative");
    list[c.groups.count++] = given.replicas[i];
    if ((i + 1) % given.size == 0) list[c.groups.count++] = HLO_END_OF_GROUP;
  }
  c.groups.at = list;
  return hlo_builder_collective(x, &c);
}

// The same for an op with a combiner, which adds unless another is given.
static hlo_op *combining(hlo_op *x, hlo_collective c, const hlo_groups *groups) {
  if (c.combiner) return in_groups(x, c, groups);
  if (!hlo_type_in(hlo_op_type(x), HLO_ANY_TYPE)) return refuse(x, c.opcode, "takes an array");
  hlo_module *sum = hlo_builder_combiner(x, hlo_add);
  c.combiner = sum;
  hlo_op *total = in_groups(x, c, groups);
  hlo_module_destroy(sum);
  return total;
}

hlo_op *hlo_all_reduce(hlo_op *x, const hlo_module *combiner, const hlo_groups *groups) {
  return combining(x, (hlo_collective){HLO_OP_ALL_REDUCE, .combiner = combiner}, groups);
}

hlo_op *hlo_all_gather(hlo_op *x, int dimension, const hlo_groups *groups) {
  return in_groups(x, (hlo_collective){HLO_OP_ALL_GATHER, .dimension = dimension}, groups);
}

hlo_op *hlo_reduce_scatter(hlo_op *x, const hlo_module *combiner, int dimension,
                           const hlo_groups *groups) {
  hlo_collective c = {HLO_OP_REDUCE_SCATTER, .dimension = dimension, .combiner = combiner};
  return combining(x, c, groups);
}

hlo_op *hlo_all_to_all(hlo_op *x, int split_dimension, int concat_dimension,
                       const hlo_groups *groups) {
  hlo_collective c = {HLO_OP_ALL_TO_ALL, .dimension = split_dimension,
                      .concat_dimension = concat_dimension};
  return in_groups(x, c, groups);
}

hlo_op *hlo_collective_broadcast(hlo_op *x, const hlo_groups *groups) {
  return in_groups(x, (hlo_collective){.opcode = HLO_OP_COLLECTIVE_BROADCAST}, groups);
}

hlo_op *hlo_collective_permute(hlo_op *x, int pair_count, const int64_t *pairs) {
  return in_groups(x, (hlo_collective){.opcode = HLO_OP_COLLECTIVE_PERMUTE},
                   &(hlo_groups){pair_count, 2, pairs});
}

hlo_op *hlo_replica_id(hlo_builder *b) {
  return hlo_builder_add(b, &(hlo_op){.opcode = HLO_OP_REPLICA_ID});
}

hlo_op *hlo_partition_id(hlo_builder *b) { return hlo_scalar(b, HLO_U32, 0); }
