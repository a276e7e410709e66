// StableHLO's operations that combine or order elements.
#include "formats/stablehlo.h"

typedef hlo_mlir_operation operation;

// The short form "applies stablehlo.add" stands for a region of that one op.
static const hlo_module *applied_combiner(const operation *op, const hlo_lexer *name) {
  hlo_mlir_check_count(&op->place, "result", op->results.count, 1);
  hlo_mlir_scope scope = hlo_mlir_enter(op->scope, name, "region");
  operation applied = {.scope = &scope, .place = *name, .name = name->token};
  for (int i = 0; i < 2; i++)
    HLO_PUSH(scope.job, applied.operands,
             hlo_parameter(scope.builder, i, op->results.at[0]->type, 0, NULL, NULL));
  hlo_mlir_check_builder(&scope, name);
  HLO_PUSH(scope.job, applied.results, applied.operands.at[0]->shape);
  return hlo_mlir_finish(&scope, name,
                         hlo_stablehlo_build(hlo_stablehlo_require_rule(name), &applied));
}

static hlo_op *build_reduce(const operation *op) {
  int count = hlo_mlir_input_count(op, 0);
  const hlo_lexer *applies = hlo_mlir_optional(op, "applies", NULL);
  hlo_mlir_check_count(&op->place, "region", op->regions.count, !applies);
  hlo_ints dimensions = hlo_mlir_list(op, "dimensions", NULL);
  return hlo_reduce(op->scope->builder, count, op->operands.at, op->operands.at + count,
                    applies ? applied_combiner(op, applies) : hlo_mlir_combiner(op, 0),
                    dimensions.count, dimensions.at);
}

static hlo_window read_window(const operation *op) {
  int rank = op->operands.at[0]->shape->rank;
  hlo_window window = {.rank = rank,
                       .sizes = hlo_mlir_entries(op, "window_dimensions", NULL, rank),
                       .strides = hlo_mlir_entries(op, "window_strides", NULL, rank),
                       .base_dilations = hlo_mlir_entries(op, "base_dilations", NULL, rank),
                       .window_dilations = hlo_mlir_entries(op, "window_dilations", NULL, rank)};
  hlo_mlir_read_padding(op, &window);
  return window;
}

static hlo_op *build_reduce_window(const operation *op) {
  int count = hlo_mlir_input_count(op, 0);
  hlo_window window = read_window(op);
  return hlo_reduce_window(op->scope->builder, count, op->operands.at, op->operands.at + count,
                           hlo_mlir_combiner(op, 0), &window);
}

static hlo_op *build_select_and_scatter(const operation *op) {
  hlo_window window = read_window(op);
  hlo_op **x = op->operands.at;
  const hlo_module *select = hlo_mlir_combiner(op, 0);
  return hlo_select_and_scatter(x[0], x[1], x[2], select, hlo_mlir_combiner(op, 1), &window);
}

static hlo_op *build_map(const operation *op) {
  return hlo_map_elements(op->scope->builder, op->operands.count, op->operands.at,
                          hlo_mlir_combiner(op, 0));
}

static hlo_op *build_sort(const operation *op) {
  int64_t dimension = hlo_mlir_integer_or(op, "dimension", -1);
  if (dimension != (int)dimension)
    hlo_lexer_expected(hlo_mlir_optional(op, "dimension", NULL), "a dimension");
  return hlo_sort(op->scope->builder, op->operands.count, op->operands.at, hlo_mlir_combiner(op, 0),
                  (int)dimension, hlo_mlir_flag_or(op, "is_stable", false));
}

// Bytecode stores the attributes of a bare chlo.top_k in no stable way, but its type tells k too.
static hlo_op *build_top_k(const operation *op) {
  const hlo_shape *values = op->results.at[0];
  bool type_tells = values->rank && !hlo_mlir_optional(op, "k", NULL);
  return hlo_topk(op->operands.at[0],
                  type_tells ? values->dims[values->rank - 1] : hlo_mlir_index(op, "k", NULL),
                  hlo_mlir_flag_or(op, "largest", true));
}

static double epsilon(const operation *op) {
  return (float)hlo_mlir_real(hlo_mlir_attribute_of(op, "epsilon", NULL));
}

static int feature(const operation *op) { return hlo_mlir_index(op, "feature_index", NULL); }

static hlo_op *build_norm_inference(const operation *op) {
  hlo_op **x = op->operands.at;
  return hlo_batch_norm_inference(x[0], x[1], x[2], x[3], x[4], epsilon(op), feature(op));
}

static hlo_op *build_norm_training(const operation *op) {
  hlo_op **x = op->operands.at;
  return hlo_batch_norm_training(x[0], x[1], x[2], epsilon(op), feature(op));
}

static hlo_op *build_norm_grad(const operation *op) {
  hlo_op **x = op->operands.at;
  return hlo_batch_norm_grad(x[0], x[1], x[2], x[3], x[4], epsilon(op), feature(op));
}

// clang-format off
const hlo_stablehlo_rule hlo_stablehlo_reduction_rules[] = {
    // name, meaning, operands, results, regions
    {"batch_norm_grad",      build_norm_grad,           5,  3,  0},
    {"batch_norm_inference", build_norm_inference,      5,  1,  0},
    {"batch_norm_training",  build_norm_training,       3,  3,  0},
    {"map",                  build_map,                -1,  1,  1},
    {"reduce",               build_reduce,             -1, -1, -1},
    {"reduce_window",        build_reduce_window,      -1, -1,  1},
    {"select_and_scatter",   build_select_and_scatter,  3,  1,  2},
    {"sort",                 build_sort,               -1, -1,  1},
    {"top_k",                build_top_k,               1,  2,  0},
    {"topk",                 build_top_k,               1,  2,  0},
    {0},
};
// clang-format on
