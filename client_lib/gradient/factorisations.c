// The rule of custom calls: the factorisations have gradients, and any other is refused. These
// formulas are for gradients as the public calls give them, so the rule conjugates.
#include "client_lib/gradient/factorisations.h"

#include <string.h>

#include "client_lib/gradient/matrices.h"
#include "client_lib/lapack/signature.h"
#include "hlofuse/factorisations.h"
#include "hlofuse/gradient.h"
#include "hlofuse/library.h"

static bool is_square(const hlo_op *a) {
  return a->shape->dims[a->shape->rank - 1] == a->shape->dims[a->shape->rank - 2];
}

// A vector for each matrix, in the type of `like`, to broadcast as one row or as one column.
static hlo_op *as_row(hlo_op *vector, hlo_op *like) {
  return hlo_expand_dims(hlo_convert(vector, hlo_op_type(like)), -2);
}
static hlo_op *as_column(hlo_op *vector, hlo_op *like) { return transposed(as_row(vector, like)); }

// Divides each element off the diagonal by its entry of `gaps`, and zeroes the others.
static hlo_op *over_gaps(hlo_op *a, hlo_op *gaps) {
  gaps = hlo_select(in_triangle(gaps, HLO_NE), gaps, hlo_scalar_like(gaps, 1));
  return hlo_div(triangle(a, HLO_NE), gaps);
}

static hlo_op *minus_adjoint(hlo_op *a) { return hlo_sub(a, adjoint(a)); }

// b r^-H, for an upper triangular r.
static hlo_op *over_adjoint(hlo_op *b, hlo_op *r) {
  return hlo_triangular_solve(r, b, false, false, false, HLO_ADJOINT);
}

static void qr_rule(void *context, hlo_op *const *xs, hlo_op *y, hlo_op *seed, hlo_op **gradients) {
  (void)context, (void)xs;
  hlo_op *q = hlo_get_tuple_element(y, 0), *r = hlo_get_tuple_element(y, 1);
  hlo_op *by_q = hlo_get_tuple_element(seed, 0), *by_r = hlo_get_tuple_element(seed, 1);
  hlo_op *m = half(hlo_sub(product(by_r, adjoint(r)), product(adjoint(q), by_q)), false);
  gradients[0] = over_adjoint(hlo_add(by_q, product(q, hlo_add(m, adjoint(m)))), r);
}

hlo_op *hlo_qr_with_gradient(hlo_op *a, hlo_op *qr) {
  return qr && is_square(qr->operands[1]) ? hlo_custom_gradient(qr, 1, &a, qr_rule, NULL) : qr;
}

// The gradient by that result, or NULL for zero.
static hlo_op *by_result(const hlo_turn *t, int index) {
  return hlo_conjugate(t->result[index].gradient);
}

static hlo_op *lu_gradient(const hlo_turn *t) {
  if (!is_square(t->op->operands[0])) hlo_refuse(t, " unless the matrix is square");
  hlo_op *lu = hlo_get_tuple_element(t->op, 0), *g = by_result(t, 0);
  hlo_op *l = hlo_add(triangle(lu, HLO_GT), hlo_convert(in_triangle(lu, HLO_EQ), hlo_op_type(lu)));
  hlo_op *u = triangle(lu, HLO_LE);
  hlo_op *m = hlo_select(in_triangle(lu, HLO_GT), product(adjoint(l), triangle(g, HLO_GT)),
                         product(triangle(g, HLO_LE), adjoint(u)));
  m = hlo_triangular_solve(l, over_adjoint(m, u), true, true, true, HLO_ADJOINT);
  hlo_op *rows = places(lu, true), *sources = as_row(hlo_get_tuple_element(t->op, 2), rows);
  return product(hlo_convert(hlo_eq(rows, sources), hlo_op_type(lu)), m);
}

