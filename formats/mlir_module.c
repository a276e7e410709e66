// MLIR's modules and functions. A first pass only finds where each function starts; a function is
// built when it is first called, so they may come in any order.
#include "base/text.h"
#include "formats/mlir.h"

typedef struct {
  hlo_lexer start;                 // just after the name, or in the generic form at the region
  hlo_mlir_attributes properties;  // of the generic form
  bool started;
  const hlo_module *module;
} function;

typedef struct {
  hlo_token name;
  int count;  // "%name:count"
} result_name;
typedef HLO_LIST(result_name) result_names;

static void destroy_builder(void *builder) { hlo_builder_destroy(builder); }
static void destroy_module(void *module) { hlo_module_destroy(module); }

static bool at_name(const hlo_lexer *in, const char *name) {
  return hlo_token_is(hlo_token_bare(in->token), name);
}

// Reports the builder's error, if it has one, at `place`.
static void check_builder(const hlo_mlir_scope *scope, const hlo_lexer *place) {
  hlo_error cause;
  hlo_status status = hlo_builder_status(scope->builder, &cause);
  if (status != HLO_OK) hlo_lexer_fail(place, place->token, status, "%s", cause.message);
}

static void check_count(const hlo_lexer *place, const char *what, int given, int wanted) {
  if (wanted >= 0 && given != wanted)
    hlo_lexer_fail(place, place->token, HLO_INVALID_ARGUMENT, "%.*s: expected %d %s%s, found %d",
                   HLO_TOKEN_TEXT(hlo_token_bare(place->token)), wanted, what,
                   wanted == 1 ? "" : "s", given);
}

static void check_results(const hlo_lexer *place, hlo_mlir_values values, hlo_mlir_types types) {
  check_count(place, "result", values.count, types.count);
  for (int i = 0; i < values.count; i++)
    if (!hlo_shape_equal(values.at[i]->shape, types.at[i]))
      hlo_lexer_fail(place, place->token, HLO_INVALID_ARGUMENT,
                     "result %d is %s, but is declared as %s", i,
                     HLO_SHAPE_TEXT(values.at[i]->shape), HLO_SHAPE_TEXT(types.at[i]));
}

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
  hlo_mlir_rule rule = hlo_stablehlo_rule(in);
  hlo_mlir_operation operation = hlo_mlir_read_operation(in, scope, count);
  const hlo_lexer *place = &operation.place;
  if (names.count) check_count(place, "result", count, operation.results.count);
  count = operation.results.count;
  check_count(place, "result", count, rule.result_count);
  check_count(place, "operand", operation.operands.count, rule.operand_count);

  hlo_op *built = rule.build(&operation);
  hlo_mlir_values values = {0};
  for (int i = 0; i < count; i++)
    HLO_PUSH(in->job, values, count == 1 ? built : hlo_get_tuple_element(built, i));
  check_builder(scope, place);
  check_results(place, values, operation.results);
  for (int i = 0, next = 0; i < names.count; next += names.at[i++].count)
    define(scope, in, names.at[i], values.at + next);
}

static void read_parameters(hlo_lexer *in, hlo_mlir_scope *scope) {
  hlo_lexer_expect(in, "(");
  for (int i = 0; hlo_lexer_item(in, i, ")"); i++) {
    hlo_lexer place = *in;
    hlo_token name = read_value_name(in);
    hlo_lexer_expect(in, ":");
    const hlo_shape *shape = hlo_mlir_read_type(in);
    hlo_mlir_skip_annotations(in);
    if (shape->type == HLO_TUPLE)
      hlo_lexer_fail(in, name, HLO_UNSUPPORTED, "tuple parameters are not supported");
    hlo_op *parameter = hlo_parameter(scope->builder, i, shape->type, shape->rank, shape->dims,
                                      hlo_format(in->job, "%.*s", name.length - 1, name.at + 1));
    check_builder(scope, &place);
    define(scope, in, (result_name){name, 1}, &parameter);
  }
}

