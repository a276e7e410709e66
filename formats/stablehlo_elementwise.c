// StableHLO's and CHLO's element-wise operations. Most need no row here: they are found in the op
// table, whose names are StableHLO's with '-' for '_'.
#include <ctype.h>
#include <math.h>

#include "formats/stablehlo.h"

typedef hlo_mlir_operation operation;

// HLO_OPCODE_COUNT if there is no element-wise op of that name.
static hlo_opcode elementwise_opcode(hlo_token name) {
  for (int opcode = 0; opcode < HLO_OPCODE_COUNT; opcode++)
    if (hlo_op_table[opcode].traits & HLO_ELEMENTWISE && opcode != HLO_OP_CHAIN &&
        hlo_token_names(name, hlo_op_table[opcode].name))
      return opcode;
  return HLO_OPCODE_COUNT;
}

static hlo_op *build_elementwise(const operation *op) {
  hlo_token name = hlo_stablehlo_short_name(op->name);
  return hlo_builder_add(op->scope->builder, &(hlo_op){.opcode = elementwise_opcode(name),
                                                       .operand_count = op->operands.count,
                                                       .operands = op->operands.at});
}

hlo_stablehlo_rule hlo_stablehlo_table_rule(hlo_token short_name) {
  hlo_opcode opcode = elementwise_opcode(short_name);
  if (opcode == HLO_OPCODE_COUNT) return (hlo_stablehlo_rule){0};
  return (hlo_stablehlo_rule){hlo_op_table[opcode].name, build_elementwise,
                              hlo_op_table[opcode].operand_count, 1, 0};
}

// Select's predicate and clamp's bounds may be scalars.
static void stretch_scalar(const operation *op, int operand) {
  const hlo_shape *full = op->operands.at[1]->shape;
  hlo_op **x = &op->operands.at[operand];
  if (full->rank && !(*x)->shape->rank) *x = hlo_broadcast(*x, full->rank, full->dims);
}

static hlo_op *build_select(const operation *op) {
  stretch_scalar(op, 0);
  return build_elementwise(op);
}

static hlo_op *build_clamp(const operation *op) {
  stretch_scalar(op, 0);
  stretch_scalar(op, 2);
  return build_elementwise(op);
}

static hlo_op *build_convert(const operation *op) {
  return hlo_convert(op->operands.at[0], op->results.at[0]->type);
}

static hlo_op *build_compare(const operation *op) {
  static const char *const directions[] = {[HLO_EQ] = "EQ",
                                           [HLO_NE] = "NE",
                                           [HLO_LT] = "LT",
                                           [HLO_LE] = "LE",
                                           [HLO_GT] = "GT",
                                           [HLO_GE] = "GE",
                                           NULL};
  static const char *const kinds[] = {"TOTALORDER", "FLOAT", "SIGNED", "UNSIGNED", "NOTYPE", NULL};
  const hlo_lexer *kind = hlo_mlir_optional(op, "compare_type", "1");
  int64_t direction =
      hlo_mlir_enumerator(hlo_mlir_attribute_of(op, "comparison_direction", "0"), directions);
  int64_t total_order = kind && hlo_mlir_enumerator(*kind, kinds) == 0;
  hlo_ints attributes[] = {
      [HLO_COMPARE_DIRECTION] = {1, &direction}, [HLO_COMPARE_TOTAL_ORDER] = {1, &total_order}};
  return hlo_builder_add(op->scope->builder, &(hlo_op){.opcode = HLO_OP_COMPARE,
                                                       .operand_count = 2,
                                                       .operands = op->operands.at,
                                                       .attribute_count = 2,
                                                       .attributes = attributes});
}

// (a - b)(a + b) neither cancels nor overflows early as a^2 - b^2 does.
static hlo_op *build_square(const operation *op) {
  hlo_op *x = op->operands.at[0];
  if (!hlo_type_in(x->shape->type, HLO_COMPLEX)) return hlo_mul(x, x);
  hlo_op *a = hlo_real(x), *b = hlo_imag(x), *product = hlo_mul(a, b);
  hlo_op *balanced = hlo_and(hlo_is_finite(a), hlo_eq(hlo_abs(a), hlo_abs(b)));
  hlo_op *real = hlo_select(balanced, hlo_scalar_like(a, 0), hlo_mul(hlo_sub(a, b), hlo_add(a, b)));
  return hlo_complex(real, hlo_add(product, product));
}

static hlo_op *build_conj(const operation *op) {
  hlo_op *x = op->operands.at[0];
  if (!hlo_type_in(x->shape->type, HLO_COMPLEX)) return x;
  return hlo_complex(hlo_real(x), hlo_neg(hlo_imag(x)));
}

