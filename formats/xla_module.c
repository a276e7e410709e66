// The syntax of HLO text: the header, computations, instructions, and their names.
#include <ctype.h>

#include "base/text.h"
#include "formats/xla.h"

typedef struct {
  hlo_op *op;
  hlo_xla_layout layout;
} value;

typedef struct {
  hlo_map computations;
  hlo_grid grid;
  hlo_xla_attributes header;
  const hlo_module *entry;  // once it is read
  // Of the computation being read:
  hlo_builder *builder;
  hlo_map values;
  const char *label;  // the latest
} reader;

static void destroy_builder(void *builder) { hlo_builder_destroy(builder); }
static void destroy_module(void *module) { hlo_module_destroy(module); }

// ---- Names

// Without any '%'.
static hlo_token read_name(hlo_lexer *in) {
  int sigil = hlo_lexer_at_any(in, "%");
  hlo_token name = {in->token.at + sigil, in->token.length - sigil};
  if (!name.length || !(isalpha((unsigned char)*name.at) || *name.at == '_'))
    hlo_lexer_expected(in, "a name");
  hlo_lexer_take(in);
  return name;
}

// A name without the number that makes it unique.
static const char *stem(hlo_job *job, hlo_token name) {
  int length = name.length;
  while (isdigit((unsigned char)name.at[length - 1])) length--;
  return hlo_format(job, "%.*s", name.at[length - 1] == '.' ? length - 1 : name.length, name.at);
}

static void define(const hlo_lexer *in, hlo_map *names, hlo_token name, void *meaning) {
  void **slot = hlo_map_slot(in->job, names, name.at, (size_t)name.length);
  if (*slot)
    hlo_lexer_fail(in, name, HLO_INVALID_ARGUMENT, "'%.*s' is already defined",
                   HLO_TOKEN_TEXT(name));
  *slot = meaning;
}

void *hlo_xla_read_reference(hlo_lexer *in, const hlo_map *names, const char *kind) {
  hlo_token name = read_name(in);
  void *meaning = hlo_map_find(names, name.at, (size_t)name.length);
  if (!meaning)
    hlo_lexer_fail(in, name, HLO_INVALID_ARGUMENT, "no %s '%.*s' is defined before this", kind,
                   HLO_TOKEN_TEXT(name));
  return meaning;
}

// ---- Instructions

static void check_shape(const hlo_lexer *place, const hlo_shape *found, const hlo_shape *declared) {
  if (!hlo_shape_equal(found, declared))
    hlo_lexer_fail(place, place->token, HLO_INVALID_ARGUMENT, "this is %s, but is declared as %s",
                   HLO_SHAPE_TEXT(found), HLO_SHAPE_TEXT(declared));
}

static const hlo_shape *read_passing_shape(hlo_lexer *in) {
  return hlo_xla_read_shape(in, &in->job->arena, &(hlo_xla_layout){0});
}

static void read_operands(hlo_lexer *in, const reader *r, hlo_xla_instruction *instruction) {
  HLO_LIST(hlo_op *) operands = {0};
  while (hlo_lexer_item(in, operands.count, ")")) {
    const hlo_shape *declared = hlo_xla_at_shape(in) ? read_passing_shape(in) : NULL;
    hlo_lexer place = *in;
    const value *operand = hlo_xla_read_reference(in, &r->values, "instruction");
    if (declared) check_shape(&place, operand->op->shape, declared);
    HLO_PUSH(in->job, operands, operand->op);
    instruction->operand_layout = &operand->layout;
  }
  instruction->op.operand_count = operands.count;
  instruction->op.operands = operands.at;
}

// The op_name in the metadata, or NULL. Neighbours with the same one count as one application.
static const char *read_label(reader *r, const hlo_xla_attributes *attributes) {
  hlo_lexer *in = hlo_xla_find(attributes, "metadata");
  if (!in) return NULL;
  hlo_lexer_expect(in, "{");
  while (!hlo_lexer_accept(in, "}")) {
    bool is_label = hlo_token_is(read_name(in), "op_name");
    hlo_lexer_expect(in, "=");
    if (is_label) {
      const char *label = hlo_xla_read_string(in);
      if (!r->label || strcmp(r->label, label) != 0) r->label = hlo_builder_text(r->builder, label);
      return r->label;
    }
    hlo_xla_skip_value(in);
    hlo_lexer_accept(in, ",");
  }
  return NULL;
}

static hlo_op *read_parameter(hlo_lexer *in, hlo_builder *b, const hlo_shape *shape,
                              hlo_token name) {
  const char *label = stem(in->job, name);
  int64_t number = hlo_lexer_integer(in);
  return hlo_builder_add(
      b, &(hlo_op){.opcode = HLO_OP_PARAMETER,
                   .shape = shape,
                   HLO_ATTRIBUTES(HLO_ONE(number)),
                   .label = strcmp(label, "parameter") != 0 ? hlo_builder_text(b, label) : NULL});
}