// Reads up to the first statement, and returns the types of the results.
static hlo_mlir_types read_header(hlo_lexer *in, hlo_mlir_scope *scope, const function *f) {
  hlo_mlir_types results = {0};
  const hlo_lexer *generic_type = hlo_mlir_find(&f->properties, "function_type");
  if (generic_type) {
    hlo_lexer type = *generic_type;
    hlo_lexer_skip(&type);
    hlo_lexer_expect(&type, "->");
    results = hlo_mlir_read_types(&type);
    hlo_lexer_expect(in, "(");
    hlo_lexer_expect(in, "{");
    if (hlo_lexer_at_any(in, "^")) {
      hlo_lexer_take(in);
      if (hlo_lexer_at(in, "(")) read_parameters(in, scope);
      hlo_lexer_expect(in, ":");
    }
  } else {
    read_parameters(in, scope);
    if (hlo_lexer_accept(in, "->")) results = hlo_mlir_read_types(in);
    if (hlo_lexer_accept(in, "attributes")) hlo_lexer_skip(in);
    hlo_lexer_expect(in, "{");
  }
  return results;
}

static hlo_op *read_body(hlo_lexer *in, hlo_mlir_scope *scope, hlo_mlir_types results) {
  while (!at_name(in, "return") && !at_name(in, "func.return") &&
         !at_name(in, "stablehlo.return")) {
    if (hlo_lexer_at(in, "}")) hlo_lexer_expected(in, "'return'");
    read_statement(in, scope);
  }
  hlo_mlir_operation last = hlo_mlir_read_operation(in, scope, 0);
  hlo_mlir_values values = last.operands;
  check_results(&last.place, values, results);
  hlo_lexer_expect(in, "}");
  hlo_op *root =
      values.count == 1 ? values.at[0] : hlo_tuple(scope->builder, values.count, values.at);
  check_builder(scope, &last.place);
  return root;
}

const hlo_module *hlo_mlir_function(const hlo_mlir_scope *caller, const hlo_lexer *symbol) {
  hlo_job *job = caller->job;
  hlo_token name = hlo_token_bare(symbol->token);
  function *f = hlo_map_find(caller->functions, name.at, (size_t)name.length);
  if (f && f->module) return f->module;
  if (!f)
    hlo_lexer_fail(symbol, symbol->token, HLO_INVALID_ARGUMENT, "there is no function @%.*s",
                   HLO_TOKEN_TEXT(name));
  if (f->started)
    hlo_lexer_fail(symbol, symbol->token, HLO_UNSUPPORTED,
                   "@%.*s calls itself: recursion is not supported", HLO_TOKEN_TEXT(name));
  if (caller->depth > HLO_MAX_DEPTH)
    hlo_lexer_fail(symbol, symbol->token, HLO_UNSUPPORTED, "calls nest too deeply");
  f->started = true;

  hlo_mlir_scope scope = {.job = job, .functions = caller->functions, .depth = caller->depth + 1};
  const char *text = hlo_format(job, "%.*s", name.length, name.at);
  hlo_job_check(job, hlo_builder_create(text, &scope.builder, job->error));
  hlo_job_adopt(job, destroy_builder, scope.builder);
  hlo_lexer in = f->start;
  hlo_op *root = read_body(&in, &scope, read_header(&in, &scope, f));
  hlo_module *module;
  hlo_job_check(job, hlo_builder_finish(scope.builder, root, &module, job->error));
  hlo_job_adopt(job, destroy_module, module);
  return f->module = module;
}

// ---- The first pass

// What follows a generic operation's region: "{attributes} : () -> ()".
static void read_generic_end(hlo_lexer *in, hlo_mlir_attributes *attributes) {
  hlo_mlir_read_attributes(in, attributes);
  hlo_lexer_expect(in, ":");
  hlo_lexer_skip(in);
  hlo_lexer_expect(in, "->");
  hlo_lexer_skip(in);
}

// Each of these passes a function and returns the place of its name.
static hlo_lexer pass_generic_function(hlo_lexer *in, function *f) {
  hlo_lexer place = *in;
  hlo_lexer_take(in);
  hlo_lexer_skip(in);
  hlo_mlir_read_attributes(in, &f->properties);
  f->start = *in;
  hlo_lexer_skip(in);
  read_generic_end(in, &f->properties);
  const hlo_lexer *name = hlo_mlir_find(&f->properties, "sym_name");
  if (!name || !hlo_mlir_find(&f->properties, "function_type"))
    hlo_lexer_fail(in, place.token, HLO_INVALID_ARGUMENT,
                   "a function needs sym_name and function_type");
  return *name;
}

