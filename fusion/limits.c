// Refusing a module that is too large to compile, before a pass spends time or memory on it.
#include <math.h>

#include "fusion/passes.h"

enum {
  // Calls that nest can double the op count at each level. This many take about a gigabyte.
  MAX_INLINED_OPS = 1 << 21,
  // More than a process can address. The bits to spare let passes add and scale sizes freely.
  MAX_BYTES_LOG2 = 48,
};

// Passes compute the strides of an empty array too.
static int64_t span(const hlo_shape *shape) {
  int64_t bytes = hlo_type_size(shape->type);
  for (int i = 0; i < shape->rank; i++) bytes *= shape->dims[i] ? shape->dims[i] : 1;
  return bytes;
}

// Padding and dilation let a window be larger than any array, and passes multiply its sizes too.
static bool has_huge_window(const hlo_op *op) {
  if (op->opcode != HLO_OP_REDUCE_WINDOW && op->opcode != HLO_OP_SELECT_AND_SCATTER &&
      op->opcode != HLO_OP_CONVOLUTION)
    return false;
  const hlo_ints *lists = op->attributes;
  double limit = ldexp(1, MAX_BYTES_LOG2), taps = 1;
  for (int i = 0; i < lists[HLO_WINDOW_SIZES].count; i++) {
    taps *= (double)lists[HLO_WINDOW_SIZES].at[i];
    for (int list = 0; list < HLO_WINDOW_LIST_COUNT; list++)
      if (i < lists[list].count && fabs((double)lists[list].at[i]) > limit) return true;
  }
  return taps > limit;
}

// Adds the ops of the module's callees, once for each use, but stops just past the limit.
static int64_t check_ops(hlo_job *job, const hlo_module *module, int64_t inlined) {
  for (int id = 0; id < module->op_count && inlined <= MAX_INLINED_OPS; id++) {
    const hlo_op *op = module->ops[id];
    if (span(op->shape) > INT64_C(1) << MAX_BYTES_LOG2)
      hlo_job_fail(job, HLO_UNSUPPORTED, "%s: %s is too large to compile: the limit is 2^%d bytes",
                   hlo_op_table[op->opcode].name, HLO_SHAPE_TEXT(op->shape), MAX_BYTES_LOG2);
    if (has_huge_window(op))
      hlo_job_fail(job, HLO_UNSUPPORTED,
                   "%s: the window is too large to compile: the limit is 2^%d elements",
                   hlo_op_table[op->opcode].name, MAX_BYTES_LOG2);
    for (int i = 0; i < op->callee_count; i++)
      inlined = check_ops(job, op->callees[i], inlined + op->callees[i]->op_count);
  }
  return inlined;
}

void hlo_check_limits(hlo_job *job, const hlo_module *module) {
  if (check_ops(job, module, 0) > MAX_INLINED_OPS)
    hlo_job_fail(job, HLO_UNSUPPORTED, "inlining the calls of '%s' would add more than %d ops",
                 module->name, MAX_INLINED_OPS);
}
