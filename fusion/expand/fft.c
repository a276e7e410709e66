// Fourier transforms. Each small factor of a length is one Stockham step: a product with that
// factor's matrix, and twiddles. A length with no small factor is a convolution, after Bluestein.
#include <math.h>

#include "fusion/expand/expand.h"
#include "fusion/routine.h"

// The largest factor taken at once, and the largest length that is one matrix for want of a factor.
enum { MAX_RADIX = 32, MAX_DIRECT = 128 };

// An array of roots of unity being filled in.
typedef struct roots {
  hlo_type type;
  void *elements;
  int sign;       // of the exponent
  int64_t order;  // the number of steps in a turn
} roots;

static roots roots_begin(hlo_job *job, hlo_type type, int64_t count, int sign, int64_t order) {
  return (roots){type, HLO_NEW(job, char, count *hlo_type_size(type)), sign, order};
}

// Whole quarter turns are taken exactly, so that 1 and i have no error.
static void set_root(const roots *r, int64_t at, int64_t power) {
  const long double quarter_turn = 1.57079632679489661923132169163975144L;
  int64_t quarters = 4 * (power % r->order);
  long double angle = quarter_turn * (long double)(quarters % r->order) / (long double)r->order;
  double c = (double)cosl(angle), s = (double)sinl(angle), turned[] = {c, s, -c, -s};
  int64_t quadrant = quarters / r->order;
  hlo_type part = hlo_type_part(r->type);
  hlo_element_set(part, r->elements, 2 * at, turned[(4 - quadrant) % 4]);
  hlo_element_set(part, r->elements, 2 * at + 1, r->sign * turned[(5 - quadrant) % 4]);
}

const void *hlo_roots_of_unity(hlo_job *job, hlo_type type, int64_t order) {
  roots r = roots_begin(job, type, order, -1, order);
  for (int64_t k = 0; k < order; k++) set_root(&r, k, k);
  return r.elements;
}

// The matrix of exp(sign 2 pi i row column / order).
static hlo_op *powers(hlo_draft d, hlo_type type, int64_t rows, int64_t columns, int sign,
                      int64_t order) {
  roots r = roots_begin(d.job, type, rows * columns, sign, order);
  for (int64_t row = 0; row < rows; row++)
    for (int64_t column = 0; column < columns; column++)
      set_root(&r, row * columns + column, row * column);
  return hlo_constant(d.b, type, HLO_INTS(rows, columns), r.elements);
}

// exp(sign pi i j^2 / length) for each j, of shape [1, length, 1].
static hlo_op *chirp(hlo_draft d, hlo_type type, int64_t length, int sign) {
  roots r = roots_begin(d.job, type, length, sign, 2 * length);
  for (int64_t j = 0, square = 0; j < length; square = (square + 2 * j + 1) % r.order, j++)
    set_root(&r, j, square);
  return hlo_constant(d.b, type, HLO_INTS(1, length, 1), r.elements);
}

static hlo_op *pad_with_zeros(hlo_draft d, hlo_op *x, int axis, int64_t low, int64_t high) {
  return hlo_pad_axis(d, x, hlo_filled(d, hlo_op_type(x), &(hlo_shape){0}, 0), axis, low, high);
}

// The transform along one axis, not scaled.
static hlo_op *transform(hlo_draft d, hlo_op *x, int axis, int sign);

// These two take three dimensions and work along the middle one.
static hlo_op *bluestein(hlo_draft d, hlo_op *x, int sign) {
  int64_t length = x->shape->dims[1], padded = 1;
  while (padded < 2 * length - 1) padded *= 2;
  hlo_op *weights = chirp(d, x->shape->type, length, sign), *ahead = hlo_conjugate(weights);
  hlo_op *behind = hlo_reverse(hlo_slice_axis(d, ahead, 1, 1, length), HLO_INTS(1));
  ahead = pad_with_zeros(d, ahead, 1, 0, padded - (2 * length - 1));
  hlo_op *filter = transform(d, hlo_concatenate(d.b, HLO_OPS(ahead, behind), 1), 1, -1);
  filter = hlo_divide_parts(filter, hlo_scalar(d.b, hlo_type_part(x->shape->type), (double)padded));

  x = transform(d, pad_with_zeros(d, hlo_mul(x, weights), 1, 0, padded - length), 1, -1);
  x = transform(d, hlo_mul(x, filter), 1, 1);
  return hlo_mul(hlo_slice_axis(d, x, 1, 0, length), weights);
}

