// The ops of TensorFlow's _UnaryOpsComposition, and five more.
#include "client_lib/standard_ops.h"

#include "builder/state.h"

static hlo_op *reciprocal(hlo_op *x) { return hlo_div(hlo_scalar_like(x, 1), x); }
static hlo_op *square(hlo_op *x) { return hlo_mul(x, x); }
static hlo_op *relu(hlo_op *x) { return hlo_max(x, hlo_scalar_like(x, 0)); }

static hlo_op *round_any(hlo_op *x) {
  return hlo_type_in(hlo_op_type(x), HLO_INTEGERS) ? x : hlo_round(x);
}

// Below, ops are made one to a statement, since C leaves the order of arguments open and a graph
// should not depend on the compiler.

static hlo_op *relu6(hlo_op *x) {
  hlo_op *rectified = relu(x);
  return hlo_min(rectified, hlo_scalar_like(x, 6));
}

static hlo_op *elu(hlo_op *x) {
  hlo_op *negative = hlo_lt(x, hlo_scalar_like(x, 0));
  return hlo_select(negative, hlo_expm1(x), x);
}

static hlo_op *times(hlo_op *x, double factor) { return hlo_mul(x, hlo_scalar_like(x, factor)); }

static hlo_op *selu(hlo_op *x) {
  const double scale = 1.0507009873554804934, scale_times_alpha = 1.7580993408473768599;
  hlo_op *negative = hlo_lt(x, hlo_scalar_like(x, 0));
  hlo_op *curve = times(hlo_expm1(x), scale_times_alpha);
  return hlo_select(negative, curve, times(x, scale));
}

typedef struct {
  const char *name;
  unsigned types;
  hlo_op *(*build)(hlo_op *x);
} standard_op;

static const standard_op standard_ops[] = {
    {"Abs", HLO_NUMBERS, hlo_abs},
    {"Acos", HLO_FLOATS, hlo_acos},
    {"Acosh", HLO_FLOATS, hlo_acosh},
    {"Asin", HLO_FLOATS, hlo_asin},
    {"Asinh", HLO_FLOATS, hlo_asinh},
    {"Atan", HLO_FLOATS, hlo_atan},
    {"Atanh", HLO_FLOATS, hlo_atanh},
    {"Cbrt", HLO_FLOATS, hlo_cbrt},
    {"Ceil", HLO_FLOATS, hlo_ceil},
    {"Cos", HLO_FLOATS, hlo_cos},
    {"Cosh", HLO_FLOATS, hlo_cosh},
    {"Elu", HLO_FLOATS, elu},
    {"Erf", HLO_FLOATS, hlo_erf},
    {"Exp", HLO_FLOATS, hlo_exp},
    {"Expm1", HLO_FLOATS, hlo_expm1},
    {"Floor", HLO_FLOATS, hlo_floor},
    {"Inv", HLO_NUMBERS, reciprocal},
    {"Log", HLO_FLOATS, hlo_log},
    {"Log10", HLO_FLOATS, hlo_log10},
    {"Log1p", HLO_FLOATS, hlo_log1p},
    {"Log2", HLO_FLOATS, hlo_log2},
    {"Neg", HLO_NUMBERS, hlo_neg},
    {"Reciprocal", HLO_NUMBERS, reciprocal},
    {"Relu", HLO_NUMBERS, relu},
    {"Relu6", HLO_NUMBERS, relu6},
    {"Rint", HLO_FLOATS, hlo_rint},
    {"Round", HLO_NUMBERS, round_any},
    {"Rsqrt", HLO_FLOATS, hlo_rsqrt},
    {"Selu", HLO_FLOATS, selu},
    {"Sigmoid", HLO_FLOATS, hlo_sigmoid},
    {"Sign", HLO_NUMBERS, hlo_sign},
    {"Sin", HLO_FLOATS, hlo_sin},
    {"Sinh", HLO_FLOATS, hlo_sinh},
    {"Sqrt", HLO_FLOATS, hlo_sqrt},
    {"Square", HLO_NUMBERS, square},
    {"Tan", HLO_FLOATS, hlo_tan},
    {"Tanh", HLO_FLOATS, hlo_tanh},
};

static hlo_op *generate(void *context, hlo_builder *b, int count, hlo_op *const *operands,
                        const hlo_attributes *attributes) {
  (void)count, (void)attributes;
  const standard_op *op = context;
  const hlo_shape *shape = operands[0]->shape;
  if (hlo_type_in(shape->type, op->types)) return op->build(operands[0]);
  return hlo_builder_reject(b, HLO_INVALID_ARGUMENT, "does not take %s", HLO_SHAPE_TEXT(shape));
}

hlo_status hlo_registry_add_standard_ops(hlo_registry *registry, hlo_error *error) {
  hlo_status status = HLO_OK;
  for (size_t i = 0; status == HLO_OK && i < sizeof standard_ops / sizeof *standard_ops; i++)
    status = hlo_registry_add(registry, standard_ops[i].name, 1, generate, (void *)&standard_ops[i],
                              error);
  return status;
}
