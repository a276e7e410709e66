// What the rules of solvers and factorisations build with. These work on each matrix in the last
// two dimensions, and like builder functions, take and give NULL after an error.
#ifndef HLO_CLIENT_LIB_GRADIENT_MATRICES_H
#define HLO_CLIENT_LIB_GRADIENT_MATRICES_H

#include "builder/state.h"
#include "client_lib/gradient/backward.h"

static inline hlo_op *transposed(hlo_op *a) {
  int rank = hlo_op_rank(a);
  int64_t order[HLO_MAX_RANK];
  for (int i = 0; i < rank; i++) order[i] = i < rank - 2 ? i : 2 * rank - 3 - i;
  return hlo_transpose(a, rank, order);
}

static inline hlo_op *adjoint(hlo_op *a) { return hlo_conjugate(transposed(a)); }

static inline hlo_op *product(hlo_op *a, hlo_op *b) {
  int rank = hlo_op_rank(a);
  hlo_ints batch = hlo_ints_or_in_order(rank - 2, NULL);
  hlo_dot_config config = {batch, HLO_ONE(rank - 1), batch, HLO_ONE(rank - 2),
                           .precision = {HLO_PRECISION_HIGHEST, HLO_PRECISION_HIGHEST}};
  return hlo_dot_general(a, b, &config);
}

// For each element, its row or else its column.
static inline hlo_op *places(hlo_op *a, bool rows) {
  int rank = hlo_op_rank(a);
  return hlo_iota(hlo_op_builder(a), HLO_S32, rank, hlo_op_dims(a), rank - 1 - rows);
}

// Whether each element's row compares so with its column.
static inline hlo_op *in_triangle(hlo_op *a, hlo_direction direction) {
  return hlo_compare(places(a, true), places(a, false), direction, false);
}

static inline hlo_op *triangle(hlo_op *a, hlo_direction direction) {
  return hlo_masked(in_triangle(a, direction), a);
}

// The lower or upper triangle, with half the diagonal.
static inline hlo_op *half(hlo_op *a, bool is_lower) {
  hlo_op *diagonal = hlo_mul(triangle(a, HLO_EQ), hlo_scalar_like(a, 0.5));
  return hlo_add(triangle(a, is_lower ? HLO_GT : HLO_LT), diagonal);
}

// From the gradient by a Hermitian matrix, the one by the triangle that stands for it.
static inline hlo_op *by_triangle(hlo_op *g, bool is_lower) {
  return half(hlo_add(g, adjoint(g)), is_lower);
}

#endif