// Leaves transforms `radix` times shorter, which are interleaved in the last dimension.
static hlo_op *stockham_step(hlo_draft d, hlo_op *x, int64_t radix, int sign) {
  hlo_type type = x->shape->type;
  int64_t outer = x->shape->dims[0], rest = x->shape->dims[1] / radix, inner = x->shape->dims[2];
  hlo_dot_config config = {.lhs_contracting = {HLO_INTS(1)},
                           .rhs_contracting = {HLO_INTS(1)},
                           .precision = {HLO_PRECISION_HIGHEST, HLO_PRECISION_HIGHEST}};
  x = hlo_reshape(x, HLO_INTS(outer, radix, rest, inner));
  x = hlo_dot_general(powers(d, type, radix, radix, sign, radix), x, &config);
  if (rest > 1)
    x = hlo_mul(x, hlo_align(powers(d, type, radix, rest, sign, radix * rest), 4, HLO_INTS(0, 2)));
  return hlo_reshape(hlo_transpose(x, HLO_INTS(1, 2, 0, 3)), HLO_INTS(outer, rest, radix * inner));
}

// 1 if the length needs Bluestein's method.
static int64_t radix_for(int64_t length) {
  int64_t radix = MAX_RADIX;
  while (length % radix) radix--;
  return radix == 1 && length <= MAX_DIRECT ? length : radix;
}

static hlo_op *transform(hlo_draft d, hlo_op *x, int axis, int sign) {
  const hlo_shape *shape = hlo_built(d, x)->shape;
  x = hlo_around_axis(d, x, axis);
  while (x->shape->dims[1] > 1) {
    int64_t radix = radix_for(x->shape->dims[1]);
    if (radix == 1) return hlo_reshape_like(bluestein(d, x, sign), shape);
    x = hlo_built(d, stockham_step(d, x, radix, sign));
  }
  return hlo_reshape_like(x, shape);
}

// The real signal from half a spectrum. A term's missing mirror image is its conjugate, and so
// doubles its real part.
static hlo_op *real_signal(hlo_draft d, hlo_op *x, int axis, int64_t length) {
  int64_t given = length / 2 + 1;
  hlo_op *k = hlo_iota(d.b, hlo_type_for_index(length), 1, &given, 0);
  hlo_op *is_own_mirror = hlo_or(hlo_eq(k, hlo_scalar_like(k, 0)),
                                 hlo_eq(hlo_add(k, k), hlo_scalar_like(k, (double)length)));
  x = hlo_select(is_own_mirror, hlo_convert(hlo_real(x), hlo_op_type(x)), hlo_add(x, x));
  return hlo_real(transform(d, pad_with_zeros(d, x, axis, 0, length - given), axis, 1));
}

hlo_op *hlo_expand_fft(hlo_draft d, const hlo_op *op) {
  hlo_fft_type kind = (hlo_fft_type)hlo_op_number(op, HLO_FFT_TYPE);
  hlo_ints lengths = op->attributes[HLO_FFT_LENGTHS];
  int last = op->shape->rank - 1, sign = kind == HLO_FFT || kind == HLO_RFFT ? -1 : 1;
  hlo_op *x = op->operands[0];
  if (kind == HLO_RFFT) {
    x = transform(d, hlo_convert(x, op->shape->type), last, sign);
    x = hlo_slice_axis(d, x, last, 0, op->shape->dims[last]);
  }
  for (int i = 1; i < lengths.count; i++) x = transform(d, x, last - i, sign);
  if (kind == HLO_IRFFT) x = real_signal(d, x, last, op->shape->dims[last]);
  if (kind == HLO_FFT || kind == HLO_IFFT) x = transform(d, x, last, sign);
  if (sign < 0) return x;

  double size = 1;
  for (int i = 0; i < lengths.count; i++) size *= (double)lengths.at[i];
  return hlo_divide_parts(x, hlo_scalar(d.b, hlo_type_part(op->shape->type), size));
}
