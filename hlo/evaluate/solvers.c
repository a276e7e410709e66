// Cholesky factors and triangular systems, in wide arithmetic.
#include <math.h>

#include "hlo/evaluate/step.h"

// Real numbers keep to real arithmetic, whose infinities and zeros differ from the complex ones.
static hlo_wide times(const hlo_step *s, hlo_wide x, hlo_wide y) {
  return hlo_type_in(s->op->shape->type, HLO_COMPLEX) ? x * y : creall(x) * creall(y);
}

static hlo_wide over(const hlo_step *s, hlo_wide x, hlo_wide y) {
  return hlo_type_in(s->op->shape->type, HLO_COMPLEX) ? x / y : creall(x) / creall(y);
}

// A matrix among a batch, or its transpose, by the positions of its elements.
typedef struct {
  int64_t first, row_stride, column_stride;
} matrix;

static matrix matrix_of(const hlo_shape *shape, int64_t batch, bool transposed) {
  int64_t rows = shape->dims[shape->rank - 2], columns = shape->dims[shape->rank - 1];
  return (matrix){batch * rows * columns, transposed ? 1 : columns, transposed ? columns : 1};
}

static int64_t at(matrix m, int64_t row, int64_t column) {
  return m.first + row * m.row_stride + column * m.column_stride;
}

// Fills the lower triangle of `factor`; false if the matrix is not positive definite.
static bool factorise(const hlo_step *s, matrix a, int64_t n, hlo_wide *factor) {
  for (int64_t i = 0; i < n; i++)
    for (int64_t j = 0; j <= i; j++) {
      hlo_wide rest = hlo_widen(hlo_operand_at(s, 0, at(a, i, j)));
      for (int64_t k = 0; k < j; k++) rest -= times(s, factor[i * n + k], conjl(factor[j * n + k]));
      if (i == j && !(creall(rest) > 0)) return false;
      factor[i * n + j] = i == j ? sqrtl(creall(rest)) : rest / creall(factor[j * n + j]);
    }
  return true;
}

// The upper factor is the transpose of the transpose's lower one.
void hlo_evaluate_cholesky(hlo_step *s) {
  const hlo_shape *shape = s->op->shape;
  int64_t n = shape->dims[shape->rank - 1];
  hlo_wide *factor = HLO_SCRATCH(s, hlo_wide, n * n);
  for (int64_t batch = 0; batch < shape->element_count / (n * n); batch++) {
    matrix a = matrix_of(shape, batch, !hlo_op_number(s->op, HLO_CHOLESKY_LOWER));
    bool exists = factorise(s, a, n, factor);
    for (int64_t i = 0; i < n; i++)
      for (int64_t j = 0; j < n; j++) {
        hlo_wide element = j > i ? 0 : exists ? factor[i * n + j] : hlo_wide_of(NAN, NAN);
        hlo_put_wide(hlo_result_at(s, 0, at(a, i, j)), element);
      }
  }
}

static hlo_wide coefficient(const hlo_step *s, matrix a, int64_t row, int64_t column) {
  hlo_wide element = hlo_widen(hlo_operand_at(s, 0, at(a, row, column)));
  return hlo_op_number(s->op, HLO_SOLVE_TRANSPOSE) == HLO_ADJOINT ? conjl(element) : element;
}

// A system on the right is the transpose of one on the left.
void hlo_evaluate_triangular_solve(hlo_step *s) {
  const hlo_shape *shape = s->op->shape, *square = s->op->operands[0]->shape;
  bool on_right = !hlo_op_number(s->op, HLO_SOLVE_LEFT_SIDE);
  bool transposed = (hlo_op_number(s->op, HLO_SOLVE_TRANSPOSE) != HLO_NO_TRANSPOSE) != on_right;
  bool forward = hlo_op_number(s->op, HLO_SOLVE_LOWER) != transposed;
  int64_t n = square->dims[square->rank - 1], columns = shape->dims[shape->rank - 1 - on_right];
  hlo_wide *x = HLO_SCRATCH(s, hlo_wide, n);
  for (int64_t system = 0; system < shape->element_count / n; system++) {
    matrix a = matrix_of(square, system / columns, transposed);
    matrix b = matrix_of(shape, system / columns, on_right);
    for (int64_t solved = 0; solved < n; solved++) {
      int64_t i = forward ? solved : n - 1 - solved, position = at(b, i, system % columns);
      x[i] = hlo_widen(hlo_operand_at(s, 1, position));
      for (int64_t j = forward ? 0 : i + 1; j < (forward ? i : n); j++)
        x[i] -= times(s, coefficient(s, a, i, j), x[j]);
      if (!hlo_op_number(s->op, HLO_SOLVE_UNIT_DIAGONAL))
        x[i] = over(s, x[i], coefficient(s, a, i, i));
      hlo_put_wide(hlo_result_at(s, 0, position), x[i]);
    }
  }
}
