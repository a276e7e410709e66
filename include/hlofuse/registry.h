// Composition ops: a registry from names, such as "Relu", to the generators that build them.
#ifndef HLOFUSE_REGISTRY_H
#define HLOFUSE_REGISTRY_H

#include "hlofuse/builder.h"

#ifdef __cplusplus
extern "C" {
#endif

// Named settings for one application of an op. NULL stands for none.
typedef struct hlo_attributes hlo_attributes;

HLO_API HLO_MUST_USE hlo_status hlo_attributes_create(hlo_attributes **out, hlo_error *error);
HLO_API void hlo_attributes_destroy(hlo_attributes *attributes);
// These copy the name and the value, and replace any earlier value of that name.
HLO_API HLO_MUST_USE hlo_status hlo_attributes_set_float(hlo_attributes *attributes,
                                                         const char *name, double value,
                                                         hlo_error *error);
HLO_API HLO_MUST_USE hlo_status hlo_attributes_set_int(hlo_attributes *attributes, const char *name,
                                                       int64_t value, hlo_error *error);
HLO_API HLO_MUST_USE hlo_status hlo_attributes_set_string(hlo_attributes *attributes,
                                                          const char *name, const char *value,
                                                          hlo_error *error);
HLO_API HLO_MUST_USE hlo_status hlo_attributes_set_ints(hlo_attributes *attributes,
                                                        const char *name, int count,
                                                        const int64_t *values, hlo_error *error);
HLO_API bool hlo_attributes_has(const hlo_attributes *attributes, const char *name);
// These give `fallback` if there is no value of that name and kind. An int also reads as a float.
// A string lasts as long as the attributes.
HLO_API double hlo_attributes_get_float(const hlo_attributes *attributes, const char *name,
                                        double fallback);
HLO_API int64_t hlo_attributes_get_int(const hlo_attributes *attributes, const char *name,
                                       int64_t fallback);
HLO_API const char *hlo_attributes_get_string(const hlo_attributes *attributes, const char *name,
                                              const char *fallback);
// The list lasts as long as the attributes; an int also reads as a list of one. If there is none of
// that name, the result is NULL and *count is 0.
HLO_API const int64_t *hlo_attributes_get_ints(const hlo_attributes *attributes, const char *name,
                                               int *count);

// Builds an op in `b` and returns its result, or returns hlo_builder_fail(b, ...). The operands are
// as many as were registered, all in `b`, and none is NULL. It may apply other registered ops.
typedef hlo_op *(*hlo_generator)(void *context, hlo_builder *b, int count, hlo_op *const *operands,
                                 const hlo_attributes *attributes);

// Any number of threads may use a registry at once, so long as none adds to it.
typedef struct hlo_registry hlo_registry;

enum { HLO_ANY_OPERAND_COUNT = -1 };

// The new registry holds the standard ops: the element-wise ones and the op library, under
// TensorFlow's names where it has them. docs/library.md lists them.
HLO_API HLO_MUST_USE hlo_status hlo_registry_create(hlo_registry **out, hlo_error *error);
HLO_API void hlo_registry_destroy(hlo_registry *registry);
// The name is copied, and is not empty and has no comma; one already taken is HLO_ALREADY_EXISTS.
// `context` is passed to the generator, and stays the caller's.
HLO_API HLO_MUST_USE hlo_status hlo_registry_add(hlo_registry *registry, const char *name,
                                                 int operand_count, hlo_generator generator,
                                                 void *context, hlo_error *error);
// Says which attributes a registered op takes, as in "axis:int epsilon:float? padding:string
// strides:ints?", where ? marks an optional one; "" is none. From then on, applying the op with an
// attribute that is unknown, missing or of another kind is an error. The text is copied.
HLO_API HLO_MUST_USE hlo_status hlo_registry_declare_attributes(hlo_registry *registry,
                                                                const char *name,
                                                                const char *declaration,
                                                                hlo_error *error);

// Ops are numbered in the order they were added. A name lasts as long as the registry; an index out
// of range gives NULL or 0.
HLO_API int hlo_registry_count(const hlo_registry *registry);
HLO_API const char *hlo_registry_name(const hlo_registry *registry, int index);
HLO_API int hlo_registry_operand_count(const hlo_registry *registry, int index);
// As declared; NULL if they never were.
HLO_API const char *hlo_registry_attributes(const hlo_registry *registry, int index);
// The index of a name, or -1.
HLO_API int hlo_registry_find(const hlo_registry *registry, const char *name);

// Builds the named op. Errors go to the builder, as for any op; an unknown name is HLO_NOT_FOUND.
HLO_API hlo_op *hlo_registry_apply(const hlo_registry *registry, hlo_builder *b, const char *name,
                                   int count, hlo_op *const *operands,
                                   const hlo_attributes *attributes);
// Applies unary ops to x, names[0] first. Every name is checked before anything is built.
HLO_API hlo_op *hlo_registry_compose(const hlo_registry *registry, hlo_op *x, int count,
                                     const char *const *names);

// ---- Plugins

// Adds the ops of the plugin in that file; see plugin.h. This runs the plugin's code, which then
// stays in the process. On failure the registry is as it was.
HLO_API HLO_MUST_USE hlo_status hlo_registry_load_plugin(hlo_registry *registry, const char *path,
                                                         hlo_error *error);

// Goes up when the structs below change, or a function of the API changes its meaning or arguments.
// A new function changes nothing, because a plugin asks for functions by name.
enum { HLO_PLUGIN_VERSION = 1 };

// A function of the API that a plugin calls. The loader fills in its address.
typedef struct hlo_plugin_import {
  const char *name;
  void (*function)(void);
} hlo_plugin_import;

// What a plugin exports under the name hlo_plugin_entry.
typedef struct hlo_plugin {
  int version;
  hlo_plugin_import *imports, *imports_end;
  hlo_status (*add_ops)(hlo_registry *registry, hlo_error *error);
} hlo_plugin;

#ifdef __cplusplus
}
#endif
#endif
