// Each collective, as transfers and the ops around them.
#include "base/text.h"
#include "client_lib/collectives/collectives.h"

// An all-reduce gathers whole arrays, in one transfer, while they come to no more than this. A
// larger one has each member combine a part, which moves fewer bytes in two transfers.
enum { LARGEST_GATHERED_BYTES = 1 << 16 };

typedef struct {
  int count;  // 0 if this replica is in no group
  int *at;
} group;

static _Noreturn void refuse(hlo_replica r, const hlo_op *op, const char *fault) {
  hlo_job_fail(r.d.job, HLO_UNSUPPORTED, "%s: %s, and the client is one of %d replica%s",
               hlo_op_table[op->opcode].name, fault, r.transport->replica_count,
               r.transport->replica_count == 1 ? "" : "s");
}

// Every replica checks all the groups, so that either all fail or none does. A pair's two places
// count apart.
static void check_groups(hlo_replica r, const hlo_op *op, hlo_ints groups) {
  int replicas = r.transport->replica_count, size = hlo_group_size(groups), named = 0;
  bool are_pairs = op->opcode == HLO_OP_COLLECTIVE_PERMUTE;
  bool *seen = HLO_NEW(r.d.job, bool, 2 * replicas);
  for (int i = 0; i < groups.count; i++) {
    int64_t replica = groups.at[i];
    if (replica == HLO_END_OF_GROUP) continue;
    if (replica >= replicas)
      refuse(r, op, hlo_format(r.d.job, "it needs replica %lld", (long long)replica));
    bool *is_seen = &seen[2 * replica + (are_pairs && i % (size + 1))];
    if (*is_seen) refuse(r, op, hlo_format(r.d.job, "it names replica %d twice", (int)replica));
    *is_seen = true;
    named++;
  }
  if (named && named < replicas && !are_pairs && op->opcode != HLO_OP_COLLECTIVE_BROADCAST)
    refuse(r, op, hlo_format(r.d.job, "its groups hold only %d", named));
  if (op->attribute_count > HLO_COLLECTIVE_DIMENSION &&
      !hlo_collective_fits(op, op->shape, size ? size : replicas))
    refuse(r, op, "its shapes are for another number of replicas");
}

static group own_group(hlo_replica r, hlo_ints groups) {
  int size = groups.count ? hlo_group_size(groups) : r.transport->replica_count, place = 0;
  while (place < groups.count && groups.at[place] != r.transport->replica) place++;
  if (groups.count && place == groups.count) return (group){0};
  group own = {size, HLO_NEW(r.d.job, int, size)};
  for (int i = 0; i < size; i++)
    own.at[i] = groups.count ? (int)groups.at[place - place % (size + 1) + i] : i;
  return own;
}

static hlo_op *transferred(hlo_replica r, hlo_transfer_kind kind, group g, hlo_op *x) {
  return hlo_call_transfer(r, (hlo_transfer){kind, g.count, g.at, 0}, x);
}

static hlo_op *zeros(hlo_replica r, const hlo_shape *shape) {
  return hlo_filled(r.d, shape->type, shape, 0);
}

static hlo_op *permuted(hlo_replica r, hlo_ints pairs, hlo_op *x) {
  int self = r.transport->replica, source = -1, target = -1;
  for (int i = 0; i < pairs.count; i += 3) {
    if (pairs.at[i] == self) target = (int)pairs.at[i + 1];
    if (pairs.at[i + 1] == self) source = (int)pairs.at[i];
  }
  if (source == self) return x;
  if (source < 0 && target < 0) return zeros(r, x->shape);
  hlo_op *received = transferred(r, HLO_TRANSFER_SHIFT, (group){2, (int[]){source, target}}, x);
  return source < 0 ? zeros(r, x->shape) : received;
}

