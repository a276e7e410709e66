// Biases, scales and matrix products.
#include "client_lib/library/support.h"

// `part`, lined up with x's dimensions from `axis` on.
static hlo_op *placed(const char *name, hlo_op *x, hlo_op *part, int axis) {
  if (!hlo_takes_pair(name, HLO_ARITHMETIC, x, part) || !hlo_takes_axis(name, x, &axis))
    return NULL;
  int64_t places[HLO_MAX_RANK];
  for (int d = 0; d < hlo_op_rank(part); d++) {
    places[d] = axis + d;
    if (axis + d >= hlo_op_rank(x) || hlo_op_dims(x)[axis + d] != hlo_op_dims(part)[d])
      return HLO_REFUSE(x, "%s: %s does not match %s from axis %d", name, HLO_OP_TEXT(part),
                        HLO_OP_TEXT(x), axis);
  }
  return hlo_broadcast_in_dim(part, hlo_op_rank(x), hlo_op_dims(x), hlo_op_rank(part), places);
}

hlo_op *hlo_bias_add(hlo_op *x, hlo_op *bias, int axis) {
  return hlo_add(x, placed("bias-add", x, bias, axis));
}

hlo_op *hlo_scale(hlo_op *x, hlo_op *scale, hlo_op *bias, int axis) {
  hlo_op *factor = widened(placed("scale", x, scale, axis));
  hlo_op *y = hlo_mul(widened(x), factor);
  if (bias) y = hlo_add(y, widened(placed("scale", x, bias, axis)));
  return narrowed(y, x);
}

// The length of a batch dimension, counting from the last; 1 if x has too few.
static int64_t batch_length(const hlo_op *x, int place) {
  int d = hlo_op_rank(x) - 3 - place;
  return d < 0 ? 1 : hlo_op_dims(x)[d];
}

// x with the batch dimensions that it and `other` broadcast to.
static hlo_op *with_common_batch(hlo_op *x, hlo_op *other) {
  int own = hlo_op_rank(x), rank = own > hlo_op_rank(other) ? own : hlo_op_rank(other);
  int64_t dims[HLO_MAX_RANK], places[HLO_MAX_RANK];
  for (int d = 0; d < rank; d++) {
    dims[d] = d < rank - own ? 1 : hlo_op_dims(x)[d - rank + own];
    if (d < rank - 2 && dims[d] == 1) dims[d] = batch_length(other, rank - 3 - d);
    places[d] = d;
  }
  return hlo_broadcast_in_dim(x, rank, dims, own, places + rank - own);
}

static bool can_multiply(hlo_op *lhs, hlo_op *rhs, bool transpose_lhs, bool transpose_rhs) {
  int lhs_rank = hlo_op_rank(lhs), rhs_rank = hlo_op_rank(rhs);
  if (lhs_rank < 2 || rhs_rank < 2) return false;
  for (int place = 0; place < lhs_rank - 2; place++) {
    int64_t m = batch_length(lhs, place), n = batch_length(rhs, place);
    if (m != n && m != 1 && n != 1) return false;
  }
  return hlo_op_dims(lhs)[lhs_rank - 1 - transpose_lhs] ==
         hlo_op_dims(rhs)[rhs_rank - 2 + transpose_rhs];
}

static hlo_op *wide_product(const char *name, unsigned types, hlo_op *lhs, hlo_op *rhs,
                            bool transpose_lhs, bool transpose_rhs) {
  if (!hlo_takes_pair(name, types, lhs, rhs)) return NULL;
  if (!can_multiply(lhs, rhs, transpose_lhs, transpose_rhs))
    return HLO_REFUSE(lhs, "%s: cannot multiply %s%s by %s%s", name, HLO_OP_TEXT(lhs),
                      transpose_lhs ? " transposed" : "", HLO_OP_TEXT(rhs),
                      transpose_rhs ? " transposed" : "");
  hlo_dot_config config = {.result_type = hlo_type_widened(hlo_op_type(lhs))};
  if (hlo_op_rank(rhs) > 2) {  // one matrix serves all of lhs's as it is
    lhs = with_common_batch(lhs, rhs);
    rhs = lhs ? with_common_batch(rhs, lhs) : NULL;
    if (!rhs) return NULL;
    config.lhs_batch = config.rhs_batch = hlo_ints_or_in_order(hlo_op_rank(rhs) - 2, NULL);
  }
  config.lhs_contracting = (hlo_ints)HLO_ONE(hlo_op_rank(lhs) - 1 - transpose_lhs);
  config.rhs_contracting = (hlo_ints)HLO_ONE(hlo_op_rank(rhs) - 2 + transpose_rhs);
  return hlo_dot_general(lhs, rhs, &config);
}

hlo_op *hlo_matmul(hlo_op *lhs, hlo_op *rhs, bool transpose_lhs, bool transpose_rhs) {
  return narrowed(wide_product("matmul", HLO_ARITHMETIC, lhs, rhs, transpose_lhs, transpose_rhs),
                  lhs);
}

hlo_op *hlo_gemm(hlo_op *lhs, hlo_op *rhs, hlo_op *addend, double alpha, double beta,
                 bool transpose_lhs, bool transpose_rhs) {
  if (addend && !hlo_takes_pair("gemm", HLO_FLOATS, lhs, addend)) return NULL;
  hlo_op *y = wide_product("gemm", HLO_FLOATS, lhs, rhs, transpose_lhs, transpose_rhs);
  y = with_scalar(hlo_mul, y, alpha);
  if (addend && beta != 0) y = hlo_add(y, with_scalar(hlo_mul, widened(addend), beta));
  return narrowed(y, lhs);
}

hlo_op *hlo_fully_connected(hlo_op *x, hlo_op *weights, hlo_op *bias) {
  const char *name = "fully-connected";
  if (!hlo_takes_pair(name, HLO_ARITHMETIC, x, weights) ||
      (bias && !hlo_takes_pair(name, HLO_ARITHMETIC, x, bias)))
    return NULL;
  int last = hlo_op_rank(x) - 1;
  if (last < 0 || hlo_op_rank(weights) != 2 || hlo_op_dims(weights)[1] != hlo_op_dims(x)[last])
    return HLO_REFUSE(x, "%s: weights of %s do not fit %s", name, HLO_OP_TEXT(weights),
                      HLO_OP_TEXT(x));
  hlo_dot_config config = {.lhs_contracting = HLO_ONE(last),
                           .rhs_contracting = HLO_ONE(1),
                           .result_type = hlo_type_widened(hlo_op_type(x))};
  hlo_op *y = hlo_dot_general(x, weights, &config);
  if (bias) y = hlo_add(y, placed(name, y, widened(bias), -1));
  return narrowed(y, x);
}
