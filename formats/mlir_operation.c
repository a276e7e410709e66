// The syntax of one operation. The generic form and the pretty forms fit one loose grammar:
//   name [@symbol] arguments {dictionary} [regions] {dictionary} : types [regions]
// where an argument is "%operand", "keyword = attribute" or "attribute", perhaps in parentheses.
#include <ctype.h>
#include <stdlib.h>

#include "base/text.h"
#include "formats/mlir.h"

static void add_attribute(const hlo_lexer *in, hlo_mlir_attributes *attributes, hlo_token name) {
  HLO_PUSH(in->job, *attributes, (hlo_mlir_attribute){hlo_token_bare(name), *in});
}

static void read_entries(hlo_lexer *in, hlo_mlir_attributes *attributes, const char *close) {
  for (int i = 0; hlo_lexer_item(in, i, close); i++) {
    if (i && hlo_lexer_accept(in, close)) break;  // after a trailing comma
    hlo_token name = in->token;
    hlo_lexer_skip(in);
    bool is_unit = !hlo_lexer_accept(in, "=");
    add_attribute(in, attributes, name);
    if (is_unit) continue;
    do hlo_lexer_skip(in);
    while (!hlo_lexer_at_any(in, ",}>"));
  }
}

static void read_dictionary(hlo_lexer *in, hlo_mlir_attributes *attributes) {
  hlo_lexer_expect(in, "{");
  read_entries(in, attributes, "}");
}

