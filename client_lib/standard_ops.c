// The names of the element-wise ops that take no attributes, and how all standard ops enter a
// registry. A name that TensorFlow has means what it means there.
#include "client_lib/standard_ops.h"

#include "builder/state.h"
#include "hlofuse/library.h"

static hlo_op *reciprocal(hlo_op *x) { return hlo_div(hlo_scalar_like(x, 1), x); }
static hlo_op *square(hlo_op *x) { return hlo_mul(x, x); }

static hlo_op *round_any(hlo_op *x) {
  return hlo_type_in(hlo_op_type(x), HLO_INTEGERS) ? x : hlo_round(x);
}

// Unlike Python, TensorFlow takes the floor of the rounded quotient.
static hlo_op *floor_div(hlo_op *x, hlo_op *y) {
  return hlo_type_in(hlo_op_type(x), HLO_FLOATS) ? hlo_floor(hlo_div(x, y)) : hlo_floor_div(x, y);
}

static hlo_op *right_shift(hlo_op *x, hlo_op *amount) {
  return hlo_type_in(hlo_op_type(x), HLO_SIGNED) ? hlo_shift_right_arithmetic(x, amount)
                                                 : hlo_shift_right_logical(x, amount);
}

typedef struct {
  const char *name;
  unsigned types;  // of the first operand
  hlo_op *(*unary)(hlo_op *x);
  hlo_op *(*binary)(hlo_op *x, hlo_op *y);
} plain_op;

static const plain_op plain_ops[] = {
    {"Abs", HLO_NUMBERS, .unary = hlo_abs},
    {"Acos", HLO_FLOATS, .unary = hlo_acos},
    {"Acosh", HLO_FLOATS, .unary = hlo_acosh},
    {"Asin", HLO_FLOATS, .unary = hlo_asin},
    {"Asinh", HLO_FLOATS, .unary = hlo_asinh},
    {"Atan", HLO_FLOATS, .unary = hlo_atan},
    {"Atanh", HLO_FLOATS, .unary = hlo_atanh},
    {"Cbrt", HLO_FLOATS, .unary = hlo_cbrt},
    {"Ceil", HLO_FLOATS, .unary = hlo_ceil},
    {"Cos", HLO_FLOATS, .unary = hlo_cos},
    {"Cosh", HLO_FLOATS, .unary = hlo_cosh},
    {"Elu", HLO_FLOATS, .unary = hlo_elu},
    {"Erf", HLO_FLOATS, .unary = hlo_erf},
    {"Exp", HLO_FLOATS, .unary = hlo_exp},
    {"Expm1", HLO_FLOATS, .unary = hlo_expm1},
    {"Floor", HLO_FLOATS, .unary = hlo_floor},
    {"HardSwish", HLO_FLOATS, .unary = hlo_hard_swish},
    {"Inv", HLO_NUMBERS, .unary = reciprocal},
    {"Invert", HLO_INTEGERS, .unary = hlo_not},
    {"IsFinite", HLO_FLOATS, .unary = hlo_is_finite},
    {"IsInf", HLO_FLOATS, .unary = hlo_is_inf},
    {"IsNan", HLO_FLOATS, .unary = hlo_is_nan},
    {"Log", HLO_FLOATS, .unary = hlo_log},
    {"Log10", HLO_FLOATS, .unary = hlo_log10},
    {"Log1p", HLO_FLOATS, .unary = hlo_log1p},
    {"Log2", HLO_FLOATS, .unary = hlo_log2},
    {"LogicalNot", 1 << HLO_PRED, .unary = hlo_not},
    {"Neg", HLO_NUMBERS, .unary = hlo_neg},
    {"Reciprocal", HLO_NUMBERS, .unary = reciprocal},
    {"Relu", HLO_NUMBERS, .unary = hlo_relu},
    {"Relu1", HLO_NUMBERS, .unary = hlo_relu1},
    {"Relu6", HLO_NUMBERS, .unary = hlo_relu6},
    {"Rint", HLO_FLOATS, .unary = hlo_rint},
    {"Round", HLO_NUMBERS, .unary = round_any},
    {"Rsqrt", HLO_FLOATS, .unary = hlo_rsqrt},
    {"Selu", HLO_FLOATS, .unary = hlo_selu},
    {"Sigmoid", HLO_FLOATS, .unary = hlo_sigmoid},
    {"Sign", HLO_NUMBERS, .unary = hlo_sign},
    {"Silu", HLO_FLOATS, .unary = hlo_silu},
    {"Sin", HLO_FLOATS, .unary = hlo_sin},
    {"Sinh", HLO_FLOATS, .unary = hlo_sinh},
    {"Softplus", HLO_FLOATS, .unary = hlo_softplus},
    {"Sqrt", HLO_FLOATS, .unary = hlo_sqrt},
    {"Square", HLO_NUMBERS, .unary = square},
    {"Tan", HLO_FLOATS, .unary = hlo_tan},
    {"Tanh", HLO_FLOATS, .unary = hlo_tanh},

    {"AddV2", HLO_ARITHMETIC, .binary = hlo_add},
    {"Atan2", HLO_FLOATS, .binary = hlo_atan2},
    {"BitwiseAnd", HLO_INTEGERS, .binary = hlo_and},
    {"BitwiseOr", HLO_INTEGERS, .binary = hlo_or},
    {"BitwiseXor", HLO_INTEGERS, .binary = hlo_xor},
    {"CrossEntropy", HLO_FLOATS, .binary = hlo_cross_entropy},
    {"Equal", HLO_ANY_TYPE, .binary = hlo_eq},
    {"FloorDiv", HLO_NUMBERS, .binary = floor_div},
    {"FloorMod", HLO_NUMBERS, .binary = hlo_floor_mod},
    {"Greater", HLO_NUMBERS, .binary = hlo_gt},
    {"GreaterEqual", HLO_NUMBERS, .binary = hlo_ge},
    {"LeftShift", HLO_INTEGERS, .binary = hlo_shift_left},
    {"Less", HLO_NUMBERS, .binary = hlo_lt},
    {"LessEqual", HLO_NUMBERS, .binary = hlo_le},
    {"LogicalAnd", 1 << HLO_PRED, .binary = hlo_and},
    {"LogicalOr", 1 << HLO_PRED, .binary = hlo_or},
    {"Maximum", HLO_NUMBERS, .binary = hlo_max},
    {"Minimum", HLO_NUMBERS, .binary = hlo_min},
    {"Mod", HLO_NUMBERS, .binary = hlo_rem},
    {"NotEqual", HLO_ANY_TYPE, .binary = hlo_ne},
    {"Pow", HLO_ARITHMETIC, .binary = hlo_pow},
    {"RandomFoldIn", HLO_INTEGERS, .binary = hlo_random_fold_in},
    {"RealDiv", HLO_ARITHMETIC, .binary = hlo_div},
    {"RightShift", HLO_INTEGERS, .binary = right_shift},
    {"SaturatingAdd", HLO_INTEGERS, .binary = hlo_saturating_add},
    {"SaturatingSub", HLO_INTEGERS, .binary = hlo_saturating_sub},
    {"SquaredDifference", HLO_NUMBERS, .binary = hlo_squared_difference},
    {"TruncateMod", HLO_NUMBERS, .binary = hlo_rem},
};

