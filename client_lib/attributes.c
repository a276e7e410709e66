// The named settings that a generator is given, and their check against an op's declaration.
#include "client_lib/attributes.h"

#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/error.h"
#include "builder/state.h"

typedef enum { FLOAT, INT, STRING, INTS, KIND_COUNT } kind;
static const char *const kind_names[KIND_COUNT] = {"float", "int", "string", "ints"};

typedef struct attribute {
  const struct attribute *older;
  const char *name;
  kind kind;
  union {
    double real;
    int64_t integer;
    const char *string;
    hlo_ints list;
  };
} attribute;

// A newer value hides an older one of the same name.
struct hlo_attributes {
  hlo_arena arena;
  const attribute *newest;
};

hlo_status hlo_attributes_create(hlo_attributes **out, hlo_error *error) {
  if (!out) return hlo_fail(error, HLO_INVALID_ARGUMENT, "hlo_attributes_create: `out` is NULL");
  *out = calloc(1, sizeof **out);
  return *out ? HLO_OK : hlo_fail(error, HLO_OUT_OF_MEMORY, "out of memory");
}

void hlo_attributes_destroy(hlo_attributes *attributes) {
  if (attributes) hlo_arena_free(&attributes->arena);
  free(attributes);
}

static bool keep_text(hlo_arena *arena, const char **text) {
  *text = hlo_arena_copy(arena, *text, strlen(*text) + 1, 1);
  return *text;
}

static hlo_status set(hlo_attributes *attributes, attribute value, hlo_error *error) {
  if (!attributes || !value.name || (value.kind == STRING && !value.string))
    return hlo_fail(error, HLO_INVALID_ARGUMENT, "the attributes, the name or the value is NULL");
  hlo_arena *arena = &attributes->arena;
  attribute *added = hlo_arena_copy(arena, &value, 1, sizeof value);
  if (!added || !keep_text(arena, &added->name) ||
      (value.kind == STRING && !keep_text(arena, &added->string)))
    return hlo_fail(error, HLO_OUT_OF_MEMORY, "out of memory");
  added->older = attributes->newest;
  attributes->newest = added;
  return HLO_OK;
}

hlo_status hlo_attributes_set_float(hlo_attributes *attributes, const char *name, double value,
                                    hlo_error *error) {
  return set(attributes, (attribute){.name = name, .kind = FLOAT, .real = value}, error);
}

hlo_status hlo_attributes_set_int(hlo_attributes *attributes, const char *name, int64_t value,
                                  hlo_error *error) {
  return set(attributes, (attribute){.name = name, .kind = INT, .integer = value}, error);
}

hlo_status hlo_attributes_set_string(hlo_attributes *attributes, const char *name,
                                     const char *value, hlo_error *error) {
  return set(attributes, (attribute){.name = name, .kind = STRING, .string = value}, error);
}

hlo_status hlo_attributes_set_ints(hlo_attributes *attributes, const char *name, int count,
                                   const int64_t *values, hlo_error *error) {
  if (!attributes || count < 0 || (count && !values))
    return hlo_fail(error, HLO_INVALID_ARGUMENT, "no attributes, or no list of %d numbers", count);
  int64_t *copy = hlo_arena_allocate(&attributes->arena, (size_t)count + 1, sizeof *copy);
  if (!copy) return hlo_fail(error, HLO_OUT_OF_MEMORY, "out of memory");
  for (int i = 0; i < count; i++) copy[i] = values[i];
  return set(attributes, (attribute){.name = name, .kind = INTS, .list = {count, copy}}, error);
}

static bool spells(const char *word, const char *text, size_t length) {
  return !strncmp(word, text, length) && !word[length];
}

static const attribute *find_spelled(const hlo_attributes *attributes, const char *name,
                                     size_t length) {
  const attribute *found = attributes ? attributes->newest : NULL;
  while (found && !spells(found->name, name, length)) found = found->older;
  return found;
}

static const attribute *find(const hlo_attributes *attributes, const char *name) {
  return name ? find_spelled(attributes, name, strlen(name)) : NULL;
}

bool hlo_attributes_has(const hlo_attributes *attributes, const char *name) {
  return find(attributes, name);
}

double hlo_attributes_get_float(const hlo_attributes *attributes, const char *name,
                                double fallback) {
  const attribute *found = find(attributes, name);
  if (found && found->kind == INT) return (double)found->integer;
  return found && found->kind == FLOAT ? found->real : fallback;
}

int64_t hlo_attributes_get_int(const hlo_attributes *attributes, const char *name,
                               int64_t fallback) {
  const attribute *found = find(attributes, name);
  return found && found->kind == INT ? found->integer : fallback;
}

const char *hlo_attributes_get_string(const hlo_attributes *attributes, const char *name,
                                      const char *fallback) {
  const attribute *found = find(attributes, name);
  return found && found->kind == STRING ? found->string : fallback;
}

const int64_t *hlo_attributes_get_ints(const hlo_attributes *attributes, const char *name,
                                       int *count) {
  const attribute *found = find(attributes, name);
  hlo_ints list = {0};
  if (found && found->kind == INT) list = (hlo_ints){1, &found->integer};
  if (found && found->kind == INTS) list = found->list;
  if (count) *count = list.count;
  return list.at;
}

// ---- Declarations

typedef struct {
  const char *name;
  size_t length;
  kind kind;  // KIND_COUNT if the text is malformed
  bool is_optional;
} declared;

// Reads one "name:kind" or "name:kind?", and moves past it. False at the end of the text.
static bool read_declared(const char **text, declared *out) {
  const char *name = *text + strspn(*text, " ");
  const char *colon = name + strcspn(name, ": "), *end = colon + strcspn(colon, " ");
  *text = end;
  if (end == name) return false;
  *out = (declared){name, (size_t)(colon - name), KIND_COUNT, end[-1] == '?'};
  for (kind k = 0; *colon == ':' && out->length && k < KIND_COUNT; k++)
    if (spells(kind_names[k], colon + 1, (size_t)(end - colon - 1 - out->is_optional)))
      out->kind = k;
  return true;
}

bool hlo_attributes_well_declared(const char *declaration) {
  for (declared d = {0}; read_declared(&declaration, &d);)
    if (d.kind == KIND_COUNT) return false;
  return true;
}

static bool declares(const char *declaration, const char *name) {
  for (declared d = {0}; read_declared(&declaration, &d);)
    if (spells(name, d.name, d.length)) return true;
  return false;
}

bool hlo_attributes_check(hlo_builder *b, const hlo_attributes *attributes,
                          const char *declaration) {
  for (const attribute *a = attributes ? attributes->newest : NULL; a; a = a->older)
    if (!declares(declaration, a->name))
      return hlo_builder_reject(b, HLO_INVALID_ARGUMENT, "has no attribute '%s'; it takes %s",
                                a->name, *declaration ? declaration : "none");
  for (declared d = {0}; read_declared(&declaration, &d);) {
    const attribute *a = find_spelled(attributes, d.name, d.length);
    if (!a && !d.is_optional)
      return hlo_builder_reject(b, HLO_INVALID_ARGUMENT, "needs the attribute '%.*s'",
                                (int)d.length, d.name);
    if (a && d.kind != KIND_COUNT && a->kind != d.kind && (a->kind != INT || d.kind == STRING))
      return hlo_builder_reject(b, HLO_INVALID_ARGUMENT, "the attribute '%s' is %s, not %s",
                                a->name, kind_names[a->kind], kind_names[d.kind]);
  }
  return true;
}
