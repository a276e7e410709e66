// The named settings that a generator is given.
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/error.h"
#include "hlofuse/registry.h"

typedef struct attribute {
  const struct attribute *older;
  const char *name;
  enum { FLOAT, INT, STRING } kind;
  union {
    double real;
    int64_t integer;
    const char *string;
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

static const attribute *find(const hlo_attributes *attributes, const char *name) {
  const attribute *found = attributes && name ? attributes->newest : NULL;
  while (found && strcmp(found->name, name) != 0) found = found->older;
  return found;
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
