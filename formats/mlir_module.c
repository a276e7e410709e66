// MLIR's modules and functions. A first pass only finds where each function starts; a function is
// built when it is first called, so they may come in any order.
#include "base/text.h"
#include "formats/stablehlo.h"

typedef struct {
  hlo_lexer start;                 // just after the name, or in the generic form at the region
  hlo_mlir_attributes properties;  // of the generic form
  bool started;
  const hlo_module *module;
} function;

static bool at_name(const hlo_lexer *in, const char *name) {
  return hlo_token_is(hlo_token_bare(in->token), name);
}

// The generic form lists them apart from the parameters.
static void read_parameter_attributes(hlo_lexer in, hlo_mlir_block *block) {
  hlo_lexer_expect(&in, "[");
  for (int i = 0; i < block->parameters.count && hlo_lexer_item(&in, i, "]"); i++)
    hlo_mlir_read_attributes(&in, &block->parameters.at[i].attributes);
}

// Reads up to the first statement, and returns the types of the results.
static hlo_mlir_types read_header(const function *f, hlo_mlir_block *block) {
  hlo_lexer in = f->start;
  hlo_mlir_types results = {0};
  const hlo_lexer *generic_type = hlo_mlir_find(&f->properties, "function_type");
  if (generic_type) {
    hlo_lexer type = *generic_type;
    hlo_lexer_skip(&type);
    hlo_lexer_expect(&type, "->");
    results = hlo_mlir_read_types(&type);
    hlo_lexer_expect(&in, "(");
  } else {
    hlo_mlir_read_parameters(&in, block);
    if (hlo_lexer_accept(&in, "->")) results = hlo_mlir_read_types(&in);
    if (hlo_lexer_accept(&in, "attributes")) hlo_lexer_skip(&in);
  }
  hlo_mlir_open_block(&in, block);
  const hlo_lexer *each = hlo_mlir_find(&f->properties, "arg_attrs");
  if (each) read_parameter_attributes(*each, block);
  return results;
}

static function *find_function(const hlo_mlir_scope *caller, const hlo_lexer *symbol) {
  hlo_token name = hlo_token_bare(symbol->token);
  function *f = hlo_map_find(caller->functions, name.at, (size_t)name.length);
  if (!f)
    hlo_lexer_fail(symbol, symbol->token, HLO_INVALID_ARGUMENT, "there is no function @%.*s",
                   HLO_TOKEN_TEXT(name));
  if (f->started)
    hlo_lexer_fail(symbol, symbol->token, HLO_UNSUPPORTED,
                   "@%.*s calls itself: recursion is not supported", HLO_TOKEN_TEXT(name));
  return f;
}

static hlo_op *read_function(hlo_mlir_scope *scope, function *f, const hlo_mlir_values *arguments) {
  hlo_mlir_block block = {0};
  hlo_mlir_types results = read_header(f, &block);
  if (scope->test && scope->depth == 1 && block.parameters.count)
    hlo_lexer_fail(&f->start, f->start.token, HLO_UNSUPPORTED,
                   "a case that needs inputs is not supported");
  f->started = true;
  hlo_mlir_operation last = hlo_mlir_read_block(scope, &block, arguments);
  f->started = false;
  hlo_mlir_check_types(&last.place, "result", last.operands, results);
  return hlo_mlir_pack(scope, last.operands);
}

static const hlo_module *function_module(const hlo_mlir_scope *caller, const hlo_lexer *symbol) {
  function *f = find_function(caller, symbol);
  if (f->module) return f->module;
  hlo_token name = hlo_token_bare(symbol->token);
  hlo_mlir_scope scope =
      hlo_mlir_enter(caller, symbol, hlo_format(caller->job, "%.*s", name.length, name.at));
  return f->module = hlo_mlir_finish(&scope, symbol, read_function(&scope, f, NULL));
}

hlo_op *hlo_mlir_call(const hlo_mlir_scope *caller, const hlo_lexer *symbol,
                      hlo_mlir_values arguments) {
  if (!hlo_mlir_is_test_entry(caller))
    return hlo_call(caller->builder, function_module(caller, symbol), arguments.count,
                    arguments.at);
  // Built in place, its constants can be the test's parameters and its checks the test's results.
  hlo_mlir_scope scope = hlo_mlir_enter(caller, symbol, NULL);
  return read_function(&scope, find_function(caller, symbol), &arguments);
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
  hlo_grid grid;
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

static void pass_mesh(hlo_lexer *in) {
  hlo_mlir_attributes ignored = {0};
  bool generic = hlo_lexer_at_any(in, "\"");
  hlo_lexer_take(in);
  hlo_lexer_skip(in);
  if (generic) {
    read_generic_end(in, &ignored);
  } else {
    hlo_lexer_expect(in, "=");
    hlo_lexer_skip(in);
    hlo_mlir_skip_annotations(in);
  }
}

// Passes a function, a mesh, a location, or an alias such as "#loc1 = loc(...)".
static void read_definition(hlo_lexer *in, contents *found) {
  if (at_name(in, "func.func")) {
    add_function(in, found);
  } else if (at_name(in, "sdy.mesh")) {
    pass_mesh(in);
  } else if (hlo_lexer_accept(in, "loc")) {
    hlo_lexer_skip(in);
  } else if (hlo_lexer_at_any(in, "#!")) {
    hlo_lexer_take(in);
    hlo_lexer_expect(in, "=");
    do hlo_lexer_skip(in);
    while (hlo_lexer_at_any(in, "(<"));
  } else {
    hlo_token name = hlo_token_bare(in->token);
    if (memchr(name.at, '.', (size_t)name.length))
      hlo_stablehlo_require_rule(in);  // names what we lack
    hlo_lexer_expected(in, "a StableHLO module or function");
  }
}

static int64_t integer_or_zero(const hlo_mlir_attributes *attributes, const char *name) {
  const hlo_lexer *value = hlo_mlir_find(attributes, name);
  hlo_lexer in = value ? *value : (hlo_lexer){0};
  return value ? hlo_lexer_integer(&in) : 0;
}

static void read_module(hlo_lexer *in, contents *found) {
  hlo_mlir_attributes attributes = {0};
  bool generic = hlo_lexer_at_any(in, "\"");
  hlo_lexer_take(in);
  if (generic) {
    hlo_lexer_skip(in);
    hlo_mlir_read_attributes(in, &attributes);
    hlo_lexer_expect(in, "(");
  } else {
    if (hlo_lexer_at_any(in, "@")) hlo_lexer_take(in);
    if (hlo_lexer_accept(in, "attributes")) hlo_mlir_read_attributes(in, &attributes);
  }
  hlo_lexer_expect(in, "{");
  while (in->token.length && !hlo_lexer_at(in, "}")) read_definition(in, found);
  hlo_lexer_expect(in, "}");
  if (generic) {
    hlo_lexer_expect(in, ")");
    read_generic_end(in, &attributes);
  }
  found->grid = (hlo_grid){integer_or_zero(&attributes, "mhlo.num_replicas"),
                           integer_or_zero(&attributes, "mhlo.num_partitions")};
}

hlo_lexer hlo_mlir_find_functions(hlo_lexer *in, hlo_map *functions, hlo_grid *grid) {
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
  *functions = found.functions;
  *grid = found.grid;
  return found.entry;
}

const hlo_module *hlo_mlir_read_module(hlo_lexer *in) {
  hlo_map functions;
  hlo_mlir_scope outermost = {.job = in->job, .functions = &functions};
  hlo_lexer entry = hlo_mlir_find_functions(in, &functions, &outermost.grid);
  return function_module(&outermost, &entry);
}