// Combines a stack of arrays, neighbour with neighbour, into a vector.
static hlo_op *combined(hlo_replica r, const hlo_module *combiner, hlo_op *stack) {
  int64_t rows = stack->shape->dims[0], length = stack->shape->element_count / rows;
  stack = hlo_reshape(stack, HLO_INTS(rows, length));
  for (; rows > 1; rows -= rows / 2) {
    int64_t limits[] = {rows - rows % 2, length}, strides[] = {2, 1};
    hlo_op *left = hlo_slice(stack, HLO_INTS(0, 0), limits, strides);
    hlo_op *right = hlo_slice(stack, HLO_INTS(1, 0), limits, strides);
    hlo_op *pairs = hlo_map_elements(r.d.b, HLO_OPS(left, right), combiner);
    hlo_op *odd = rows % 2 ? hlo_slice_axis(r.d, stack, 0, rows - 1, rows) : NULL;
    stack = odd ? hlo_concatenate(r.d.b, HLO_OPS(pairs, odd), 0) : pairs;
  }
  return hlo_reshape(stack, HLO_INTS(length));
}

static hlo_op *all_reduced(hlo_replica r, group g, const hlo_module *combiner, hlo_op *x) {
  if (g.count == 2 || hlo_shape_bytes(x->shape) <= LARGEST_GATHERED_BYTES / g.count)
    return combined(r, combiner, transferred(r, HLO_TRANSFER_ALL_GATHER, g, x));
  int64_t length = x->shape->element_count, part = (length - 1) / g.count + 1;
  hlo_op *padded = hlo_pad_axis(r.d, hlo_reshape(x, HLO_INTS(length)), hlo_scalar_like(x, 0), 0, 0,
                                part * g.count - length);
  hlo_op *parts = transferred(r, HLO_TRANSFER_ALL_TO_ALL, g, hlo_stack_parts(padded, 0, g.count));
  hlo_op *all = transferred(r, HLO_TRANSFER_ALL_GATHER, g, combined(r, combiner, parts));
  return hlo_slice_axis(r.d, hlo_join_parts(all, 0), 0, 0, length);
}

static hlo_op *exchanged(hlo_replica r, const hlo_op *op, group g, hlo_op *x) {
  if (op->opcode == HLO_OP_COLLECTIVE_BROADCAST)
    return transferred(r, HLO_TRANSFER_BROADCAST, g, x);
  if (op->opcode == HLO_OP_ALL_REDUCE)
    return hlo_reshape_like(all_reduced(r, g, op->callees[0], x), x->shape);
  int64_t dimension = hlo_op_number(op, HLO_COLLECTIVE_DIMENSION);
  if (op->opcode == HLO_OP_ALL_GATHER)
    return hlo_join_parts(transferred(r, HLO_TRANSFER_ALL_GATHER, g, x), dimension);
  hlo_op *parts =
      transferred(r, HLO_TRANSFER_ALL_TO_ALL, g, hlo_stack_parts(x, dimension, g.count));
  if (op->opcode == HLO_OP_ALL_TO_ALL) return hlo_join_parts(parts, dimension);
  return hlo_reshape_like(combined(r, op->callees[0], parts), op->shape);
}

hlo_op *hlo_exchange(hlo_replica r, const hlo_op *op, hlo_op *x) {
  if (op->opcode == HLO_OP_REPLICA_ID)
    return hlo_built(r.d, hlo_scalar(r.d.b, HLO_U32, r.transport->replica));
  hlo_ints groups = op->attributes[HLO_COLLECTIVE_GROUPS];
  check_groups(r, op, groups);
  if (!x->shape->element_count) return hlo_built(r.d, zeros(r, op->shape));
  if (op->opcode == HLO_OP_COLLECTIVE_PERMUTE) return hlo_built(r.d, permuted(r, groups, x));
  group g = own_group(r, groups);
  return hlo_built(r.d, !g.count ? zeros(r, op->shape) : g.count == 1 ? x : exchanged(r, op, g, x));
}
