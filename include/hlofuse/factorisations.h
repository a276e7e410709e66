// Matrix factorisations. See builder.h for the conventions.
//
// Each takes the m by n matrices in a's last two dimensions, of type f32, f64, c64 or c128, and
// gives a tuple. Below, k is the lesser of m and n, and x* is the conjugate transpose. They are
// custom calls to LAPACK, which is loaded when one is first compiled: see docs/ops.md.
#ifndef HLOFUSE_FACTORISATIONS_H
#define HLOFUSE_FACTORISATIONS_H

#include "hlofuse/builder.h"

#ifdef __cplusplus
extern "C" {
#endif

// (lu, s32 pivots[k], s32 permutation[m]), where row i of l u is row permutation[i] of a. `lu`
// holds u, and below the diagonal l, whose own diagonal is 1. Step i swapped rows i and pivots[i].
HLO_API hlo_op *hlo_lu(hlo_op *a);
// (q, r), where a = q r. q has k columns, or m if `full`.
HLO_API hlo_op *hlo_qr(hlo_op *a, bool full);
// (v, real w[n]), where a v = v diag(w) and w ascends. It reads one triangle of a Hermitian matrix.
HLO_API hlo_op *hlo_eigh(hlo_op *a, bool lower);

typedef enum hlo_svd_vectors {
  HLO_SVD_NONE = 0,  // the tuple is (s)
  HLO_SVD_THIN = 1,  // u has k columns, and v* k rows
  HLO_SVD_FULL = 2   // both are square
} hlo_svd_vectors;

// (real s[k], u, v*), where a = u diag(s) v* and s descends.
HLO_API hlo_op *hlo_svd(hlo_op *a, hlo_svd_vectors vectors);
// (w[n], l if `left`, r if `right`), all complex, where l* a = diag(w) l* and a r = r diag(w).
HLO_API hlo_op *hlo_eig(hlo_op *a, bool left, bool right);

#ifdef __cplusplus
}
#endif
#endif
