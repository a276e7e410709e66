// The builder, as readers and passes use it.
#ifndef HLO_BUILDER_BUILDER_H
#define HLO_BUILDER_BUILDER_H

#include "hlo/graph.h"
#include "hlofuse/builder.h"

// Appends a copy of `prototype`, checked by its shape rule, with no implicit broadcasting. Its
// `shape` is needed only where the rule cannot infer it. The lists and the attributes are
// copied and the callees are retained; the shape, literal and label must outlive the module.
// Returns NULL after any error, or if an operand is NULL.
hlo_op *hlo_builder_add(hlo_builder *b, const hlo_op *prototype);

// Lets calls nest HLO_PASS_DEPTH deeper.
void hlo_builder_serve_pass(hlo_builder *b);

// Keeps `module` alive for as long as the module being built, which may then point into it.
void hlo_builder_retain(hlo_builder *b, const hlo_module *module);

// A shape, or zeroed memory, that lives as long as the module being built. NULL after any error.
const hlo_shape *hlo_builder_shape(hlo_builder *b, hlo_type type, int rank, const int64_t *dims);
const hlo_shape *hlo_builder_tuple_shape(hlo_builder *b, int count,
                                         const hlo_shape *const *elements);
void *hlo_builder_allocate(hlo_builder *b, size_t count, size_t size);

#endif