// The vectors' part divides by the gaps between values, so it is left out unless they are used.
static hlo_op *eigh_gradient(const hlo_turn *t, bool is_lower) {
  hlo_op *v = hlo_get_tuple_element(t->op, 0), *w = hlo_get_tuple_element(t->op, 1);
  hlo_op *by_w = hlo_gradient_or_zeros(t->to.d, &t->result[1], hlo_built(t->to.d, w)->shape);
  hlo_op *left = hlo_mul(v, as_row(by_w, v));
  if (by_result(t, 0)) {
    hlo_op *gaps = hlo_sub(as_row(w, v), as_column(w, v));
    left = hlo_add(left, product(v, over_gaps(product(adjoint(v), by_result(t, 0)), gaps)));
  }
  return by_triangle(product(left, adjoint(v)), is_lower);
}

// The part of the gradient by u diag(s) v* that comes by way of u. That of v is its mirror image.
static hlo_op *by_singular_vectors(hlo_op *u, hlo_op *s, hlo_op *v, hlo_op *by_u) {
  hlo_op *across = as_row(s, u), *down = as_column(s, u), *inside = product(adjoint(u), by_u);
  hlo_op *turn = minus_adjoint(inside),
         *gaps = hlo_mul(hlo_sub(across, down), hlo_add(across, down));
  hlo_op *m = over_gaps(hlo_mul(turn, across), gaps);
  if (hlo_type_in(hlo_op_type(u), HLO_COMPLEX))  // u and v share a change of phase
    m = hlo_add(m, hlo_div(triangle(turn, HLO_EQ), hlo_mul(across, hlo_scalar_like(u, 4))));
  hlo_op *left = product(u, m);
  if (left && !is_square(u))
    left = hlo_add(left, hlo_div(hlo_sub(by_u, product(u, inside)), across));
  return product(left, adjoint(v));
}

static hlo_op *svd_gradient(const hlo_turn *t, const char *config) {
  hlo_op *a = t->op->operands[0];
  hlo_op *by_u = *config ? by_result(t, 1) : NULL, *by_vh = *config ? by_result(t, 2) : NULL;
  bool is_thin = *config && (!strcmp(config, "thin") || is_square(a));
  if (!is_thin && (by_u || by_vh)) hlo_refuse(t, " by vectors that are full and not thin");
  hlo_op *const *factors = hlo_split_leaves(t->to.d, is_thin ? t->op : hlo_svd(a, HLO_SVD_THIN));
  hlo_op *s = factors[0], *u = factors[1], *v = adjoint(factors[2]);
  hlo_op *by_s = hlo_gradient_or_zeros(t->to.d, t->result, s->shape);
  hlo_op *g = product(hlo_mul(u, as_row(by_s, u)), factors[2]);
  if (by_u) g = hlo_add(g, by_singular_vectors(u, s, v, by_u));
  if (by_vh) g = hlo_add(g, adjoint(by_singular_vectors(v, s, u, adjoint(by_vh))));
  return g;
}

// A user's function or program text may use the name with another meaning or other shapes.
static bool is_solver(const hlo_op *op, const char *name) {
  const hlo_custom *call = op->custom;
  if (call->target.function || call->target.opencl_source || strcmp(call->target.name, name) != 0)
    return false;
  const hlo_solver *solver = hlo_solver_find(name, call->target.config);
  hlo_solver_signature s;
  bool fits =
      solver &&
      hlo_solver_signature_of(solver, call->operand_count, call->shapes, &s, NULL) == HLO_OK &&
      s.result_count == call->result_count;
  for (int i = 0; fits && i < s.result_count; i++)
    fits = hlo_solver_array_is(call->shapes[0], s.results[i], op->shape->tuple[i]);
  return fits;
}

void hlo_backward_custom_call(const hlo_turn *t) {
  const char *config = t->op->custom->target.config;
  hlo_op *g = NULL;
  if (is_solver(t->op, HLO_SOLVER_PREFIX "lu"))
    g = lu_gradient(t);
  else if (is_solver(t->op, HLO_SOLVER_PREFIX "eigh"))
    g = eigh_gradient(t, !strcmp(config, "lower"));
  else if (is_solver(t->op, HLO_SOLVER_PREFIX "svd"))
    g = svd_gradient(t, config);
  else
    hlo_refuse(t, "; give it a rule with hlo_custom_gradient");
  hlo_give(t, 0, hlo_conjugate(g));
}
