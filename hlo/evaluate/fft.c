// Fourier transforms, in wide arithmetic. A length costs itself times the sum of its prime factors.
#include <math.h>

#include "hlo/evaluate/step.h"

typedef struct {
  int64_t length;
  hlo_wide *roots;  // of unity, turning the transform's way
  hlo_wide *terms;  // room for one butterfly
} plan;

// Exact at the quarter turns.
static hlo_wide root_of_unity(int64_t k, int64_t n) {
  long double angle = HLO_WIDE_PI / 2 * (long double)(4 * k % n) / (long double)n;
  hlo_wide root = hlo_wide_of(cosl(angle), sinl(angle));
  for (int64_t turns = 4 * k / n; turns; turns--) root = hlo_wide_of(-cimagl(root), creall(root));
  return root;
}

// Cooley and Tukey's decimation in time, by the least prime factor of n.
static void transform(const plan *p, int64_t n, const hlo_wide *in, int64_t stride, hlo_wide *out) {
  if (n == 1) {
    *out = *in;
    return;
  }
  int64_t radix = 2;
  while (n % radix) radix++;
  int64_t rest = n / radix;
  for (int64_t r = 0; r < radix; r++)
    transform(p, rest, in + r * stride, stride * radix, out + r * rest);
  for (int64_t first = 0; first < rest; first++) {
    for (int64_t r = 0; r < radix; r++) p->terms[r] = out[first + r * rest];
    for (int64_t k = first; k < n; k += rest) {
      out[k] = p->terms[0];
      for (int64_t r = 1, turn = k; r < radix; r++, turn = (turn + k) % n)
        out[k] += p->terms[r] * p->roots[turn * (p->length / n)];
    }
  }
}

static void transform_along(hlo_step *s, const hlo_shape *shape, int d, bool inverse, hlo_wide *x) {
  int64_t n = shape->dims[d], stride = hlo_index_stride(shape, d);
  plan p = {n, HLO_SCRATCH(s, hlo_wide, n), HLO_SCRATCH(s, hlo_wide, n)};
  for (int64_t k = 0; k < n; k++) p.roots[k] = root_of_unity(inverse ? k : (n - k) % n, n);
  hlo_wide *line = HLO_SCRATCH(s, hlo_wide, n);
  for (int64_t row = 0; row < shape->element_count / n; row++) {
    hlo_wide *first = x + row / stride * stride * n + row % stride;
    transform(&p, n, first, stride, line);
    for (int64_t k = 0; k < n; k++)
      first[k * stride] = inverse ? line[k] / (long double)n : line[k];
  }
}

// A real signal is the real part of the transform of half its spectrum, in which each frequency
// that has a mirror image counts twice.
static hlo_wide half_spectrum_at(const hlo_step *s, int64_t n, int64_t position) {
  int64_t k = position % n;
  if (k > n / 2) return 0;
  hlo_wide term = hlo_widen(hlo_operand_at(s, 0, position / n * (n / 2 + 1) + k));
  return k == 0 || 2 * k == n ? term : 2 * term;
}

void hlo_evaluate_fft(hlo_step *s) {
  int64_t type = hlo_op_number(s->op, HLO_FFT_TYPE);
  const hlo_shape *result = s->op->shape;
  const hlo_shape *full = type == HLO_RFFT ? s->op->operands[0]->shape : result;
  if (!s->op->operands[0]->shape->element_count) {
    for (int64_t i = 0; i < result->element_count; i++) hlo_put_wide(hlo_result_at(s, 0, i), 0);
    return;
  }
  int64_t n = full->dims[full->rank - 1], kept = result->dims[full->rank - 1];
  hlo_wide *x = HLO_SCRATCH(s, hlo_wide, full->element_count);
  for (int64_t i = 0; i < full->element_count; i++)
    x[i] = type == HLO_IRFFT ? half_spectrum_at(s, n, i) : hlo_widen(hlo_operand_at(s, 0, i));
  for (int d = full->rank - s->op->attributes[HLO_FFT_LENGTHS].count; d < full->rank; d++)
    transform_along(s, full, d, type == HLO_IFFT || type == HLO_IRFFT, x);
  for (int64_t i = 0; i < result->element_count; i++)
    hlo_put_wide(hlo_result_at(s, 0, i), x[i / kept * n + i % kept]);
}

// The same bytes, as complex numbers.
static hlo_shape unpacked(hlo_shape shape) {
  bool has_pairs = shape.type == HLO_F64;
  shape.type = has_pairs ? HLO_C128 : HLO_C64;
  shape.rank -= has_pairs;
  shape.element_count /= has_pairs ? 2 : 1;
  return shape;
}

void hlo_evaluate_packed_fft(hlo_step *s) {
  const hlo_op *packed = s->op;
  int64_t type = hlo_op_number(packed, HLO_FFT_TYPE);
  hlo_op op = *packed, x = *op.operands[0], *operand = &x;
  hlo_shape from = type == HLO_RFFT ? *x.shape : unpacked(*x.shape);
  hlo_shape to = type == HLO_IRFFT ? *op.shape : unpacked(*op.shape);
  x.shape = &from;
  op.shape = &to;
  op.operands = &operand;
  s->op = &op;
  hlo_evaluate_fft(s);
  s->op = packed;
}
