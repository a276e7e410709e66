// The operations of bytecode, printed as StableHLO text, one to a line.
#include "formats/bytecode.h"

typedef hlo_bytecode_entry entry;

enum {
  HAS_ATTRIBUTES = 0x01,
  HAS_RESULTS = 0x02,
  HAS_OPERANDS = 0x04,
  HAS_SUCCESSORS = 0x08,
  HAS_REGIONS = 0x10,
  HAS_USE_ORDERS = 0x20,
  HAS_PROPERTIES = 0x40,
  MAX_PROPERTIES = 20
};

typedef struct {
  entry *type;  // NULL until the value is defined
  int number;
  bool is_argument;
} value;

// Bytecode numbers the values of a region on from those of the regions around it, or from 0 if it
// is isolated from them. The text's names are different, since none may hide another.
typedef struct {
  hlo_bytecode *file;
  HLO_LIST(value) values;
  int first;      // the index of value 0
  int next, end;  // the indices that the innermost region has yet to define
  int results_named, arguments_named;
} printer;

typedef struct {
  hlo_bytecode_op kind;
  const entry *attributes;                  // a dictionary, or NULL
  const entry *properties[MAX_PROPERTIES];  // NULL for an absent one
  hlo_cursor results, operands;             // at the first type, and at the first value
  int result_count, operand_count, region_count;
  bool is_isolated;
} operation;

// ---- Decoding

// The order of a value's uses changes no result.
static void skip_use_orders(hlo_cursor *in, int value_count) {
  for (uint64_t left = value_count > 1 ? hlo_cursor_number(in) : 1; left; left--) {
    if (value_count > 1) hlo_cursor_number(in);
    for (uint64_t uses = hlo_cursor_flagged(in, &(bool){0}); uses; uses--) hlo_cursor_number(in);
  }
}

// Passes a count and that many numbers, and leaves `first` at the first of them.
static int pass_list(hlo_cursor *in, hlo_cursor *first) {
  int count = hlo_cursor_count(in, hlo_cursor_number(in));
  *first = *in;
  for (int i = 0; i < count; i++) hlo_cursor_number(in);
  return count;
}

// Takes one name from a version's list. Its group is 0, or else 1 for '+' and 2 for '*'.
static hlo_token take_name(const char **list, int *group) {
  *group = **list == '+' ? 1 : **list == '*' ? 2 : 0;
  const char *name = *list + (*group > 0);
  *list = strchr(name, ' ') + 1;
  return (hlo_token){name, (int)(*list - 1 - name)};
}

static const entry *find_in_dictionary(const entry *dictionary, hlo_token name) {
  hlo_cursor in = hlo_bytecode_dictionary(dictionary);
  for (uint64_t left = hlo_cursor_number(&in); left; left--) {
    hlo_token key = hlo_bytecode_string(HLO_CURSOR_ENTRY(&in, attributes));
    const entry *found = HLO_CURSOR_ENTRY(&in, attributes);
    if (key.length == name.length && !memcmp(key.at, name.at, (size_t)name.length)) return found;
  }
  return NULL;
}

// Before there were properties, they were among the other attributes.
static void read_properties(operation *op, hlo_cursor stored) {
  const char *list = op->kind.version->properties;
  for (int i = 0, group; *list; i++) {
    hlo_token name = take_name(&list, &group);
    const entry *found = stored.file      ? HLO_CURSOR_ENTRY(&stored, attributes)
                         : op->attributes ? find_in_dictionary(op->attributes, name)
                                          : NULL;
    op->properties[i] = found && !hlo_bytecode_is_absent(found) ? found : NULL;
  }
  if (stored.at != stored.end) hlo_cursor_fail(&stored, "an op has too many attributes");
}

