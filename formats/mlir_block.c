// MLIR's blocks: their statements, the names of their values, and regions, which become modules.
#include "base/text.h"
#include "formats/stablehlo.h"

typedef struct {
  hlo_token name;
  int count;  // "%name:count"
} result_name;
typedef HLO_LIST(result_name) result_names;

static void destroy_builder(void *builder) { hlo_builder_destroy(builder); }
static void destroy_module(void *module) { hlo_module_destroy(module); }

void hlo_mlir_check_builder(const hlo_mlir_scope *scope, const hlo_lexer *place) {
  hlo_lexer_check(place, place->token, hlo_builder_status(scope->builder, scope->job->error));
}

void hlo_mlir_check_count(const hlo_lexer *place, const char *what, int given, int wanted) {
  if (wanted >= 0 && given != wanted)
    hlo_lexer_fail(place, place->token, HLO_INVALID_ARGUMENT, "%.*s: expected %d %s%s, found %d",
                   HLO_TOKEN_TEXT(hlo_token_bare(place->token)), wanted, what,
                   wanted == 1 ? "" : "s", given);
}

void hlo_mlir_check_types(const hlo_lexer *place, const char *what, hlo_mlir_values values,
                          hlo_mlir_types types) {
  hlo_mlir_check_count(place, what, values.count, types.count);
  for (int i = 0; i < values.count; i++)
    if (types.at[i] && !hlo_shape_equal(values.at[i]->shape, types.at[i]))
      hlo_lexer_fail(place, place->token, HLO_INVALID_ARGUMENT,
                     "%s %d is %s, but is declared as %s", what, i,
                     HLO_SHAPE_TEXT(values.at[i]->shape), HLO_SHAPE_TEXT(types.at[i]));
}

hlo_mlir_scope hlo_mlir_enter(const hlo_mlir_scope *outer, const hlo_lexer *place,
                              const char *name) {
  hlo_mlir_scope scope = *outer;
  scope.values = (hlo_map){0};
  if (scope.depth++ > HLO_MAX_DEPTH)
    hlo_lexer_fail(place, place->token, HLO_UNSUPPORTED, "calls nest too deeply");
  if (name) {
    hlo_job_check(scope.job, hlo_builder_create(name, &scope.builder, scope.job->error));
    hlo_job_adopt(scope.job, destroy_builder, scope.builder);
  }
  return scope;
}

hlo_op *hlo_mlir_pack(const hlo_mlir_scope *scope, hlo_mlir_values values) {
  return values.count == 1 ? values.at[0] : hlo_tuple(scope->builder, values.count, values.at);
}

static hlo_mlir_values unpack(hlo_job *job, hlo_op *packed, int count) {
  hlo_mlir_values values = {0};
  for (int i = 0; i < count; i++)
    HLO_PUSH(job, values, count == 1 ? packed : hlo_get_tuple_element(packed, i));
  return values;
}

const hlo_module *hlo_mlir_finish(const hlo_mlir_scope *scope, const hlo_lexer *place,
                                  hlo_op *root) {
  hlo_mlir_check_builder(scope, place);
  hlo_module *module;
  hlo_job_check(scope->job, hlo_builder_finish(scope->builder, root, &module, scope->job->error));
  hlo_job_adopt(scope->job, destroy_module, module);
  return module;
}

// ---- Statements

static void define(hlo_mlir_scope *scope, const hlo_lexer *in, result_name result,
                   hlo_op **values) {
  hlo_token name = result.name;
  void **slot = hlo_map_slot(scope->job, &scope->values, name.at, (size_t)name.length);
  if (*slot)
    hlo_lexer_fail(in, name, HLO_INVALID_ARGUMENT, "'%.*s' is already defined",
                   HLO_TOKEN_TEXT(name));
  hlo_mlir_values list = {HLO_COPY(scope->job, hlo_op *, values, result.count), result.count,
                          result.count};
  *slot = HLO_COPY(scope->job, hlo_mlir_values, &list, 1);
}

static hlo_token read_value_name(hlo_lexer *in) {
  if (!hlo_lexer_at_any(in, "%")) hlo_lexer_expected(in, "a name such as %0");
  return hlo_lexer_take(in);
}

// "%a, %b:2 =", or nothing. Adds up the results in *total.
static result_names read_result_names(hlo_lexer *in, int *total) {
  result_names names = {0};
  if (!hlo_lexer_at_any(in, "%")) return names;
  while (hlo_lexer_item(in, names.count, "=")) {
    hlo_token name = read_value_name(in);
    int64_t count = hlo_lexer_accept(in, ":") ? hlo_lexer_integer(in) : 1;
    if (count < 1 || count > INT32_MAX - *total)
      hlo_lexer_fail(in, name, HLO_INVALID_ARGUMENT, "%lld is not a number of results",
                     (long long)count);
    HLO_PUSH(in->job, names, (result_name){name, (int)count});
    *total += (int)count;
  }
  return names;
}

