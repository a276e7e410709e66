// What the operations of StableHLO and its neighbour dialects mean: a table of rules for each
// topic, and what the rules share.
#ifndef HLO_FORMATS_STABLEHLO_H
#define HLO_FORMATS_STABLEHLO_H

#include "formats/mlir.h"

// Builds an operation. Several results come as a tuple, and NULL leaves its error in the builder.
typedef struct hlo_stablehlo_rule {
  const char *name;
  hlo_op *(*build)(const hlo_mlir_operation *op);
  int operand_count, result_count, region_count;  // -1: any number
} hlo_stablehlo_rule;

// Each ends with a row of zeros.
extern const hlo_stablehlo_rule hlo_stablehlo_elementwise_rules[], hlo_stablehlo_movement_rules[],
    hlo_stablehlo_reduction_rules[], hlo_stablehlo_linear_algebra_rules[],
    hlo_stablehlo_control_rules[], hlo_stablehlo_collective_rules[], hlo_stablehlo_check_rules[];

// Without the prefix of a dialect whose names we share.
hlo_token hlo_stablehlo_short_name(hlo_token name);
// The rule for an op of the op table. Here and below, a rule that we lack has no `build`.
hlo_stablehlo_rule hlo_stablehlo_table_rule(hlo_token short_name);
hlo_stablehlo_rule hlo_stablehlo_find_rule(hlo_token name);
// The rule for the operation named by the next token; one that we lack is refused by name.
hlo_stablehlo_rule hlo_stablehlo_require_rule(const hlo_lexer *in);
// Checks the counts that the rule states, and applies it.
hlo_op *hlo_stablehlo_build(hlo_stablehlo_rule rule, const hlo_mlir_operation *op);

// ---- Attributes, by their names in the generic and the pretty form; the latter may be NULL

// NULL if it is absent.
const hlo_lexer *hlo_mlir_optional(const hlo_mlir_operation *op, const char *generic,
                                   const char *pretty);
// These four end the job if it is absent.
hlo_lexer hlo_mlir_attribute_of(const hlo_mlir_operation *op, const char *generic,
                                const char *pretty);
hlo_ints hlo_mlir_list(const hlo_mlir_operation *op, const char *generic, const char *pretty);
int hlo_mlir_index(const hlo_mlir_operation *op, const char *generic, const char *pretty);
// The same operation, with the fields of one attribute for its attributes.
hlo_mlir_operation hlo_mlir_fields(const hlo_mlir_operation *op, const char *generic,
                                   const char *pretty);

// Empty if it is absent.
hlo_ints hlo_mlir_list_or_empty(const hlo_mlir_operation *op, const char *name);
// A list that must have `count` entries; NULL if it is absent.
const int64_t *hlo_mlir_entries(const hlo_mlir_operation *op, const char *generic,
                                const char *pretty, int count);
int64_t hlo_mlir_integer_or(const hlo_mlir_operation *op, const char *name, int64_t otherwise);
bool hlo_mlir_flag_or(const hlo_mlir_operation *op, const char *name, bool otherwise);
double hlo_mlir_real(hlo_lexer value);
// The position in `names`, which ends with NULL, of "NAME" or "#stablehlo<kind NAME>".
int hlo_mlir_enumerator(hlo_lexer value, const char *const *names);
// Sets a window's low and high padding from a list of pairs, if there is one.
void hlo_mlir_read_padding(const hlo_mlir_operation *op, hlo_window *window);
// The number of inputs, where the operands are two lists of that length and `others` more.
int hlo_mlir_input_count(const hlo_mlir_operation *op, int others);

// ---- Self-checking cases

// Elements pass if they are no further apart than `tolerance` or, with `by_ulps`, if their distance
// in units of the last place is within the two bounds. A NaN matches a NaN.
typedef struct hlo_mlir_check {
  const char *description;  // its place and name
  hlo_op *actual, *expected;
  bool by_ulps;
  double tolerance;
  uint64_t least_ulps, most_ulps;
} hlo_mlir_check;

typedef struct hlo_mlir_test {
  hlo_builder *builder;
  hlo_mlir_values inputs;  // for each parameter, the constant that it stands for
  HLO_LIST(hlo_mlir_check) checks;
} hlo_mlir_test;

static inline bool hlo_mlir_is_test_entry(const hlo_mlir_scope *scope) {
  return scope->test && scope->test->builder == scope->builder;
}

// The literal at `value`. In a test it is hidden from constant folding.
hlo_op *hlo_mlir_constant(const hlo_mlir_scope *scope, hlo_lexer value, const hlo_shape *shape);
// The constant that `value` is or stands for, or NULL.
const hlo_op *hlo_mlir_known_value(const hlo_mlir_scope *scope, const hlo_op *value);

#endif