hlo_mlir_attributes hlo_mlir_read_fields(hlo_lexer in) {
  hlo_mlir_attributes fields = {0};
  if (hlo_lexer_at_any(&in, "#")) hlo_lexer_take(&in);
  if (hlo_lexer_accept(&in, "<")) {
    hlo_lexer_accept(&in, "raw");
    read_entries(&in, &fields, ">");
  } else {
    read_dictionary(&in, &fields);
  }
  return fields;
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

hlo_op **hlo_mlir_read_operand(hlo_lexer *in, const hlo_mlir_scope *scope) {
  if (!hlo_lexer_at_any(in, "%")) hlo_lexer_expected(in, "a name such as %0");
  hlo_token name = hlo_lexer_take(in);
  const hlo_mlir_values *values = hlo_map_find(&scope->values, name.at, (size_t)name.length);
  if (!values)
    hlo_lexer_fail(in, name, HLO_INVALID_ARGUMENT, "'%.*s' is not defined", HLO_TOKEN_TEXT(name));
  if (!hlo_lexer_at_any(in, "#")) return values->at;
  char *end;
  unsigned long index = strtoul(in->token.at + 1, &end, 10);
  if (in->token.length < 2 || end != in->token.at + in->token.length ||
      index >= (unsigned)values->count)
    hlo_lexer_expected(in, hlo_format(in->job, "a result number below %d", values->count));
  hlo_lexer_take(in);
  return values->at + index;
}

// Whether the token `distance` after the next one is `text`.
static bool comes(hlo_lexer in, int distance, const char *text) {
  while (distance--) hlo_lexer_take(&in);
  return hlo_lexer_at(&in, text);
}

// ---- Regions

void hlo_mlir_read_parameters(hlo_lexer *in, hlo_mlir_block *block) {
  hlo_lexer_expect(in, "(");
  for (int i = 0; hlo_lexer_item(in, i, ")"); i++) {
    hlo_lexer place = *in;
    if (!hlo_lexer_at_any(in, "%")) hlo_lexer_expected(in, "a name such as %0");
    hlo_lexer_take(in);
    hlo_lexer_expect(in, ":");
    hlo_mlir_parameter parameter = {place, .shape = hlo_mlir_read_type(in)};
    if (hlo_lexer_at(in, "{")) read_dictionary(in, &parameter.attributes);
    HLO_PUSH(in->job, block->parameters, parameter);
    hlo_mlir_skip_annotations(in);
  }
}

void hlo_mlir_open_block(hlo_lexer *in, hlo_mlir_block *block) {
  hlo_lexer_expect(in, "{");
  if (hlo_lexer_at_any(in, "^")) {
    hlo_lexer_take(in);
    if (hlo_lexer_at(in, "(")) hlo_mlir_read_parameters(in, block);
    hlo_lexer_expect(in, ":");
  }
  block->body = *in;
}

static void pass_region(hlo_lexer *in, hlo_mlir_operation *operation, hlo_mlir_block block) {
  hlo_lexer inside = *in;
  block.parameters.capacity = block.parameters.count;  // a while's regions share the list
  hlo_mlir_open_block(&inside, &block);
  hlo_lexer_skip(in);
  block.end = in->token.at;
  HLO_PUSH(in->job, operation->regions, block);
}

// "({...}, {...})", or "(%a: type) {...}".
static void pass_regions(hlo_lexer *in, hlo_mlir_operation *operation) {
  hlo_mlir_block block = {0};
  if (comes(*in, 1, "{")) {
    hlo_lexer_take(in);
    for (int i = 0; hlo_lexer_item(in, i, ")"); i++) pass_region(in, operation, block);
  } else {
    hlo_mlir_read_parameters(in, &block);
    pass_region(in, operation, block);
  }
}

// "(%accumulator: type, %element: type)" for each input, and a body that takes all the accumulators
// first.
static void pass_reducer(hlo_lexer *in, hlo_mlir_operation *operation) {
  hlo_mlir_block pairs = {0}, block = {0};
  while (hlo_lexer_at(in, "(")) hlo_mlir_read_parameters(in, &pairs);
  for (int first = 0; first < 2; first++)
    for (int i = first; i < pairs.parameters.count; i += 2)
      HLO_PUSH(in->job, block.parameters, pairs.parameters.at[i]);
  pass_region(in, operation, block);
}

// ---- Arguments

typedef struct {
  hlo_mlir_operation *operation;
  int position;             // of the next attribute without a keyword
  hlo_mlir_values initial;  // a reduce's "init: %x", which follow all the other operands
  hlo_mlir_block loop;      // a while's "%name = %x"
} arguments;

static void read_inline_attribute(hlo_lexer *in, arguments *found) {
  hlo_token name = in->token;
  if (comes(*in, 1, "=") || hlo_lexer_at(in, "applies")) {
    hlo_lexer_take(in);
    hlo_lexer_accept(in, "=");
  } else {
    name.at = hlo_format(in->job, "%d", found->position++);
    name.length = (int)strlen(name.at);
  }
  add_attribute(in, &found->operation->attributes, name);
  bool is_word = !hlo_lexer_at_any(in, "@\"<[{");
  do hlo_lexer_skip(in);
  while (hlo_lexer_accept(in, "x") || hlo_lexer_accept(in, "->"));  // as in "[0] x [1]"
  if (is_word && hlo_lexer_at(in, "<")) hlo_lexer_skip(in);
}

// A region knows only those results of an outer name that its own text uses.
static hlo_op *read_value(hlo_lexer *in, const hlo_mlir_scope *scope) {
  hlo_lexer place = *in;
  hlo_op *value = *hlo_mlir_read_operand(in, scope);
  if (!value) hlo_lexer_expected(&place, "the end of the region");
  return value;
}

static void read_argument(hlo_lexer *in, arguments *found, bool parenthesised) {
  hlo_mlir_operation *operation = found->operation;
  if (!hlo_lexer_at_any(in, "%")) {
    read_inline_attribute(in, found);
    return;
  }
  if (parenthesised && comes(*in, 1, "=")) {
    HLO_PUSH(in->job, found->loop.parameters, (hlo_mlir_parameter){.place = *in});
    hlo_lexer_take(in);
    hlo_lexer_take(in);
  }
  HLO_PUSH(in->job, operation->operands, read_value(in, operation->scope));
  if (hlo_lexer_accept(in, "init")) {
    hlo_lexer_expect(in, ":");
    HLO_PUSH(in->job, found->initial, read_value(in, operation->scope));
  }
}

static bool at_keyword(const hlo_lexer *in) {
  return isalpha((unsigned char)*in->token.at) &&
         (comes(*in, 1, "=") || hlo_lexer_at(in, "applies") || hlo_lexer_at(in, "across"));
}

static bool at_properties(const hlo_lexer *in) {
  return hlo_lexer_at(in, "<") && comes(*in, 1, "{");
}

static void read_arguments(hlo_lexer *in, arguments *found) {
  hlo_mlir_operation *operation = found->operation;
  // A constant's attributes come before its value.
  if (hlo_lexer_at(in, "{")) read_dictionary(in, &operation->attributes);
  if (hlo_lexer_at_any(in, "@\"<")) read_inline_attribute(in, found);
  if (hlo_lexer_at(in, "(")) {
    do {
      hlo_lexer_expect(in, "(");
      for (int i = 0; hlo_lexer_item(in, i, ")"); i++) read_argument(in, found, true);
    } while (hlo_lexer_accept(in, ",") && hlo_lexer_at(in, "("));
  } else if (!hlo_lexer_at_any(in, ":{}") && !hlo_lexer_at(in, "loc")) {
    do read_argument(in, found, false);
    while (hlo_lexer_accept(in, ","));
  }
  while (at_keyword(in) || (hlo_lexer_at_any(in, "[<") && !at_properties(in))) {
    hlo_lexer_accept(in, "across");
    read_inline_attribute(in, found);
    hlo_lexer_accept(in, ",");
  }
  for (int i = 0; i < found->initial.count; i++)
    HLO_PUSH(in->job, operation->operands, found->initial.at[i]);
}

// ---- Types

// "operands -> results", or a short form: one list that ends with the results, if there are any,
// and otherwise gives the operands, or one type for them all.
static void read_signature(hlo_lexer *in, hlo_mlir_operation *operation, int result_count) {
  hlo_lexer place = *in;
  hlo_mlir_types types = hlo_mlir_read_types(in);
  while (hlo_lexer_accept(in, ",")) HLO_PUSH(in->job, types, hlo_mlir_read_type(in));
  bool full = hlo_lexer_accept(in, "->");
  if (!full && !result_count && types.count == 1)
    while (types.count < operation->operands.count) HLO_PUSH(in->job, types, types.at[0]);
  if (full || !result_count) {
    if (types.count != operation->operands.count)
      hlo_lexer_fail(in, place.token, HLO_INVALID_ARGUMENT, "%d types are given for %d operands",
                     types.count, operation->operands.count);
    hlo_mlir_check_types(&place, "operand", operation->operands, types);
  }
  if (full) {
    operation->results = hlo_mlir_read_types(in);
  } else {
    for (int i = types.count > result_count ? types.count - result_count : 0; i < types.count; i++)
      HLO_PUSH(in->job, operation->results, types.at[i]);
  }
}

hlo_mlir_operation hlo_mlir_read_operation(hlo_lexer *in, hlo_mlir_scope *scope, int result_count) {
  hlo_mlir_operation operation = {.scope = scope, .place = *in, .name = hlo_token_bare(in->token)};
  arguments found = {.operation = &operation};
  hlo_lexer_take(in);
  read_arguments(in, &found);
  hlo_mlir_read_attributes(in, &operation.attributes);
  if (hlo_lexer_at(in, "(")) pass_regions(in, &operation);
  hlo_mlir_read_attributes(in, &operation.attributes);
  if (result_count || operation.operands.count || hlo_lexer_at(in, ":")) {
    hlo_lexer_expect(in, ":");
    read_signature(in, &operation, result_count);
  }
  hlo_lexer_accept(in, "attributes");
  hlo_mlir_read_attributes(in, &operation.attributes);
  if (hlo_lexer_accept(in, "reducer")) pass_reducer(in, &operation);
  if (hlo_lexer_accept(in, "cond")) {
    pass_region(in, &operation, found.loop);
    hlo_lexer_expect(in, "do");
    pass_region(in, &operation, found.loop);
  }
  hlo_mlir_skip_annotations(in);
  return operation;
}
