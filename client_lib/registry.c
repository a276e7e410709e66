// The registry of composition ops, and how one is applied.
#include "client_lib/registry.h"

#include <stdlib.h>
#include <string.h>

#include "builder/state.h"
#include "client_lib/attributes.h"
#include "client_lib/standard_ops.h"

typedef struct {
  char *name;
  int operand_count;
  hlo_generator generator;
  void *context;
  char *attributes;  // their declaration, or NULL if any are allowed
} entry;

struct hlo_registry {
  entry *entries;
  int count;
  int sealed;  // so many are not for the plugin that is loading to change
};

hlo_status hlo_registry_create(hlo_registry **out, hlo_error *error) {
  if (!out) return hlo_fail(error, HLO_INVALID_ARGUMENT, "hlo_registry_create: `out` is NULL");
  *out = calloc(1, sizeof **out);
  if (!*out) return hlo_fail(error, HLO_OUT_OF_MEMORY, "out of memory");
  hlo_status status = hlo_registry_add_standard_ops(*out, error);
  if (status != HLO_OK) {
    hlo_registry_destroy(*out);
    *out = NULL;
  }
  return status;
}

static void keep_first(hlo_registry *registry, int count) {
  while (registry->count > count) {
    entry *last = &registry->entries[--registry->count];
    free(last->name);
    free(last->attributes);
  }
}

void hlo_registry_destroy(hlo_registry *registry) {
  if (!registry) return;
  keep_first(registry, 0);
  free(registry->entries);
  free(registry);
}

hlo_status hlo_registry_add(hlo_registry *registry, const char *name, int operand_count,
                            hlo_generator generator, void *context, hlo_error *error) {
  if (!registry || !name || !generator)
    return hlo_fail(error, HLO_INVALID_ARGUMENT, "the registry, the name or the generator is NULL");
  if (!*name || strchr(name, ','))  // commas separate the links of a chain
    return hlo_fail(error, HLO_INVALID_ARGUMENT, "the name '%s' is empty or has a comma", name);
  if (operand_count < HLO_ANY_OPERAND_COUNT)
    return hlo_fail(error, HLO_INVALID_ARGUMENT, "%s: cannot take %d operands", name,
                    operand_count);
  if (hlo_registry_find(registry, name) >= 0)
    return hlo_fail(error, HLO_ALREADY_EXISTS, "'%s' is already registered", name);

  entry *entries = realloc(registry->entries, ((size_t)registry->count + 1) * sizeof *entries);
  if (entries) registry->entries = entries;
  char *copy = entries ? strdup(name) : NULL;
  if (!copy) return hlo_fail(error, HLO_OUT_OF_MEMORY, "out of memory");
  entries[registry->count++] = (entry){
      .name = copy, .operand_count = operand_count, .generator = generator, .context = context};
  return HLO_OK;
}

hlo_status hlo_registry_declare_attributes(hlo_registry *registry, const char *name,
                                           const char *declaration, hlo_error *error) {
  int index = hlo_registry_find(registry, name);
  if (index < 0) return hlo_fail(error, HLO_NOT_FOUND, "unknown op '%s'", name ? name : "");
  if (!declaration || !hlo_attributes_well_declared(declaration))
    return hlo_fail(error, HLO_INVALID_ARGUMENT, "%s: '%s' is no list of name:kind", name,
                    declaration ? declaration : "NULL");
  entry *op = &registry->entries[index];
  if (op->attributes || index < registry->sealed)
    return hlo_fail(error, HLO_ALREADY_EXISTS, "%s: its attributes are already settled", name);
  op->attributes = strdup(declaration);
  return op->attributes ? HLO_OK : hlo_fail(error, HLO_OUT_OF_MEMORY, "out of memory");
}