// Reads up to the operation's regions.
static operation read_operation(hlo_cursor *in) {
  operation op = {.kind = *HLO_CURSOR_ENTRY(in, ops)};
  unsigned mask = hlo_cursor_byte(in);
  hlo_cursor_number(in);  // its location
  if (mask & HAS_ATTRIBUTES) op.attributes = HLO_CURSOR_ENTRY(in, attributes);
  hlo_cursor properties = {0};
  if (mask & HAS_PROPERTIES) properties = *HLO_CURSOR_ENTRY(in, properties);
  if (op.kind.version) read_properties(&op, properties);
  if (mask & HAS_RESULTS) op.result_count = pass_list(in, &op.results);
  if (mask & HAS_OPERANDS) op.operand_count = pass_list(in, &op.operands);
  if (mask & HAS_SUCCESSORS) pass_list(in, &(hlo_cursor){0});
  if (mask & HAS_USE_ORDERS) skip_use_orders(in, op.result_count);
  if (mask & HAS_REGIONS)
    op.region_count = hlo_cursor_count(in, hlo_cursor_flagged(in, &op.is_isolated));
  return op;
}

// ---- Values

static void print_value(printer *p, value v) {
  char digits[16], *start = digits + sizeof digits;
  do *--start = (char)('0' + v.number % 10);
  while (v.number /= 10);
  hlo_bytecode_put(p->file, v.is_argument ? "%arg" : "%");
  hlo_text_append(&p->file->text, start, (size_t)(digits + sizeof digits - start));
}

static value define(printer *p, const hlo_cursor *place, value v) {
  if (p->next == p->end) hlo_cursor_fail(place, "a region has more values than it declares");
  return p->values.at[p->next++] = v;
}

static value read_operand(const printer *p, hlo_cursor *in) {
  int index = hlo_cursor_index(in, hlo_cursor_number(in), p->values.count - p->first);
  if (!p->values.at || !p->values.at[p->first + index].type)
    hlo_cursor_fail(in, "a value is used before it is defined");
  return p->values.at[p->first + index];
}

// "(%arg0: type {attributes}, ...)". `attributes` is an array of dictionaries, or NULL.
static void print_arguments(printer *p, hlo_cursor *in, bool any, const entry *attributes) {
  hlo_bytecode *file = p->file;
  int count = any ? hlo_cursor_count(in, hlo_cursor_number(in)) : 0;
  hlo_cursor dictionaries = attributes ? hlo_bytecode_array(attributes) : (hlo_cursor){0};
  if (attributes) hlo_cursor_number(&dictionaries);
  hlo_bytecode_put(file, "(");
  for (int i = 0; i < count; i++) {
    bool has_location = true;
    uint64_t index = file->version >= HLO_BYTECODE_OPTIONAL_LOCATIONS
                         ? hlo_cursor_flagged(in, &has_location)
                         : hlo_cursor_number(in);
    entry *type = file->types.at + hlo_cursor_index(in, index, file->types.count);
    if (has_location) hlo_cursor_number(in);
    if (i) hlo_bytecode_put(file, ", ");
    print_value(p, define(p, in, (value){type, p->arguments_named++, true}));
    hlo_bytecode_put(file, ": ");
    hlo_bytecode_print_type(type);
    if (!attributes) continue;
    hlo_bytecode_put(file, " ");
    hlo_bytecode_print_attribute(HLO_CURSOR_ENTRY(&dictionaries, attributes));
  }
  hlo_bytecode_put(file, ")");
  if (any && file->version >= HLO_BYTECODE_USE_ORDERS && hlo_cursor_byte(in))
    skip_use_orders(in, count);
}

// ---- Regions

static void print_operation(printer *p, hlo_cursor *in);

// The places of a function's properties.
enum { ARGUMENT_ATTRIBUTES, FUNCTION_TYPE, RESULT_ATTRIBUTES, FUNCTION_NAME };

static bool is_named(const operation *op, const char *name) { return !strcmp(op->kind.name, name); }

