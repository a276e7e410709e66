// Cheap values that a later kernel computes again, where they would have been stored for it.
#include "tests/support/passes.h"

enum { ROWS = 1 << 12, COLUMNS = 8 };

typedef hlo_op *unary(hlo_op *);

// The arrays that the kernels write, where a product's h and kept(h) are both read after a second.
static int arrays_written(unary *kept, int64_t rows) {
  hlo_op *x = hlo_parameter(b, 0, HLO_F32, DIMS(rows, COLUMNS), NULL);
  hlo_op *w = hlo_parameter(b, 1, HLO_F32, DIMS(COLUMNS, COLUMNS), NULL);
  hlo_op *h = hlo_dot(x, w), *residual = kept(h);
  hlo_op *later = hlo_dot(hlo_tanh(hlo_add(residual, h)), w);
  const hlo_module *module = built(hlo_add(hlo_mul(later, residual), h));
  const hlo_module *fused = alike(
      module, hlo_fused_module(job, module, &(hlo_device){0}, &(hlo_options){.fusion = true}));
  int count = 0;
  for (int id = 0; id < fused->op_count; id++)
    if (fused->ops[id]->opcode == HLO_OP_FUSION) count += fused->ops[id]->shape->leaf_count;
  return count;
}

static hlo_op *square(hlo_op *x) { return hlo_mul(x, x); }

JOB_TEST(recompute, a_square_is_not_stored) { cr_expect_eq(arrays_written(square, ROWS), 3); }
JOB_TEST(recompute, a_math_function_is_stored) { cr_expect_eq(arrays_written(hlo_sin, ROWS), 4); }
JOB_TEST(recompute, a_small_array_is_stored) { cr_expect_eq(arrays_written(square, 16), 4); }
