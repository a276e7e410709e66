// Cholesky factors and triangular solves, as loops that find one row a step. The rows not yet found
// are zero, so each step is a product with the whole matrix. Arrays are [batch, rows, columns].
#include <math.h>

#include "fusion/expand/expand.h"

static hlo_op *transposed_if(bool condition, hlo_op *x) {
  return condition ? hlo_transpose(x, HLO_INTS(0, 2, 1)) : x;
}

static hlo_op *to_matrices(hlo_draft d, hlo_op *x, bool transposed) {
  x = hlo_convert(x, hlo_type_widened(x->shape->type));
  return hlo_built(d, transposed_if(transposed, hlo_around_axis(d, x, hlo_op_rank(x) - 2)));
}

static hlo_op *from_matrices(hlo_op *x, bool transposed, const hlo_shape *shape) {
  return hlo_convert(hlo_reshape_like(transposed_if(transposed, x), shape), shape->type);
}

enum { ROW = 1, COLUMN = 2 };

// One row or column of each matrix.
static hlo_op *line(hlo_draft d, hlo_op *x, int axis, hlo_op *index) {
  hlo_op *zero = hlo_scalar_like(index, 0), *starts[] = {zero, zero, zero};
  int64_t *sizes = HLO_COPY(d.job, int64_t, hlo_built(d, x)->shape->dims, 3);
  starts[axis] = index;
  sizes[axis] = 1;
  return hlo_built(d, hlo_dynamic_slice(x, 3, starts, sizes));
}

static hlo_op *with_row(hlo_op *x, hlo_op *index, hlo_op *row) {
  hlo_op *zero = hlo_scalar_like(index, 0);
  return hlo_dynamic_update_slice(x, row, HLO_OPS(zero, index, zero));
}

// The sum of x's rows, each times its entry along `axis` of `weights`.
static hlo_op *weighted_rows(hlo_op *weights, int axis, hlo_op *x) {
  hlo_dot_config config = {.lhs_batch = {HLO_INTS(0)},
                           .lhs_contracting = {HLO_INTS(axis)},
                           .rhs_batch = {HLO_INTS(0)},
                           .rhs_contracting = {HLO_INTS(ROW)},
                           .precision = {HLO_PRECISION_HIGHEST, HLO_PRECISION_HIGHEST}};
  return hlo_dot_general(weights, x, &config);
}

static hlo_op *masked(hlo_draft d, hlo_op *is_kept, hlo_op *x) {
  return hlo_select(is_kept, x, hlo_filled(d, hlo_op_type(x), &(hlo_shape){0}, 0));
}

// Finds the upper factor u, where a = u* u. The lower one is that of the transpose, transposed.
hlo_op *hlo_expand_cholesky(hlo_draft d, const hlo_op *op) {
  bool lower = hlo_op_number(op, HLO_CHOLESKY_LOWER);
  hlo_op *a = to_matrices(d, op->operands[0], lower);
  const hlo_shape *shape = a->shape;
  int64_t n = shape->dims[ROW];
  hlo_type type = shape->type, index = hlo_type_for_index(n);

  hlo_counted_loop loop =
      hlo_counted_loop_begin(d, "cholesky", n, 2, (hlo_op *[]){a, hlo_filled(d, type, shape, 0)});
  hlo_draft body = loop.body;
  hlo_op *u = loop.values[1], *i = loop.step, *column = hlo_iota(body.b, index, 1, &n, 0);
  hlo_op *known = weighted_rows(hlo_conjugate(line(body, u, COLUMN, i)), ROW, u);
  hlo_op *row = hlo_sub(line(body, loop.values[0], ROW, i), known);
  hlo_op *pivot = hlo_real(line(body, row, COLUMN, i));
  hlo_op *root = hlo_select(hlo_gt(pivot, hlo_scalar_like(pivot, 0)), hlo_sqrt(pivot),
                            hlo_scalar_like(pivot, NAN));
  row = masked(body, hlo_gt(column, i), hlo_divide_parts(row, root));
  loop.values[1] = with_row(u, i, hlo_select(hlo_eq(column, i), hlo_convert(root, type), row));
  hlo_counted_loop_end(&loop);

  // A pivot that is not positive makes the last one NaN, and then the whole factor is.
  u = loop.values[1];
  hlo_op *last = hlo_slice_axis(d, hlo_slice_axis(d, u, ROW, n - 1, n), COLUMN, n - 1, n);
  last = hlo_real(last);
  hlo_op *nan = hlo_type_in(type, HLO_COMPLEX) ? hlo_complex(last, last) : last;
  hlo_op *is_inside = hlo_le(hlo_iota(d.b, index, 3, shape->dims, ROW),
                             hlo_iota(d.b, index, 3, shape->dims, COLUMN));
  u = hlo_select(hlo_and(is_inside, hlo_ne(last, last)), nan, u);
  return from_matrices(u, lower, op->shape);
}

// x a = b is solved as its transpose.
hlo_op *hlo_expand_triangular_solve(hlo_draft d, const hlo_op *op) {
  bool on_right = !hlo_op_number(op, HLO_SOLVE_LEFT_SIDE);
  int64_t transposition = hlo_op_number(op, HLO_SOLVE_TRANSPOSE);
  bool transposed = (transposition != HLO_NO_TRANSPOSE) != on_right;
  bool lower = (bool)hlo_op_number(op, HLO_SOLVE_LOWER) != transposed;
  hlo_op *a = to_matrices(d, op->operands[0], transposed);
  hlo_op *b = to_matrices(d, op->operands[1], on_right);
  if (transposition == HLO_ADJOINT) a = hlo_conjugate(a);
  int64_t n = b->shape->dims[ROW];

  hlo_op *values[] = {a, b, hlo_filled(d, b->shape->type, b->shape, 0)};
  hlo_counted_loop loop = hlo_counted_loop_begin(d, "triangular_solve", n, 3, values);
  hlo_draft body = loop.body;
  hlo_op *x = loop.values[2], *column = hlo_iota(body.b, hlo_type_for_index(n), 1, &n, 0);
  hlo_op *i = lower ? loop.step : hlo_sub(hlo_scalar_like(loop.step, (double)n - 1), loop.step);
  hlo_op *weights = line(body, loop.values[0], ROW, i);
  hlo_op *is_found = hlo_compare(column, i, lower ? HLO_LT : HLO_GT, false);
  hlo_op *known = weighted_rows(masked(body, is_found, weights), COLUMN, x);
  hlo_op *row = hlo_sub(line(body, loop.values[1], ROW, i), known);
  if (!hlo_op_number(op, HLO_SOLVE_UNIT_DIAGONAL))
    row = hlo_div(row, line(body, weights, COLUMN, i));
  loop.values[2] = with_row(x, i, row);
  hlo_counted_loop_end(&loop);
  return from_matrices(loop.values[2], on_right, op->shape);
}