// What comes before a region's first operation.
static void print_opening(printer *p, hlo_cursor *in, const operation *owner, bool has_arguments) {
  if (is_named(owner, "builtin.module")) {
    if (has_arguments) hlo_cursor_fail(in, "a module has arguments");
    hlo_bytecode_put(p->file, " {\n");
  } else if (is_named(owner, "stablehlo.func")) {
    print_arguments(p, in, has_arguments, owner->properties[ARGUMENT_ATTRIBUTES]);
    hlo_bytecode_put(p->file, " -> ");
    hlo_cursor results = hlo_bytecode_result_types(owner->properties[FUNCTION_TYPE]);
    hlo_bytecode_print_types(&results);
    hlo_bytecode_put(p->file, " {\n");
  } else {
    hlo_bytecode_put(p->file, "{ ^block");
    print_arguments(p, in, has_arguments, NULL);
    hlo_bytecode_put(p->file, ":\n");
  }
}

static void print_region(printer *p, hlo_cursor *in, const operation *owner) {
  hlo_bytecode *file = p->file;
  if (hlo_cursor_number(in) != 1)
    hlo_job_fail(file->job, HLO_UNSUPPORTED, "%s: '%s' is supported only with regions of one block",
                 file->name, owner->kind.name);
  printer outer = *p;
  hlo_bytecode_enter(in);
  // The values of all open regions together are fewer than the program's bytes.
  int count = hlo_cursor_count(in, hlo_cursor_number(in));
  hlo_cursor_count(&file->program, (uint64_t)p->values.count + (uint64_t)count);
  p->next = p->values.count;
  for (int i = 0; i < count; i++) HLO_PUSH(file->job, p->values, (value){0});
  p->end = p->values.count;

  bool has_arguments;
  uint64_t left = hlo_cursor_flagged(in, &has_arguments);
  print_opening(p, in, owner, has_arguments);
  for (; left; left--) print_operation(p, in);
  hlo_bytecode_put(file, "}");

  hlo_bytecode_leave(in);
  outer.values.at = p->values.at;
  outer.values.capacity = p->values.capacity;
  *p = outer;
}

static void print_regions(printer *p, hlo_cursor *in, const operation *owner) {
  int first = p->first;
  hlo_cursor section;
  if (owner->is_isolated) p->first = p->values.count;
  if (owner->is_isolated && p->file->version >= HLO_BYTECODE_NESTED_SECTIONS) {
    section = hlo_cursor_section(in, &(unsigned){0});
    in = &section;
  }
  for (int i = 0; i < owner->region_count; i++) {
    if (i) hlo_bytecode_put(p->file, ", ");
    print_region(p, in, owner);
  }
  p->first = first;
}

// ---- Operations

// Prints one group's properties after `opening`, if it has any.
static bool print_group(printer *p, const operation *op, int wanted, const char *opening) {
  const char *list = op->kind.version->properties;
  bool any = false;
  for (int i = 0, group; *list; i++) {
    hlo_token name = take_name(&list, &group);
    if (group != wanted || !op->properties[i]) continue;
    hlo_bytecode_put(p->file, any ? ", " : opening);
    any = true;
    hlo_text_append(&p->file->text, name.at, (size_t)name.length);
    hlo_bytecode_put(p->file, " = ");
    if (hlo_token_is(name, "value"))
      hlo_bytecode_print_attribute(op->properties[i]);
    else
      hlo_bytecode_print_property(op->properties[i]);
  }
  return any;
}

// The text's reader takes a comma after the last entry.
static void print_properties(printer *p, const operation *op) {
  hlo_bytecode_put(p->file, " <{");
  if (print_group(p, op, 0, "")) hlo_bytecode_put(p->file, ", ");
  for (int i = 0; i < 2 && op->kind.version->groups[i]; i++)
    if (print_group(p, op, i + 1, op->kind.version->groups[i])) hlo_bytecode_put(p->file, ">, ");
  hlo_bytecode_put(p->file, "}>");
}

