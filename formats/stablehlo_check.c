// The check dialect of StableHLO's self-checking tests, and constants, which those tests hide.
#include <stdlib.h>

#include "base/text.h"
#include "formats/stablehlo.h"

typedef hlo_mlir_operation operation;

static const void *repeat(hlo_job *job, const void *element, const hlo_shape *shape) {
  size_t size = (size_t)hlo_type_size(shape->type);
  char *all = HLO_NEW(job, char, hlo_shape_bytes(shape));
  for (int64_t i = 0; i < shape->element_count; i++) memcpy(all + i * size, element, size);
  return all;
}

hlo_op *hlo_mlir_constant(const hlo_mlir_scope *scope, hlo_lexer value, const hlo_shape *shape) {
  hlo_builder *b = scope->builder;
  bool splat;
  const void *elements = hlo_mlir_read_elements(&value, shape, &splat);
  if (hlo_mlir_is_test_entry(scope)) {
    hlo_mlir_values *inputs = &scope->test->inputs;
    if (splat) elements = repeat(scope->job, elements, shape);
    HLO_PUSH(scope->job, *inputs, hlo_constant(b, shape->type, shape->rank, shape->dims, elements));
    return hlo_parameter_of_shape(b, inputs->count - 1, shape, NULL);
  }
  hlo_op *given = hlo_constant(b, shape->type, splat ? 0 : shape->rank, shape->dims, elements);
  if (!shape->rank) return given;
  if (splat) given = hlo_broadcast(given, shape->rank, shape->dims);
  // A test's regions cannot reach its parameters.
  return scope->test ? hlo_opt_barrier(given) : given;
}

const hlo_op *hlo_mlir_known_value(const hlo_mlir_scope *scope, const hlo_op *value) {
  if (value->opcode == HLO_OP_PARAMETER && hlo_mlir_is_test_entry(scope))
    return scope->test->inputs.at[hlo_op_number(value, HLO_PARAMETER_NUMBER)];
  return value->opcode == HLO_OP_CONSTANT ? value : NULL;
}

// As a custom call, a check has looser defaults.
static bool is_custom_call(const operation *op) {
  return hlo_token_is(hlo_stablehlo_short_name(hlo_token_bare(op->place.token)), "custom_call");
}

static hlo_op *add_check(const operation *op, hlo_mlir_check check) {
  const hlo_mlir_scope *scope = op->scope;
  if (!hlo_mlir_is_test_entry(scope))
    hlo_lexer_fail(&op->place, op->place.token, HLO_UNSUPPORTED, "'%.*s' is not supported %s",
                   HLO_TOKEN_TEXT(op->name),
                   scope->test ? "inside a region" : "in a program; `hlofuse check` runs tests");
  check.actual = op->operands.at[0];
  const hlo_shape *shape = check.actual->shape;
  check.expected = op->operands.count == 2
                       ? op->operands.at[1]
                       : hlo_mlir_constant(scope, hlo_mlir_attribute_of(op, "value", "0"), shape);
  hlo_mlir_check_builder(scope, &op->place);
  if (!hlo_type_in(shape->type, HLO_ANY_TYPE) || !hlo_shape_equal(shape, check.expected->shape))
    hlo_lexer_fail(&op->place, op->place.token, HLO_INVALID_ARGUMENT, "cannot compare %s with %s",
                   HLO_SHAPE_TEXT(shape), HLO_SHAPE_TEXT(check.expected->shape));
  check.description = hlo_format(scope->job, "%.*s (check %d)", HLO_TOKEN_TEXT(op->name),
                                 scope->test->checks.count + 1);
  HLO_PUSH(scope->job, scope->test->checks, check);
  return check.actual;
}

static hlo_op *build_equal(const operation *op) {
  return add_check(op, (hlo_mlir_check){.by_ulps = true});
}

static hlo_op *build_almost_equal(const operation *op) {
  const hlo_lexer *given = hlo_mlir_optional(op, "tolerance", NULL);
  double tolerance = given ? hlo_mlir_real(*given) : is_custom_call(op) ? 1e-3 : 1e-4;
  return add_check(op, (hlo_mlir_check){.tolerance = tolerance});
}

static uint64_t ulps_or(const operation *op, const char *name, uint64_t otherwise) {
  const hlo_lexer *given = hlo_mlir_optional(op, name, NULL);
  if (!given) return otherwise;
  if (!hlo_lexer_at_any(given, "0123456789")) hlo_lexer_expected(given, "a number of ulps");
  return strtoull(given->token.at, NULL, 10);
}

static hlo_op *build_close(const operation *op) {
  return add_check(op, (hlo_mlir_check){.by_ulps = true,
                                        .least_ulps = ulps_or(op, "min_ulp_difference", 0),
                                        .most_ulps = ulps_or(op, "max_ulp_difference",
                                                             is_custom_call(op) ? 3 : 1)});
}

// clang-format off
const hlo_stablehlo_rule hlo_stablehlo_check_rules[] = {
    // name, meaning, operands, results, regions
    {"check.expect_almost_eq",       build_almost_equal,  2,  0,  0},
    {"check.expect_almost_eq_const", build_almost_equal,  1,  0,  0},
    {"check.expect_close",           build_close,         2,  0,  0},
    {"check.expect_eq",              build_equal,         2,  0,  0},
    {"check.expect_eq_const",        build_equal,         1,  0,  0},
    {0},
};
// clang-format on