static hlo_op *is_infinity(hlo_op *x) { return hlo_eq(x, hlo_scalar_like(x, INFINITY)); }
static hlo_op *build_is_inf(const operation *op) {
  return is_infinity(hlo_abs(op->operands.at[0]));
}
static hlo_op *build_is_pos_inf(const operation *op) { return is_infinity(op->operands.at[0]); }
static hlo_op *build_is_neg_inf(const operation *op) {
  return is_infinity(hlo_neg(op->operands.at[0]));
}

// The pretty form is "format = e5m10".
static hlo_op *build_reduce_precision(const operation *op) {
  const hlo_lexer *format = hlo_mlir_optional(op, "format", NULL);
  if (!format)
    return hlo_reduce_precision(op->operands.at[0], hlo_mlir_index(op, "exponent_bits", NULL),
                                hlo_mlir_index(op, "mantissa_bits", NULL));
  const char *c = format->token.at;
  int bits[2] = {0};
  for (int i = 0; i < 2; i++) {
    if (c[0] != "em"[i] || !isdigit((unsigned char)c[1]))
      hlo_lexer_expected(format, "a format such as e5m10");
    for (c++; isdigit((unsigned char)*c) && bits[i] < INT16_MAX; c++)
      bits[i] = 10 * bits[i] + *c - '0';
  }
  if (c != format->token.at + format->token.length)
    hlo_lexer_expected(format, "a format such as e5m10");
  return hlo_reduce_precision(op->operands.at[0], bits[0], bits[1]);
}

// CHLO's broadcast_NAME is NAME on operands stretched to the result's dimensions.
static hlo_op *build_broadcasting(const operation *op) {
  const hlo_shape *full = op->results.at[0];
  hlo_ints places = hlo_mlir_list_or_empty(op, "broadcast_dimensions");
  for (int i = 0; i < op->operands.count; i++) {
    hlo_op **x = &op->operands.at[i];
    int rank = (*x)->shape->rank;
    int64_t last[HLO_MAX_RANK];
    for (int d = 0; d < rank; d++) last[d] = full->rank - rank + d;
    bool placed = places.count && places.count == rank && rank < full->rank;
    *x = hlo_broadcast_in_dim(*x, full->rank, full->dims, rank, placed ? places.at : last);
  }
  hlo_mlir_check_builder(op->scope, &op->place);
  operation plain = *op;
  hlo_token name = hlo_stablehlo_short_name(op->name);
  int prefix = (int)strlen("broadcast_");
  plain.name = (hlo_token){name.at + prefix, name.length - prefix};
  return hlo_stablehlo_build(hlo_stablehlo_find_rule(plain.name), &plain);
}

// clang-format off
const hlo_stablehlo_rule hlo_stablehlo_elementwise_rules[] = {
    // name, meaning, operands, results, regions
    {"clamp",                            build_clamp,             3,  1,  0},
    {"compare",                          build_compare,           2,  1,  0},
    {"conj",                             build_conj,              1,  1,  0},
    {"convert",                          build_convert,           1,  1,  0},
    {"is_inf",                           build_is_inf,            1,  1,  0},
    {"is_neg_inf",                       build_is_neg_inf,        1,  1,  0},
    {"is_pos_inf",                       build_is_pos_inf,        1,  1,  0},
    {"reduce_precision",                 build_reduce_precision,  1,  1,  0},
    {"select",                           build_select,            3,  1,  0},
    {"square",                           build_square,            1,  1,  0},
    {"broadcast_add",                    build_broadcasting,      2,  1,  0},
    {"broadcast_and",                    build_broadcasting,      2,  1,  0},
    {"broadcast_atan2",                  build_broadcasting,      2,  1,  0},
    {"broadcast_compare",                build_broadcasting,      2,  1,  0},
    {"broadcast_complex",                build_broadcasting,      2,  1,  0},
    {"broadcast_divide",                 build_broadcasting,      2,  1,  0},
    {"broadcast_maximum",                build_broadcasting,      2,  1,  0},
    {"broadcast_minimum",                build_broadcasting,      2,  1,  0},
    {"broadcast_multiply",               build_broadcasting,      2,  1,  0},
    {"broadcast_next_after",             build_broadcasting,      2,  1,  0},
    {"broadcast_or",                     build_broadcasting,      2,  1,  0},
    {"broadcast_polygamma",              build_broadcasting,      2,  1,  0},
    {"broadcast_power",                  build_broadcasting,      2,  1,  0},
    {"broadcast_remainder",              build_broadcasting,      2,  1,  0},
    {"broadcast_select",                 build_broadcasting,      3,  1,  0},
    {"broadcast_shift_left",             build_broadcasting,      2,  1,  0},
    {"broadcast_shift_right_arithmetic", build_broadcasting,      2,  1,  0},
    {"broadcast_shift_right_logical",    build_broadcasting,      2,  1,  0},
    {"broadcast_subtract",               build_broadcasting,      2,  1,  0},
    {"broadcast_xor",                    build_broadcasting,      2,  1,  0},
    {"broadcast_zeta",                   build_broadcasting,      2,  1,  0},
    {0},
};
// clang-format on
