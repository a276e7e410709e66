// What the operations of StableHLO and CHLO mean. An element-wise op needs no row here: it is found
// in the op table, whose names are StableHLO's with '-' for '_'.
#include <ctype.h>

#include "base/text.h"
#include "formats/mlir.h"

typedef hlo_mlir_operation operation;

static const hlo_lexer *optional(const operation *op, const char *generic, const char *pretty) {
  const hlo_lexer *value = hlo_mlir_find(&op->attributes, generic);
  return value ? value : hlo_mlir_find(&op->attributes, pretty);
}

// The place of an attribute, given its names in the generic and the pretty form.
static hlo_lexer attribute(const operation *op, const char *generic, const char *pretty) {
  const hlo_lexer *value = optional(op, generic, pretty);
  if (!value)
    hlo_lexer_fail(&op->place, op->place.token, HLO_INVALID_ARGUMENT,
                   "the attribute '%s' is missing", generic);
  return *value;
}

static hlo_ints integers(hlo_lexer value) { return hlo_mlir_read_integers(&value); }

// "3" or "[3]".
static int index_at(hlo_lexer value) {
  hlo_lexer_accept(&value, "[");
  hlo_lexer place = value;
  int64_t index = hlo_lexer_integer(&value);
  if (index < 0 || index > INT32_MAX) hlo_lexer_expected(&place, "an index");
  return (int)index;
}

// The position in `names`, which ends with NULL, of "NAME" or "#stablehlo<kind NAME>".
static int enumerator(hlo_lexer value, const char *const *names) {
  if (hlo_lexer_at_any(&value, "#")) {
    hlo_lexer_take(&value);
    hlo_lexer_expect(&value, "<");
    hlo_lexer_take(&value);
  }
  hlo_text choices = {.job = value.job};
  for (int i = 0; names[i]; i++) {
    if (hlo_lexer_at(&value, names[i])) return i;
    hlo_print(&choices, "%s%s", !i ? "" : names[i + 1] ? ", " : " or ", names[i]);
  }
  hlo_lexer_expected(&value, choices.chars);
}

static hlo_token without_dialect(hlo_token name) {
  static const char *const dialects[] = {"stablehlo.", "chlo.", "mhlo.", "func."};
  for (int i = 0; i < HLO_COUNT(dialects); i++) {
    int length = (int)strlen(dialects[i]);
    if (!strncmp(name.at, dialects[i], (size_t)length))
      return (hlo_token){name.at + length, name.length - length};
  }
  return name;
}

// HLO_OPCODE_COUNT if there is no element-wise op of that name.
static hlo_opcode elementwise_opcode(hlo_token name) {
  for (int opcode = 0; opcode < HLO_OPCODE_COUNT; opcode++) {
    const char *known = hlo_op_table[opcode].name;
    int i = 0;
    while (i < name.length && name.at[i] == (known[i] == '-' ? '_' : known[i])) i++;
    if (i == name.length && !known[i] && hlo_op_table[opcode].traits & HLO_ELEMENTWISE &&
        opcode != HLO_OP_CHAIN)
      return opcode;
  }
  return HLO_OPCODE_COUNT;
}