static hlo_op *read_instruction(hlo_lexer *in, reader *r) {
  hlo_builder *b = r->builder;
  hlo_token name = read_name(in);
  hlo_lexer_expect(in, "=");
  value *result = HLO_NEW(in->job, value, 1);
  const hlo_shape *shape = hlo_xla_read_shape(in, &b->module->arena, &result->layout);
  hlo_xla_instruction instruction = {.place = *in,
                                     .builder = b,
                                     .computations = &r->computations,
                                     .grid = r->grid,
                                     .op.shape = shape,
                                     .layout = &result->layout};
  if (!isalpha((unsigned char)*in->token.at)) hlo_lexer_expected(in, "an opcode");
  hlo_token opcode = hlo_lexer_take(in);
  hlo_lexer_expect(in, "(");
  bool is_parameter = hlo_token_is(opcode, "parameter");
  bool is_leaf = is_parameter || hlo_token_is(opcode, "constant");
  int first_new = b->module->op_count;
  if (is_leaf) {
    result->op =
        is_parameter ? read_parameter(in, b, shape, name) : hlo_xla_read_literal(in, b, shape);
    hlo_lexer_expect(in, ")");
  } else {
    read_operands(in, r, &instruction);
  }
  instruction.attributes = hlo_xla_list_attributes(in);
  const char *label = read_label(r, &instruction.attributes);
  if (!is_leaf) result->op = hlo_xla_build(&instruction);
  hlo_xla_check_attributes(&instruction);

  hlo_lexer_check(in, opcode, hlo_builder_status(b, in->job->error));
  check_shape(&instruction.place, result->op->shape, shape);
  for (int id = first_new; label && id < b->module->op_count; id++)
    b->module->ops[id]->label = label;
  define(in, &r->values, name, result);
  return result->op;
}

// ---- Computations

// The root is the instruction marked so, or else the last.
static hlo_op *read_body(hlo_lexer *in, reader *r) {
  hlo_op *root = NULL, *last;
  hlo_lexer_expect(in, "{");
  do {
    if (root && hlo_lexer_at(in, "ROOT"))
      hlo_lexer_fail(in, in->token, HLO_INVALID_ARGUMENT, "this is a second ROOT");
    bool is_root = hlo_lexer_accept(in, "ROOT");
    last = read_instruction(in, r);
    if (is_root) root = last;
  } while (!hlo_lexer_accept(in, "}"));
  return root ? root : last;
}

// The entry is the computation marked so, which takes the `title` if there is one, or else the
// last.
static void read_computation(hlo_lexer *in, reader *r, const char *title) {
  hlo_job *job = in->job;
  if (r->entry && hlo_lexer_at(in, "ENTRY"))
    hlo_lexer_fail(in, in->token, HLO_INVALID_ARGUMENT, "this is a second ENTRY");
  bool is_entry = hlo_lexer_accept(in, "ENTRY");
  hlo_token name = read_name(in);
  if (hlo_lexer_at(in, "(")) {  // a signature, which only repeats what the body says
    hlo_lexer_skip(in);
    hlo_lexer_expect(in, "->");
    read_passing_shape(in);
  }
  r->values = (hlo_map){0};
  r->label = NULL;
  if (!is_entry || !title) title = stem(job, name);
  hlo_job_check(job, hlo_builder_create(title, &r->builder, job->error));
  hlo_job_adopt(job, destroy_builder, r->builder);
  hlo_op *root = read_body(in, r);
  hlo_xla_list_attributes(in);
  is_entry |= !r->entry && !in->token.length;
  if (is_entry) hlo_xla_read_donations(&r->header, root);

  hlo_module *module;
  hlo_lexer_check(in, name, hlo_builder_finish(r->builder, root, &module, job->error));
  hlo_job_adopt(job, destroy_module, module);
  define(in, &r->computations, name, module);
  if (is_entry) r->entry = module;
}

// Returns the module's name, or NULL if it has no header.
static const char *read_header(hlo_lexer *in, reader *r) {
  static const char *const counts[] = {"replica_count", "num_partitions"};
  static const char *const tables[] = {"FileNames", "FunctionNames", "FileLocations",
                                       "StackFrames"};
  if (!hlo_lexer_accept(in, "HloModule")) return NULL;
  hlo_token name = read_name(in);
  r->header = hlo_xla_list_attributes(in);
  for (int i = 0; i < HLO_COUNT(counts); i++) {
    hlo_lexer *count = hlo_xla_find(&r->header, counts[i]);
    if (count) *(i ? &r->grid.partitions : &r->grid.replicas) = hlo_lexer_integer(count);
  }
  for (int i = 0; i < HLO_COUNT(tables); i++) {
    if (!hlo_lexer_accept(in, tables[i])) continue;
    while (isdigit((unsigned char)*in->token.at)) {
      hlo_lexer_integer(in);
      hlo_lexer_skip(in);
    }
  }
  return hlo_format(in->job, "%.*s", name.length, name.at);
}

const hlo_module *hlo_xla_read_module(hlo_lexer *in) {
  reader r = {0};
  const char *title = read_header(in, &r);
  while (!r.entry || in->token.length) read_computation(in, &r, title);
  return r.entry;
}
