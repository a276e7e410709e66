// StableHLO's collectives.
#include "formats/stablehlo.h"

typedef hlo_mlir_operation operation;

// The length of a row of "[[0, 1]]", or of "dense<...> : tensor<1x2xi64>".
static int64_t row_length(hlo_lexer in) {
  if (hlo_lexer_accept(&in, "[")) return hlo_mlir_read_integers(&in).count;
  hlo_lexer_take(&in);
  hlo_lexer_skip(&in);
  hlo_lexer_expect(&in, ":");
  const hlo_shape *shape = hlo_mlir_read_type(&in);
  return shape->rank ? shape->dims[shape->rank - 1] : 1;
}

static hlo_ints read_groups(const operation *op, const char *name) {
  hlo_lexer in = hlo_mlir_attribute_of(op, name, NULL);
  hlo_grid grid = op->scope->grid;
  if (hlo_lexer_at_any(&in, "#")) {
    if (grid.replicas <= 1 && grid.partitions <= 1) return (hlo_ints){0};
    hlo_lexer_fail(&in, in.token, HLO_UNSUPPORTED, "groups given by a mesh are not supported");
  }
  hlo_ints rows = hlo_mlir_list(op, name, NULL);
  int64_t length = rows.count ? row_length(in) : 0;
  HLO_LIST(int64_t) groups = {0};
  for (int i = 0; i < rows.count; i++) {
    if (rows.at[i] != -1) HLO_PUSH(in.job, groups, rows.at[i]);  // which pads a row
    if (length && (i + 1) % length == 0) HLO_PUSH(in.job, groups, HLO_END_OF_GROUP);
  }
  return (hlo_ints){groups.count, groups.at};
}

// Bytecode has only the number.
static bool has_channel(const operation *op) {
  if (!hlo_mlir_optional(op, "channel_handle", NULL))
    return hlo_mlir_integer_or(op, "channel_id", 0) > 0;
  operation fields = hlo_mlir_fields(op, "channel_handle", NULL);
  return hlo_mlir_integer_or(&fields, "handle", 0) > 0;
}

static hlo_collective read_collective(const operation *op) {
  hlo_collective c = {.opcode = hlo_collective_opcode(hlo_stablehlo_short_name(op->name))};
  bool permutes = c.opcode == HLO_OP_COLLECTIVE_PERMUTE;
  c.groups = read_groups(op, permutes ? "source_target_pairs" : "replica_groups");
  if (op->regions.count) c.combiner = hlo_mlir_combiner(op, 0);
  if (c.opcode == HLO_OP_ALL_GATHER) c.dimension = hlo_mlir_index(op, "all_gather_dim", NULL);
  if (c.opcode == HLO_OP_REDUCE_SCATTER)
    c.dimension = hlo_mlir_index(op, "scatter_dimension", NULL);
  if (c.opcode == HLO_OP_ALL_TO_ALL) {
    c.dimension = hlo_mlir_index(op, "split_dimension", NULL);
    c.concat_dimension = hlo_mlir_index(op, "concat_dimension", NULL);
    c.size = hlo_mlir_index(op, "split_count", NULL);
  }
  if (hlo_mlir_flag_or(op, "has_dynamic_root", false))
    hlo_lexer_fail(&op->place, op->place.token, HLO_UNSUPPORTED, "a dynamic root is not supported");
  return c;
}

static hlo_op *build_collective(const operation *op) {
  hlo_mlir_check_count(&op->place, "result", op->results.count, op->operands.count);
  hlo_written_collective written = {read_collective(op), has_channel(op),
                                    hlo_mlir_flag_or(op, "use_global_device_ids", false)};
  bool meets = hlo_place_collective(&op->place, op->scope->grid, &written);
  hlo_op **x = op->operands.at;
  for (int i = 0; i < op->operands.count; i++) {
    const hlo_shape *result = op->results.at[i];
    if (written.collective.combiner && x[i]->shape->type != result->type)
      x[i] = hlo_convert(x[i], result->type);
    hlo_mlir_check_builder(op->scope, &op->place);
    x[i] = meets ? hlo_collective_giving(x[i], written.collective, result)
                 : hlo_collective_alone(x[i], &written.collective);
  }
  return hlo_mlir_pack(op->scope, op->operands);
}

// An all-reduce's sum.
static hlo_op *build_sum(const operation *op) {
  hlo_ints groups = read_groups(op, "replica_groups");
  hlo_mlir_scope scope = hlo_mlir_enter(op->scope, &op->place, "region");
  hlo_type type = op->results.at[0]->type;
  hlo_op *lhs = hlo_parameter(scope.builder, 0, type, 0, NULL, NULL);
  hlo_op *sum = hlo_add(lhs, hlo_parameter(scope.builder, 1, type, 0, NULL, NULL));
  hlo_written_collective written = {.collective = {HLO_OP_ALL_REDUCE, .groups = groups}};
  written.collective.combiner = hlo_mlir_finish(&scope, &op->place, sum);
  hlo_op *x = op->operands.at[0];
  bool meets = hlo_place_collective(&op->place, op->scope->grid, &written);
  return meets ? hlo_builder_collective(x, &written.collective) : x;
}

static hlo_op *build_replica_id(const operation *op) {
  return hlo_grid_id(&op->place, op->scope->builder, op->scope->grid, false);
}

static hlo_op *build_partition_id(const operation *op) {
  return hlo_grid_id(&op->place, op->scope->builder, op->scope->grid, true);
}

// clang-format off
const hlo_stablehlo_rule hlo_stablehlo_collective_rules[] = {
    // name, meaning, operands, results, regions
    {"all_gather",           build_collective,   -1, -1,  0},
    {"all_reduce",           build_collective,   -1, -1,  1},
    {"all_to_all",           build_collective,   -1, -1,  0},
    {"collective_broadcast", build_collective,   -1, -1,  0},
    {"collective_permute",   build_collective,    1,  1,  0},
    {"cross-replica-sum",    build_sum,           1,  1,  0},
    {"partition_id",         build_partition_id,  0,  1,  0},
    {"reduce_scatter",       build_collective,    1,  1,  1},
    {"replica_id",           build_replica_id,    0,  1,  0},
    {0},
};
// clang-format on