static void read_statement(hlo_lexer *in, hlo_mlir_scope *scope) {
  int count = 0;
  result_names names = read_result_names(in, &count);
  hlo_stablehlo_rule rule = hlo_stablehlo_require_rule(in);
  hlo_mlir_operation operation = hlo_mlir_read_operation(in, scope, count);
  const hlo_lexer *place = &operation.place;
  if (names.count) hlo_mlir_check_count(place, "result", count, operation.results.count);

  hlo_op *built = hlo_stablehlo_build(rule, &operation);
  hlo_mlir_values values = unpack(in->job, built, operation.results.count);
  hlo_mlir_check_builder(scope, place);
  hlo_mlir_check_types(place, "result", values, operation.results);
  for (int i = 0, next = 0; i < names.count; next += names.at[i++].count)
    define(scope, in, names.at[i], values.at + next);
}

static void read_donation(const hlo_mlir_attributes *attributes, hlo_op *parameter) {
  const hlo_lexer *result = hlo_mlir_find(attributes, "tf.aliasing_output");
  const hlo_lexer *is_donor = hlo_mlir_find(attributes, "jax.buffer_donor");
  if (result) {
    hlo_lexer in = *result;
    int64_t number = hlo_lexer_integer(&in);
    if (number < 0 || number > INT32_MAX) hlo_lexer_expected(result, "a result's number");
    hlo_donate(parameter, (int)number);
  } else if (is_donor && hlo_lexer_at(is_donor, "true")) {
    hlo_donate(parameter, HLO_ANY_RESULT);
  }
}

static void define_parameters(hlo_mlir_scope *scope, const hlo_mlir_block *block,
                              const hlo_mlir_values *arguments) {
  hlo_mlir_types types = {0};
  for (int i = 0; i < block->parameters.count; i++)
    HLO_PUSH(scope->job, types, block->parameters.at[i].shape);
  if (arguments) hlo_mlir_check_types(&block->body, "argument", *arguments, types);
  for (int i = 0; i < types.count; i++) {
    const hlo_lexer *place = &block->parameters.at[i].place;
    hlo_token name = place->token;
    hlo_op *value = arguments ? arguments->at[i]
                              : hlo_parameter_of_shape(
                                    scope->builder, i, types.at[i],
                                    hlo_format(scope->job, "%.*s", name.length - 1, name.at + 1));
    if (!arguments) read_donation(&block->parameters.at[i].attributes, value);
    hlo_mlir_check_builder(scope, place);
    define(scope, place, (result_name){name, 1}, &value);
  }
}

hlo_mlir_operation hlo_mlir_read_block(hlo_mlir_scope *scope, const hlo_mlir_block *block,
                                       const hlo_mlir_values *arguments) {
  define_parameters(scope, block, arguments);
  hlo_lexer in = block->body;
  while (!hlo_token_is(hlo_stablehlo_short_name(hlo_token_bare(in.token)), "return")) {
    if (hlo_lexer_at(&in, "}")) hlo_lexer_expected(&in, "'return'");
    read_statement(&in, scope);
  }
  hlo_mlir_operation last = hlo_mlir_read_operation(&in, scope, 0);
  hlo_lexer_expect(&in, "}");
  return last;
}

// ---- Regions
//
// MLIR lets no name hide another, so each outer name in a region's text is a use of that value.

// Moves to the region's next use of an outer value, and gives the values of that name, or NULL.
static const hlo_mlir_values *next_use(hlo_lexer *in, const hlo_mlir_scope *outer,
                                       const hlo_mlir_block *region) {
  for (; in->token.at < region->end; hlo_lexer_take(in)) {
    if (!hlo_lexer_at_any(in, "%")) continue;
    const hlo_mlir_values *values =
        hlo_map_find(&outer->values, in->token.at, (size_t)in->token.length);
    if (values) return values;
  }
  return NULL;
}

// The scalar constant that `value` is or repeats, or NULL.
static const hlo_op *repeated_scalar(const hlo_mlir_scope *scope, const hlo_op *value) {
  if (value->opcode == HLO_OP_BROADCAST) value = value->operands[0];
  value = hlo_mlir_known_value(scope, value);
  return value && !value->shape->rank ? value : NULL;
}

