#include "formats/collectives.h"
#include "hlofuse/collectives.h"

static void check_grid(const hlo_lexer *place, hlo_grid grid) {
  if (grid.replicas > 1 && grid.partitions > 1)
    hlo_lexer_fail(place, place->token, HLO_UNSUPPORTED,
                   "several replicas of several partitions are not supported");
  if (grid.replicas > HLO_MAX_REPLICAS || grid.partitions > HLO_MAX_REPLICAS)
    hlo_lexer_fail(place, place->token, HLO_UNSUPPORTED, "there are too many devices");
}

hlo_op *hlo_grid_id(const hlo_lexer *place, hlo_builder *b, hlo_grid grid, bool of_partition) {
  check_grid(place, grid);
  return of_partition == (grid.partitions > 1) ? hlo_replica_id(b) : hlo_scalar(b, HLO_U32, 0);
}

hlo_opcode hlo_collective_opcode(hlo_token name) {
  for (hlo_opcode opcode = 0; opcode < HLO_OPCODE_COUNT; opcode++)
    if (hlo_op_table[opcode].traits & HLO_COLLECTIVE && hlo_op_table[opcode].operand_count &&
        hlo_token_names(name, hlo_op_table[opcode].name))
      return opcode;
  return HLO_OPCODE_COUNT;
}

static hlo_ints one_group(hlo_job *job, int count) {
  int64_t *all = HLO_NEW(job, int64_t, count + 1);
  for (int i = 0; i < count; i++) all[i] = i;
  all[count] = HLO_END_OF_GROUP;
  return (hlo_ints){count + 1, all};
}

// Without a channel, the groups name replicas. With one, they name partitions; but those of an op
// that combines or gathers name replicas with all their partitions, or else global ids.
bool hlo_place_collective(const hlo_lexer *place, hlo_grid grid, hlo_written_collective *written) {
  check_grid(place, grid);
  hlo_collective *c = &written->collective;
  bool spans_both = written->has_channel && (c->combiner || c->opcode == HLO_OP_ALL_GATHER);
  bool names_partitions = written->has_channel && !spans_both, by_partitions = grid.partitions > 1;
  int64_t processes = by_partitions ? grid.partitions : grid.replicas;
  if (!written->has_global_ids && names_partitions != by_partitions) {
    // A text with no header has as many partitions as it names.
    for (int i = 0; i < c->groups.count; i++) {
      if (c->groups.at[i] > 0 && !processes) return true;
      if (c->groups.at[i] > 0)
        hlo_lexer_fail(place, place->token, HLO_INVALID_ARGUMENT, "the module has only one %s",
                       by_partitions ? "replica" : "partition");
    }
    if (!spans_both) return false;
    c->groups.count = 0;
  }
  // Spelled out, the group is checked against the number of processes.
  if (!c->groups.count && processes > 1 && c->opcode != HLO_OP_COLLECTIVE_PERMUTE)
    c->groups = one_group(place->job, (int)processes);
  return true;
}

hlo_op *hlo_collective_alone(hlo_op *x, const hlo_collective *c) {
  if (c->opcode != HLO_OP_COLLECTIVE_PERMUTE || c->groups.count) return x;
  return hlo_broadcast(hlo_scalar_like(x, 0), x->shape->rank, x->shape->dims);
}

hlo_op *hlo_collective_giving(hlo_op *x, hlo_collective c, const hlo_shape *result) {
  bool has_lengths = c.dimension >= 0 && c.dimension < x->shape->rank && c.dimension < result->rank;
  int64_t given = has_lengths ? x->shape->dims[c.dimension] : 0;
  int64_t made = has_lengths ? result->dims[c.dimension] : 0;
  if (!c.size) c.size = !given || !made ? 1 : given < made ? made / given : given / made;
  return hlo_builder_collective(x, &c);
}