static hlo_op *generate_plain(void *context, hlo_builder *b, int count, hlo_op *const *operands,
                              const hlo_attributes *attributes) {
  (void)count, (void)attributes;
  const plain_op *op = context;
  const hlo_shape *shape = hlo_op_shape(operands[0]);
  if (!hlo_type_in(shape->type, op->types))
    return hlo_builder_reject(b, HLO_INVALID_ARGUMENT, "does not take %s", HLO_SHAPE_TEXT(shape));
  return op->unary ? op->unary(operands[0]) : op->binary(operands[0], operands[1]);
}

static hlo_op *generate_named(void *context, hlo_builder *b, int count, hlo_op *const *operands,
                              const hlo_attributes *attributes) {
  const hlo_named_op *op = context;
  bool too_few = count < op->least_operands;
  if (too_few || count > op->most_operands)
    return hlo_builder_reject(b, HLO_INVALID_ARGUMENT, "takes at %s %d operands, not %d",
                              too_few ? "least" : "most",
                              too_few ? op->least_operands : op->most_operands, count);
  return op->build(&(hlo_named_call){b, count, operands, attributes});
}

static hlo_status add(hlo_registry *registry, const char *name, int operand_count,
                      hlo_generator generator, const void *op, const char *attributes,
                      hlo_error *error) {
  hlo_status status = hlo_registry_add(registry, name, operand_count, generator, (void *)op, error);
  return status ? status : hlo_registry_declare_attributes(registry, name, attributes, error);
}

hlo_status hlo_registry_add_standard_ops(hlo_registry *registry, hlo_error *error) {
  hlo_status status = HLO_OK;
  for (const plain_op *op = plain_ops; !status && op < plain_ops + HLO_COUNT(plain_ops); op++)
    status = add(registry, op->name, op->unary ? 1 : 2, generate_plain, op, "", error);
  for (const hlo_named_op *op = hlo_named_ops; !status && op->name; op++) {
    bool fixed = op->least_operands == op->most_operands;
    status = add(registry, op->name, fixed ? op->least_operands : HLO_ANY_OPERAND_COUNT,
                 generate_named, op, op->attributes, error);
  }
  return status;
}