// Only the results' types, unless there are none: the operands' are known by now.
static void print_signature(printer *p, operation *op) {
  if (!op->result_count && !op->operand_count) return;
  hlo_bytecode_put(p->file, " : ");
  for (int i = 0; i < (op->result_count ? op->result_count : op->operand_count); i++) {
    if (i) hlo_bytecode_put(p->file, ", ");
    hlo_bytecode_print_type(op->result_count ? HLO_CURSOR_ENTRY(&op->results, types)
                                             : read_operand(p, &op->operands).type);
  }
}

static void print_statement(printer *p, hlo_cursor *in, operation *op) {
  hlo_cursor results = op->results, operands = op->operands;
  for (int i = 0; i < op->result_count; i++) {
    print_value(p,
                define(p, in, (value){HLO_CURSOR_ENTRY(&results, types), p->results_named++, 0}));
    hlo_bytecode_put(p->file, i + 1 < op->result_count ? ", " : " = ");
  }
  hlo_bytecode_put(p->file, "\"");
  hlo_bytecode_put(p->file, op->kind.name);
  hlo_bytecode_put(p->file, "\"(");
  for (int i = 0; i < op->operand_count; i++) {
    if (i) hlo_bytecode_put(p->file, ", ");
    print_value(p, read_operand(p, &operands));
  }
  hlo_bytecode_put(p->file, ")");
  if (op->kind.version) print_properties(p, op);
  if (op->region_count) {
    hlo_bytecode_put(p->file, " (");
    print_regions(p, in, op);
    hlo_bytecode_put(p->file, ")");
  }
  if (op->attributes) {
    hlo_bytecode_put(p->file, " ");
    hlo_bytecode_print_attribute(op->attributes);
  }
  print_signature(p, op);
  hlo_bytecode_put(p->file, "\n");
}

static void print_module(printer *p, hlo_cursor *in, const operation *op) {
  hlo_bytecode_put(p->file, op->attributes ? "module attributes " : "module");
  if (op->attributes) hlo_bytecode_print_attribute(op->attributes);
  print_regions(p, in, op);
}

static void print_function(printer *p, hlo_cursor *in, const operation *op) {
  if (!op->properties[FUNCTION_NAME] || !op->properties[FUNCTION_TYPE])
    hlo_cursor_fail(in, "a function lacks its name or its type");
  hlo_bytecode_put(p->file, "func.func @");
  hlo_bytecode_print_attribute(op->properties[FUNCTION_NAME]);
  print_regions(p, in, op);
  hlo_bytecode_put(p->file, "\n");
}

static void print_operation(printer *p, hlo_cursor *in) {
  hlo_bytecode_enter(in);
  operation op = read_operation(in);
  if (is_named(&op, "builtin.module")) {
    print_module(p, in, &op);
  } else if (is_named(&op, "stablehlo.func")) {
    print_function(p, in, &op);
  } else if (is_named(&op, "func.func")) {
    hlo_job_fail(p->file->job, HLO_UNSUPPORTED,
                 "%s: this bytecode is not a portable artifact; write it with StableHLO's "
                 "serialize_portable_artifact, or give text",
                 p->file->name);
  } else if (is_named(&op, "builtin.unrealized_conversion_cast") && op.operand_count == 1) {
    define(p, in, read_operand(p, &op.operands));  // between a VHLO type and its builtin twin
  } else if (!is_named(&op, "sdy.mesh")) {
    print_statement(p, in, &op);
  }
  hlo_bytecode_leave(in);
}

hlo_lexer hlo_bytecode_open(hlo_job *job, const char *name, const char *bytes, size_t size) {
  hlo_bytecode *file = hlo_bytecode_index(job, name, bytes, size);
  printer p = {.file = file};
  hlo_cursor in = file->program;
  hlo_bytecode_put(file, "");
  for (uint64_t left = hlo_cursor_flagged(&in, &(bool){0}); left; left--) print_operation(&p, &in);
  hlo_lexer text = hlo_lexer_start(job, hlo_format(job, "%s as text", name), file->text.chars,
                                   file->text.length);
  text.attachment = HLO_COPY(job, hlo_attachment, (&(hlo_attachment){bytes, size}), 1);
  return text;
}