static hlo_op *build_elementwise(const operation *op) {
  hlo_token name = without_dialect(hlo_token_bare(op->place.token));
  return hlo_builder_add(op->scope->builder, &(hlo_op){.opcode = elementwise_opcode(name),
                                                       .operand_count = op->operands.count,
                                                       .operands = op->operands.at});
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

static hlo_op *build_square(const operation *op) {
  return hlo_mul(op->operands.at[0], op->operands.at[0]);
}

static hlo_op *build_constant(const operation *op) {
  const hlo_shape *shape = op->results.at[0];
  hlo_lexer value = attribute(op, "value", "0");
  bool splat;
  const void *elements = hlo_mlir_read_elements(&value, shape, &splat);
  hlo_op *given =
      hlo_constant(op->scope->builder, shape->type, splat ? 0 : shape->rank, shape->dims, elements);
  return splat && shape->rank ? hlo_broadcast(given, shape->rank, shape->dims) : given;
}

static hlo_op *build_iota(const operation *op) {
  const hlo_shape *shape = op->results.at[0];
  return hlo_iota(op->scope->builder, shape->type, shape->rank, shape->dims,
                  index_at(attribute(op, "iota_dimension", "dim")));
}

static hlo_op *build_broadcast(const operation *op) {
  hlo_ints sizes = integers(attribute(op, "broadcast_sizes", "sizes"));
  return hlo_broadcast(op->operands.at[0], sizes.count, sizes.at);
}

static hlo_op *build_broadcast_in_dim(const operation *op) {
  const hlo_shape *shape = op->results.at[0];
  hlo_ints places = integers(attribute(op, "broadcast_dimensions", "dims"));
  return hlo_broadcast_in_dim(op->operands.at[0], shape->rank, shape->dims, places.count,
                              places.at);
}

static hlo_op *build_reshape(const operation *op) {
  return hlo_reshape(op->operands.at[0], op->results.at[0]->rank, op->results.at[0]->dims);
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
  const hlo_lexer *kind = optional(op, "compare_type", "1");
  int64_t direction = enumerator(attribute(op, "comparison_direction", "0"), directions);
  int64_t total_order = kind && enumerator(*kind, kinds) == 0;
  hlo_ints attributes[] = {
      [HLO_COMPARE_DIRECTION] = {1, &direction}, [HLO_COMPARE_TOTAL_ORDER] = {1, &total_order}};
  return hlo_builder_add(op->scope->builder, &(hlo_op){.opcode = HLO_OP_COMPARE,
                                                       .operand_count = 2,
                                                       .operands = op->operands.at,
                                                       .attribute_count = 2,
                                                       .attributes = attributes});
}

static hlo_op *build_tuple(const operation *op) {
  return hlo_tuple(op->scope->builder, op->operands.count, op->operands.at);
}

static hlo_op *build_tuple_element(const operation *op) {
  return hlo_get_tuple_element(op->operands.at[0], index_at(attribute(op, "index", "0")));
}

static hlo_op *build_call(const operation *op) {
  hlo_lexer callee = attribute(op, "callee", "0");
  return hlo_call(op->scope->builder, hlo_mlir_function(op->scope, &callee), op->operands.count,
                  op->operands.at);
}

// clang-format off
static const hlo_mlir_rule rules[] = {
    // name, meaning, operands, results
    {"broadcast",         build_broadcast,         1,  1},
    {"broadcast_in_dim",  build_broadcast_in_dim,  1,  1},
    {"call",              build_call,             -1, -1},
    {"clamp",             build_clamp,             3,  1},
    {"compare",           build_compare,           2,  1},
    {"constant",          build_constant,          0,  1},
    {"convert",           build_convert,           1,  1},
    {"get_tuple_element", build_tuple_element,     1,  1},
    {"iota",              build_iota,              0,  1},
    {"reshape",           build_reshape,           1,  1},
    {"select",            build_select,            3,  1},
    {"square",            build_square,            1,  1},
    {"tuple",             build_tuple,            -1,  1},
};
// clang-format on

hlo_mlir_rule hlo_stablehlo_rule(const hlo_lexer *in) {
  hlo_token full = hlo_token_bare(in->token), name = without_dialect(full);
  if (!isalpha((unsigned char)*full.at)) hlo_lexer_expected(in, "an operation");
  for (int i = 0; i < HLO_COUNT(rules); i++)
    if (hlo_token_is(name, rules[i].name)) return rules[i];
  hlo_opcode opcode = elementwise_opcode(name);
  if (opcode == HLO_OPCODE_COUNT)
    hlo_lexer_fail(in, in->token, HLO_UNSUPPORTED, "the op '%.*s' is not supported",
                   HLO_TOKEN_TEXT(full));
  return (hlo_mlir_rule){hlo_op_table[opcode].name, build_elementwise,
                         hlo_op_table[opcode].operand_count, 1};
}
