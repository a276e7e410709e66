// What the builder's own files, and the registry, share.
#ifndef HLO_BUILDER_STATE_H
#define HLO_BUILDER_STATE_H

#include "base/job.h"
#include "builder/builder.h"

struct hlo_builder {
  hlo_module *module;  // one reference, so that handles outlive the finished module's owner
  int op_capacity;
  int rule_depth;  // of the custom gradient rules that it is inside
  bool finished, in_pass;
  const hlo_shape *scalar_shapes[HLO_TYPE_COUNT];  // by type, made when first needed
  const struct hlo_donation *donations;            // the latest first
  hlo_error error;                                 // the first; until then its status is HLO_OK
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

// Sets the donors of a module whose parameters are listed, given the shape of its root.
void hlo_builder_pair_donations(hlo_builder *b, const hlo_shape *result);

// ---- For writing builder functions

// An attribute that is one number; and members of a prototype, from the items of their lists. All
// last to the end of the enclosing block.
// clang-format off
#define HLO_ONE(number) {1, &(int64_t){number}}
#define HLO_ATTRIBUTES(...) \
  .attribute_count = HLO_COUNT(((hlo_ints[]){__VA_ARGS__})), .attributes = (hlo_ints[]){__VA_ARGS__}
#define HLO_OPERANDS(...) \
  .operand_count = HLO_COUNT(((hlo_op *[]){__VA_ARGS__})), .operands = (hlo_op *[]){__VA_ARGS__}
#define HLO_CALLEES(...)                                             \
  .callee_count = HLO_COUNT(((const hlo_module *[]){__VA_ARGS__})), \
  .callees = (const hlo_module *[]){__VA_ARGS__}
// clang-format on

// The shape that an op states for its result, or NULL with an error that names the op.
const hlo_shape *hlo_builder_result(hlo_builder *b, hlo_opcode opcode, hlo_type type, int rank,
                                    const int64_t *dims);

// Adds an op with a fixed list of operands to the builder of the first that is not NULL.
hlo_op *hlo_builder_apply(const hlo_op *prototype);

// Appends to a prototype's operands. On a bad list, or exhausted memory, `b` has an error.
void hlo_builder_append(hlo_builder *b, hlo_op *prototype, int count, hlo_op *const *operands);

// `list`, or where that is NULL `count` times `fill`, which is 0 or 1.
hlo_ints hlo_ints_or(int count, const int64_t *list, int fill);
// The same, with 0, 1, 2 and so on.
hlo_ints hlo_ints_or_in_order(int count, const int64_t *list);

// hlo_combiner_create for the type of x. NULL, with an error in x's builder, on failure.
hlo_module *hlo_builder_combiner(hlo_op *x, hlo_op *(*combine)(hlo_op *lhs, hlo_op *rhs));

// Writes HLO_WINDOW_LIST_COUNT attributes, with the defaults filled in.
void hlo_window_attributes(const hlo_window *window, hlo_ints *attributes);

// Appends operands, each converted to the type of the combiner's parameter of the same number if
// that is a wider one of its kind. StableHLO allows this difference, and the graph does not.
void hlo_builder_append_promoted(hlo_builder *b, hlo_op *prototype, int count,
                                 hlo_op *const *operands, const hlo_module *combiner);

#endif
