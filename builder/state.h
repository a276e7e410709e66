// What the builder's own files, and the registry, share.
#ifndef HLO_BUILDER_STATE_H
#define HLO_BUILDER_STATE_H

#include "base/error.h"
#include "builder/builder.h"

struct hlo_builder {
  hlo_module *module;  // one reference, so that handles outlive the finished module's owner
  int op_capacity;
  bool finished;
  const hlo_shape *scalar_shapes[HLO_TUPLE];  // by type, made when first needed
  hlo_error error;                            // the first; until then its status is HLO_OK
};

// Records an error, unless there already is one. Returns NULL.
hlo_op *hlo_builder_reject(hlo_builder *b, hlo_status status, const char *format, ...)
    HLO_PRINTF(3);
// Starts the message of the error just recorded with the name of the op at fault. Returns NULL.
hlo_op *hlo_builder_blame(hlo_builder *b, const char *name);

// Whether the op called `name` can be built on these operands: `b` exists, is not finished and has
// no error, and holds them all. If not, `b` has an error.
bool hlo_builder_accepts(hlo_builder *b, const char *name, int count, hlo_op *const *operands);

// A copy of `text` that lives as long as the module being built. NULL for NULL, or after any error.
const char *hlo_builder_text(hlo_builder *b, const char *text);

#endif
