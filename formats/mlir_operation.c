// The syntax of one operation. The generic form and the pretty forms fit one loose grammar:
//   name [@symbol] ["("] {%operand | keyword = attribute | attribute} [")"] {dictionary} : types
#include <stdlib.h>

#include "base/text.h"
#include "formats/mlir.h"

static void add_attribute(const hlo_lexer *in, hlo_mlir_attributes *attributes, hlo_token name) {
  HLO_PUSH(in->job, *attributes, (hlo_mlir_attribute){hlo_token_bare(name), *in});
}

static void read_dictionary(hlo_lexer *in, hlo_mlir_attributes *attributes) {
  hlo_lexer_expect(in, "{");
  for (int i = 0; hlo_lexer_item(in, i, "}"); i++) {
    hlo_token name = in->token;
    hlo_lexer_skip(in);
    if (!hlo_lexer_accept(in, "=")) continue;  // a unit attribute
    add_attribute(in, attributes, name);
    do hlo_lexer_skip(in);
    while (!hlo_lexer_at_any(in, ",}"));
  }
}

void hlo_mlir_read_attributes(hlo_lexer *in, hlo_mlir_attributes *attributes) {
  if (hlo_lexer_accept(in, "<")) {
    read_dictionary(in, attributes);
    hlo_lexer_expect(in, ">");
  }
  if (hlo_lexer_at(in, "{")) read_dictionary(in, attributes);
}

const hlo_lexer *hlo_mlir_find(const hlo_mlir_attributes *attributes, const char *name) {
  for (int i = 0; i < attributes->count; i++)
    if (hlo_token_is(attributes->at[i].name, name)) return &attributes->at[i].value;
  return NULL;
}

// "%name", or "%name#index" for one of several results.
static hlo_op *read_operand(hlo_lexer *in, const hlo_mlir_scope *scope) {
  hlo_token name = hlo_lexer_take(in);
  const hlo_mlir_values *values = hlo_map_find(&scope->values, name.at, (size_t)name.length);
  if (!values)
    hlo_lexer_fail(in, name, HLO_INVALID_ARGUMENT, "'%.*s' is not defined", HLO_TOKEN_TEXT(name));
  if (!hlo_lexer_at_any(in, "#")) return values->at[0];
  char *end;
  unsigned long index = strtoul(in->token.at + 1, &end, 10);
  if (in->token.length < 2 || end != in->token.at + in->token.length ||
      index >= (unsigned)values->count)
    hlo_lexer_expected(in, hlo_format(in->job, "a result number below %d", values->count));
  hlo_lexer_take(in);
  return values->at[index];
}

// An attribute among a pretty form's operands. Returns whether it had no keyword.
static bool read_inline_attribute(hlo_lexer *in, hlo_mlir_attributes *attributes, int position) {
  hlo_lexer ahead = *in;
  hlo_token name = hlo_lexer_take(&ahead);
  bool named = hlo_lexer_accept(&ahead, "=");
  if (named) {
    *in = ahead;
  } else {
    name.at = hlo_format(in->job, "%d", position);
    name.length = (int)strlen(name.at);
  }
  add_attribute(in, attributes, name);
  hlo_lexer_skip(in);
  if (hlo_lexer_at(in, "<")) hlo_lexer_skip(in);
  return !named;
}

static void read_arguments(hlo_lexer *in, hlo_mlir_operation *operation) {
  hlo_mlir_attributes *attributes = &operation->attributes;
  int position = 0;
  hlo_mlir_read_attributes(in, attributes);  // a constant's come before its value
  if (hlo_lexer_at_any(in, "@")) position += read_inline_attribute(in, attributes, position);
  bool parenthesised = hlo_lexer_accept(in, "(");
  if (!hlo_lexer_at_any(in, ":)}") && !hlo_lexer_at(in, "loc")) {
    do {
      bool operand = hlo_lexer_at_any(in, "%");
      if (operand) HLO_PUSH(in->job, operation->operands, read_operand(in, operation->scope));
      if (!operand || hlo_lexer_at(in, "["))
        position += read_inline_attribute(in, attributes, position);
    } while (hlo_lexer_accept(in, ","));
  }
  if (parenthesised) hlo_lexer_expect(in, ")");
  hlo_mlir_read_attributes(in, attributes);
}

static void check_operand_types(const hlo_lexer *place, hlo_mlir_values operands,
                                hlo_mlir_types types) {
  if (types.count != operands.count)
    hlo_lexer_fail(place, place->token, HLO_INVALID_ARGUMENT, "%d types are given for %d operands",
                   types.count, operands.count);
  for (int i = 0; i < types.count; i++)
    if (!hlo_shape_equal(operands.at[i]->shape, types.at[i]))
      hlo_lexer_fail(place, place->token, HLO_INVALID_ARGUMENT,
                     "operand %d is %s, but is declared as %s", i,
                     HLO_SHAPE_TEXT(operands.at[i]->shape), HLO_SHAPE_TEXT(types.at[i]));
}

// "operands -> results", or a short form: one list that ends with the results, if there are any,
// and otherwise gives the operands.
static void read_signature(hlo_lexer *in, hlo_mlir_operation *operation, int result_count) {
  hlo_lexer place = *in;
  hlo_mlir_types types = hlo_mlir_read_types(in);
  while (hlo_lexer_accept(in, ",")) HLO_PUSH(in->job, types, hlo_mlir_read_type(in));
  bool full = hlo_lexer_accept(in, "->");
  if (full || !result_count) check_operand_types(&place, operation->operands, types);
  if (full) {
    operation->results = hlo_mlir_read_types(in);
  } else {
    for (int i = types.count > result_count ? types.count - result_count : 0; i < types.count; i++)
      HLO_PUSH(in->job, operation->results, types.at[i]);
  }
}

hlo_mlir_operation hlo_mlir_read_operation(hlo_lexer *in, hlo_mlir_scope *scope, int result_count) {
  hlo_mlir_operation operation = {.scope = scope, .place = *in};
  hlo_lexer_take(in);
  read_arguments(in, &operation);
  if (result_count || operation.operands.count || hlo_lexer_at(in, ":")) {
    hlo_lexer_expect(in, ":");
    read_signature(in, &operation, result_count);
  }
  hlo_mlir_skip_annotations(in);
  return operation;
}
