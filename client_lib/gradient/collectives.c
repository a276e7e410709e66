// Gradients of collectives. Each replica gets the gradient of the sum of all the replicas' results,
// so a linear collective gives way to its transpose.
#include "builder/collectives.h"
#include "client_lib/gradient/backward.h"
#include "hlofuse/collectives.h"

static hlo_ints reversed_pairs(hlo_job *job, hlo_ints pairs) {
  int64_t *reversed = HLO_NEW(job, int64_t, pairs.count);
  for (int i = 0; i < pairs.count; i++) reversed[i] = pairs.at[i % 3 == 2 ? i : i + 1 - i % 3 * 2];
  return (hlo_ints){pairs.count, reversed};
}

static hlo_op *is_first_of_group(hlo_draft d, hlo_ints groups) {
  hlo_op *self = hlo_replica_id(d.b);
  hlo_op *is = hlo_eq(self, hlo_scalar_like(self, groups.count ? (double)groups.at[0] : 0));
  for (int step = hlo_group_size(groups) + 1, i = step; i < groups.count; i += step)
    is = hlo_or(is, hlo_eq(self, hlo_scalar_like(self, (double)groups.at[i])));
  return is;
}

// The members that hold a maximum or a minimum share its gradient.
static hlo_op *through_extreme(const hlo_turn *t, const hlo_collective *sum) {
  hlo_op *holds = hlo_eq(t->op->operands[0], t->op);
  hlo_op *holders = hlo_builder_collective(hlo_convert(holds, t->op->shape->type), sum);
  return hlo_masked(holds, hlo_div(hlo_builder_collective(t->g, sum), holders));
}

static hlo_op *gradient_of(const hlo_turn *t) {
  const hlo_op *op = t->op;
  hlo_job *job = t->to.d.job;
  hlo_collective c = {HLO_OP_ALL_REDUCE, op->attributes[HLO_COLLECTIVE_GROUPS], .size = 1,
                      .combiner = hlo_plain_combiner(job, HLO_OP_ADD, op->shape->type)};
  hlo_opcode combining = op->callee_count ? hlo_combining_opcode(op->callees[0]) : HLO_OP_ADD;
  if (op->opcode == HLO_OP_ALL_REDUCE && (combining == HLO_OP_MAX || combining == HLO_OP_MIN))
    return through_extreme(t, &c);
  if (combining != HLO_OP_ADD) hlo_refuse(t, " with this combiner");
  if (op->opcode == HLO_OP_COLLECTIVE_BROADCAST)
    return hlo_masked(is_first_of_group(t->to.d, c.groups), hlo_builder_collective(t->g, &c));
  c.opcode = op->opcode;
  if (op->opcode == HLO_OP_COLLECTIVE_PERMUTE) c.groups = reversed_pairs(job, c.groups);
  if (op->attribute_count > HLO_COLLECTIVE_DIMENSION) {
    c.dimension = c.concat_dimension = hlo_op_number(op, HLO_COLLECTIVE_DIMENSION);
    int64_t given = op->operands[0]->shape->dims[c.dimension], made = op->shape->dims[c.dimension];
    c.size = op->opcode == HLO_OP_ALL_GATHER && given ? made / given : given / made;
    if (op->opcode == HLO_OP_ALL_GATHER) c.opcode = HLO_OP_REDUCE_SCATTER;
    if (op->opcode == HLO_OP_REDUCE_SCATTER) c.opcode = HLO_OP_ALL_GATHER;
  }
  return hlo_builder_collective(t->g, &c);
}

void hlo_backward_collective(const hlo_turn *t) {
  hlo_give(t, 0, hlo_built(t->to.d, gradient_of(t)));
}