// The value's place in `list` from `first` on, or else the list's length.
static int place_of(hlo_mlir_values list, int first, const hlo_op *value) {
  int place = 0;
  while (place < list.count && (place < first || list.at[place] != value)) place++;
  return place;
}

void hlo_mlir_add_captures(const hlo_mlir_operation *op, int region, hlo_mlir_values *state) {
  const hlo_mlir_block *block = &op->regions.at[region];
  for (hlo_lexer in = block->body; next_use(&in, op->scope, block);) {
    hlo_op *value = *hlo_mlir_read_operand(&in, op->scope);
    if (!repeated_scalar(op->scope, value) &&
        place_of(*state, block->parameters.count, value) >= state->count)
      HLO_PUSH(in.job, *state, value);
  }
}

// Defines in `scope` the outer names that a region uses. After the region's own arguments, each of
// `outside` is known there as the same entry of `inside`.
static void import_names(hlo_mlir_scope *scope, const hlo_mlir_scope *outer,
                         const hlo_mlir_block *region, hlo_mlir_values outside,
                         hlo_mlir_values inside) {
  hlo_lexer in = region->body;
  for (const hlo_mlir_values *values; (values = next_use(&in, outer, region));) {
    hlo_token name = in.token;
    if (!hlo_map_find(&scope->values, name.at, (size_t)name.length))
      define(scope, &in, (result_name){name, values->count},
             HLO_NEW(in.job, hlo_op *, values->count));
    hlo_lexer again = in;
    hlo_op *value = *hlo_mlir_read_operand(&in, outer);
    hlo_op **slot = hlo_mlir_read_operand(&again, scope);
    if (*slot) continue;
    const hlo_op *scalar = repeated_scalar(outer, value);
    int place = place_of(outside, region->parameters.count, value);
    if (scope->builder == outer->builder) {
      *slot = value;
    } else if (place < outside.count) {
      *slot = inside.at[place];
    } else if (scalar) {
      *slot = hlo_constant(scope->builder, scalar->shape->type, 0, NULL, scalar->literal);
      if (value->shape->rank) *slot = hlo_broadcast(*slot, value->shape->rank, value->shape->dims);
    } else {
      hlo_lexer_fail(&in, name, HLO_UNSUPPORTED,
                     "using '%.*s' here is not supported: only loops and branches may use outer "
                     "values other than scalar constants",
                     HLO_TOKEN_TEXT(name));
    }
    hlo_mlir_check_builder(scope, &in);
  }
}

const hlo_module *hlo_mlir_branch(const hlo_mlir_operation *op, int region, hlo_mlir_values state,
                                  int argument_count, bool loops) {
  const hlo_mlir_block *block = &op->regions.at[region];
  hlo_mlir_check_count(&op->place, "region parameter", block->parameters.count, argument_count);
  hlo_mlir_scope scope = hlo_mlir_enter(op->scope, &op->place, loops ? "body" : "region");
  const hlo_shape *shape = hlo_op_shape(hlo_mlir_pack(op->scope, state));
  hlo_mlir_check_builder(op->scope, &op->place);
  hlo_mlir_values inside =
      unpack(scope.job, hlo_parameter_of_shape(scope.builder, 0, shape, "state"), state.count);
  hlo_mlir_check_builder(&scope, &op->place);
  import_names(&scope, op->scope, block, state, inside);

  hlo_mlir_values arguments = {inside.at, argument_count, argument_count};
  hlo_mlir_values results = hlo_mlir_read_block(&scope, block, &arguments).operands;
  for (int i = argument_count; loops && i < inside.count; i++)
    HLO_PUSH(scope.job, results, inside.at[i]);
  return hlo_mlir_finish(&scope, &op->place, hlo_mlir_pack(&scope, results));
}

static hlo_op *read_region(hlo_mlir_scope *scope, const hlo_mlir_operation *op, int region,
                           const hlo_mlir_values *arguments) {
  const hlo_mlir_block *block = &op->regions.at[region];
  import_names(scope, op->scope, block, (hlo_mlir_values){0}, (hlo_mlir_values){0});
  return hlo_mlir_pack(scope, hlo_mlir_read_block(scope, block, arguments).operands);
}

const hlo_module *hlo_mlir_combiner(const hlo_mlir_operation *op, int region) {
  hlo_mlir_scope scope = hlo_mlir_enter(op->scope, &op->place, "region");
  return hlo_mlir_finish(&scope, &op->place, read_region(&scope, op, region, NULL));
}

hlo_op *hlo_mlir_inline_region(const hlo_mlir_operation *op) {
  hlo_mlir_scope scope = hlo_mlir_enter(op->scope, &op->place, NULL);
  return read_region(&scope, op, 0, &op->operands);
}
