// The rules of Fourier transforms and of the matrix solvers.
#include "client_lib/gradient/matrices.h"

// The matrix of a transform is symmetric. In a real signal's spectrum, each frequency but 0 and
// n / 2 stands for two.
void hlo_backward_fft(const hlo_turn *t) {
  hlo_draft d = t->to.d;
  hlo_fft_type type = (hlo_fft_type)hlo_op_number(t->op, HLO_FFT_TYPE);
  hlo_ints lengths = t->op->attributes[HLO_FFT_LENGTHS];
  int64_t n = lengths.at[lengths.count - 1], kept = n / 2 + 1;
  hlo_op *g = t->g;
  if (type == HLO_RFFT) {
    g = hlo_pad_axis(d, g, hlo_scalar_like(g, 0), g->shape->rank - 1, 0, n - kept);
    type = HLO_FFT;
  }
  if (type != HLO_IRFFT) {
    hlo_give(t, 0, hlo_fft(g, type, lengths.count, lengths.at));
    return;
  }
  double points = 1;
  for (int i = 0; i < lengths.count; i++) points *= (double)lengths.at[i];
  hlo_op *k = hlo_iota(d.b, HLO_S64, 1, &kept, 0);
  hlo_op *is_single =
      hlo_eq(hlo_rem(hlo_add(k, k), hlo_scalar_like(k, (double)n)), hlo_scalar_like(k, 0));
  hlo_op *divisor =
      hlo_select(is_single, hlo_scalar_like(g, points), hlo_scalar_like(g, points / 2));
  hlo_op *spectrum = hlo_conjugate(hlo_fft(g, HLO_RFFT, lengths.count, lengths.at));
  hlo_give(t, 0, hlo_divide_parts(spectrum, divisor));
}

// dL = L half(L^-1 dA L^-H). An upper factor is the transpose of the transpose's lower one.
void hlo_backward_cholesky(const hlo_turn *t) {
  bool is_lower = hlo_op_number(t->op, HLO_CHOLESKY_LOWER);
  hlo_op *l = is_lower ? t->op : transposed(t->op), *g = is_lower ? t->g : transposed(t->g);
  l = triangle(l, HLO_GE);
  hlo_op *s = half(product(transposed(l), triangle(g, HLO_GE)), true);
  s = hlo_triangular_solve(l, s, true, true, false, HLO_TRANSPOSE);
  s = hlo_triangular_solve(hlo_conjugate(l), s, false, true, false, HLO_NO_TRANSPOSE);
  s = by_triangle(s, true);
  hlo_give(t, 0, is_lower ? s : transposed(s));
}

void hlo_backward_triangular_solve(const hlo_turn *t) {
  hlo_op *x = t->op, *a = x->operands[0];
  bool is_left = hlo_op_number(x, HLO_SOLVE_LEFT_SIDE),
       is_lower = hlo_op_number(x, HLO_SOLVE_LOWER),
       is_unit = hlo_op_number(x, HLO_SOLVE_UNIT_DIAGONAL);
  int64_t form = hlo_op_number(x, HLO_SOLVE_TRANSPOSE);
  hlo_op *by_b =
      hlo_triangular_solve(form == HLO_ADJOINT ? hlo_conjugate(a) : a, t->g, is_left, is_lower,
                           is_unit, form == HLO_NO_TRANSPOSE ? HLO_TRANSPOSE : HLO_NO_TRANSPOSE);
  hlo_give(t, 1, by_b);
  if (!hlo_wants(t, 0)) return;
  hlo_op *by_a = hlo_neg(is_left ? product(by_b, transposed(x)) : product(transposed(x), by_b));
  if (form != HLO_NO_TRANSPOSE) by_a = transposed(by_a);
  if (form == HLO_ADJOINT) by_a = hlo_conjugate(by_a);
  static const hlo_direction read[2][2] = {{HLO_LE, HLO_LT}, {HLO_GE, HLO_GT}};
  hlo_give(t, 0, triangle(by_a, read[is_lower][is_unit]));
}