hlo_status hlo_registry_add_all_or_none(hlo_registry *registry, const hlo_plugin *plugin,
                                        hlo_error *error) {
  int count = registry->count, sealed = registry->sealed;
  registry->sealed = count;
  hlo_status status = plugin->add_ops(registry, error);
  registry->sealed = sealed;
  if (status != HLO_OK) keep_first(registry, count);
  return status;
}

int hlo_registry_count(const hlo_registry *registry) { return registry ? registry->count : 0; }

static entry entry_at(const hlo_registry *registry, int index) {
  return index >= 0 && index < hlo_registry_count(registry) ? registry->entries[index] : (entry){0};
}

const char *hlo_registry_name(const hlo_registry *registry, int index) {
  return entry_at(registry, index).name;
}

int hlo_registry_operand_count(const hlo_registry *registry, int index) {
  return entry_at(registry, index).operand_count;
}

const char *hlo_registry_attributes(const hlo_registry *registry, int index) {
  return entry_at(registry, index).attributes;
}

int hlo_registry_find(const hlo_registry *registry, const char *name) {
  for (int i = 0; name && i < hlo_registry_count(registry); i++)
    if (!strcmp(registry->entries[i].name, name)) return i;
  return -1;
}

// Finds the op of that name, if it takes `count` operands; otherwise the builder gets an error.
static bool resolve(const hlo_registry *registry, hlo_builder *b, const char *name, int count,
                    entry *op) {
  *op = entry_at(registry, hlo_registry_find(registry, name));
  if (!registry || !name)
    hlo_builder_fail(b, HLO_INVALID_ARGUMENT, "the registry or an op's name is NULL");
  else if (!op->generator)
    hlo_builder_reject(b, HLO_NOT_FOUND, "unknown op '%s'", name);
  else if (op->operand_count != HLO_ANY_OPERAND_COUNT && op->operand_count != count)
    hlo_builder_reject(b, HLO_INVALID_ARGUMENT, "%s: takes %d operands, not %d", name,
                       op->operand_count, count);
  else
    return true;
  return false;
}

// Marks the ops from `first` on as one application, over the marks of any inside it.
static bool label_ops(hlo_builder *b, int first, const char *name) {
  const char *label = hlo_builder_text(b, name);
  for (int id = first; label && id < b->module->op_count; id++)
    if (b->module->ops[id]->opcode != HLO_OP_PARAMETER) b->module->ops[id]->label = label;
  return label;
}

hlo_op *hlo_registry_apply(const hlo_registry *registry, hlo_builder *b, const char *name,
                           int count, hlo_op *const *operands, const hlo_attributes *attributes) {
  entry op = {0};
  if (!resolve(registry, b, name, count, &op) || !hlo_builder_accepts(b, name, count, operands))
    return NULL;
  if (op.attributes && !hlo_attributes_check(b, attributes, op.attributes))
    return hlo_builder_blame(b, op.name);
  int first = b->module->op_count;
  hlo_op *result = op.generator(op.context, b, count, operands, attributes);
  if (!hlo_module_holds(b->module, result))
    hlo_builder_reject(b, HLO_INVALID_ARGUMENT, "the generator returned %s",
                       result ? "an op of another builder" : "NULL without an error");
  return label_ops(b, first, op.name) ? result : hlo_builder_blame(b, op.name);
}

hlo_op *hlo_registry_compose(const hlo_registry *registry, hlo_op *x, int count,
                             const char *const *names) {
  hlo_builder *b = hlo_op_builder(x);
  if (!hlo_builder_accepts(b, "compose", 1, &x)) return NULL;
  if (count < 0 || (count && !names))
    return hlo_builder_reject(b, HLO_INVALID_ARGUMENT, "compose: no list of %d names", count);
  for (int i = 0; i < count; i++)
    if (!resolve(registry, b, names[i], 1, &(entry){0})) return NULL;
  for (int i = 0; x && i < count; i++) x = hlo_registry_apply(registry, b, names[i], 1, &x, NULL);
  return x;
}