static hlo_lexer pass_pretty_function(hlo_lexer *in, function *f) {
  hlo_lexer_take(in);
  if (!hlo_lexer_accept(in, "public")) hlo_lexer_accept(in, "private");
  if (!hlo_lexer_at_any(in, "@")) hlo_lexer_expected(in, "a name such as @main");
  hlo_lexer name = *in;
  hlo_lexer_take(in);
  f->start = *in;
  hlo_lexer_skip(in);
  if (hlo_lexer_accept(in, "->")) {
    hlo_lexer_skip(in);
    if (hlo_lexer_at(in, "<")) hlo_lexer_skip(in);
  }
  if (hlo_lexer_accept(in, "attributes")) hlo_lexer_skip(in);
  if (hlo_lexer_at(in, "{")) hlo_lexer_skip(in);  // a declaration has no body
  return name;
}

typedef struct {
  hlo_map functions;
  hlo_lexer entry;  // the name of `main`, or else of the first function
} contents;

static void add_function(hlo_lexer *in, contents *found) {
  function *f = HLO_NEW(in->job, function, 1);
  hlo_lexer symbol =
      hlo_lexer_at_any(in, "\"") ? pass_generic_function(in, f) : pass_pretty_function(in, f);
  hlo_token name = hlo_token_bare(symbol.token);
  void **slot = hlo_map_slot(in->job, &found->functions, name.at, (size_t)name.length);
  if (*slot)
    hlo_lexer_fail(in, symbol.token, HLO_INVALID_ARGUMENT, "@%.*s is already defined",
                   HLO_TOKEN_TEXT(name));
  *slot = f;
  if (found->functions.count == 1 || hlo_token_is(name, "main")) found->entry = symbol;
}

// Passes a function, a location, or an alias such as "#loc1 = loc(...)".
static void read_definition(hlo_lexer *in, contents *found) {
  if (at_name(in, "func.func")) {
    add_function(in, found);
  } else if (hlo_lexer_accept(in, "loc")) {
    hlo_lexer_skip(in);
  } else if (hlo_lexer_at_any(in, "#")) {
    hlo_lexer_take(in);
    hlo_lexer_expect(in, "=");
    do hlo_lexer_skip(in);
    while (hlo_lexer_at_any(in, "(<"));
  } else {
    hlo_token name = hlo_token_bare(in->token);
    if (memchr(name.at, '.', (size_t)name.length)) hlo_stablehlo_rule(in);  // names what we lack
    hlo_lexer_expected(in, "a StableHLO module or function");
  }
}

static void read_module(hlo_lexer *in, contents *found) {
  hlo_mlir_attributes ignored = {0};
  bool generic = hlo_lexer_at_any(in, "\"");
  hlo_lexer_take(in);
  if (generic) {
    hlo_lexer_skip(in);
    hlo_mlir_read_attributes(in, &ignored);
    hlo_lexer_expect(in, "(");
  } else {
    if (hlo_lexer_at_any(in, "@")) hlo_lexer_take(in);
    if (hlo_lexer_accept(in, "attributes")) hlo_lexer_skip(in);
  }
  hlo_lexer_expect(in, "{");
  while (in->token.length && !hlo_lexer_at(in, "}")) read_definition(in, found);
  hlo_lexer_expect(in, "}");
  if (generic) {
    hlo_lexer_expect(in, ")");
    read_generic_end(in, &ignored);
  }
}

const hlo_module *hlo_mlir_read_module(hlo_lexer *in) {
  hlo_token start = in->token;
  contents found = {0};
  while (in->token.length) {
    if (at_name(in, "module") || at_name(in, "builtin.module"))
      read_module(in, &found);
    else if (hlo_lexer_at(in, "{"))
      hlo_lexer_skip(in);  // "{-# resources #-}"
    else
      read_definition(in, &found);
  }
  if (found.functions.count != 1 && !hlo_map_find(&found.functions, "main", 4))
    hlo_lexer_fail(in, start, HLO_INVALID_ARGUMENT, "there is no function @main");
  return hlo_mlir_function(&(hlo_mlir_scope){.job = in->job, .functions = &found.functions},
                           &found.entry);
}
