// Fourier transforms for a device with routines: an fft of rows for each dimension, which becomes a
// packed-fft when complex types are lowered.
#include "fusion/expand/expand.h"
#include "fusion/expand/packing.h"
#include "fusion/routine.h"

// In complex points. A row fills the widest vector, and a vector of rows fits a thread's workspace.
// Each row has one lane, so a few long ones do better as products.
enum { FEWEST_POINTS = 8, MOST_POINTS = 8192, MOST_LONE_POINTS = 1024, FEWEST_LONG_ROWS = 4 };

static hlo_fft_type kind_of(const hlo_op *op) {
  return (hlo_fft_type)hlo_op_number(op, HLO_FFT_TYPE);
}

static bool is_real(hlo_fft_type kind) { return kind == HLO_RFFT || kind == HLO_IRFFT; }

static bool routine_takes(int64_t length, bool real) {
  int64_t points = real ? length / 2 : length;
  if ((real && length % 2) || points < FEWEST_POINTS || points > MOST_POINTS) return false;
  for (int factor = 2; factor <= 5; factor++)
    while (points % factor == 0) points /= factor;
  return points == 1;
}

bool hlo_is_row_transform(const hlo_op *op) {
  return op->opcode == HLO_OP_PACKED_FFT && op->attributes[HLO_FFT_LENGTHS].count == 1 &&
         routine_takes(op->attributes[HLO_FFT_LENGTHS].at[0], is_real(kind_of(op)));
}

bool hlo_transforms_by_rows(const hlo_op *op) {
  if (op->opcode != HLO_OP_FFT || op->shape->rank == HLO_MAX_RANK) return false;
  hlo_ints lengths = op->attributes[HLO_FFT_LENGTHS];
  for (int i = 0; i < lengths.count; i++) {
    bool real = is_real(kind_of(op)) && i == lengths.count - 1;
    if (!routine_takes(lengths.at[i], real)) return false;
    int64_t rows = op->shape->element_count / op->shape->dims[op->shape->rank - lengths.count + i];
    if (rows < FEWEST_LONG_ROWS && lengths.at[i] / (real ? 2 : 1) > MOST_LONE_POINTS) return false;
  }
  return true;
}

// Exchanges an axis with the last.
static hlo_op *exchanged(hlo_draft d, hlo_op *x, int axis) {
  int last = hlo_built(d, x)->shape->rank - 1;
  int64_t order[HLO_MAX_RANK];
  for (int i = 0; i <= last; i++) order[i] = i == axis ? last : i == last ? axis : i;
  return hlo_transpose(x, last + 1, order);
}

hlo_op *hlo_expand_fft_by_rows(hlo_draft d, const hlo_op *op) {
  hlo_fft_type kind = kind_of(op);
  hlo_fft_type others = kind == HLO_FFT || kind == HLO_RFFT ? HLO_FFT : HLO_IFFT;
  hlo_ints lengths = op->attributes[HLO_FFT_LENGTHS];
  int last = lengths.count - 1, first_axis = op->shape->rank - lengths.count;
  hlo_op *x = op->operands[0];
  if (kind != HLO_IRFFT) x = hlo_fft(x, kind, 1, lengths.at + last);
  for (int i = 0; i < last; i++) {
    x = hlo_fft(exchanged(d, x, first_axis + i), others, 1, lengths.at + i);
    x = exchanged(d, x, first_axis + i);
  }
  return kind == HLO_IRFFT ? hlo_fft(x, kind, 1, lengths.at + last) : x;
}

static const hlo_shape *unpacked(hlo_draft d, const hlo_shape *shape) {
  bool has_pairs = shape->type == HLO_F64;
  return hlo_draft_shape(d, has_pairs ? HLO_C128 : HLO_C64, shape->rank - has_pairs, shape->dims);
}

// For a dump of a compiled module that is read back, where the routine cannot run it.
hlo_op *hlo_expand_packed_fft(hlo_draft d, const hlo_op *op) {
  hlo_op plain = *op, *x = op->operands[0];
  if (kind_of(op) != HLO_RFFT) {
    hlo_pair z = hlo_unpack(d, x, unpacked(d, x->shape));
    x = hlo_built(d, hlo_complex(z.re, z.im));
  }
  plain.operands = &x;
  if (kind_of(op) == HLO_IRFFT) return hlo_expand_fft(d, &plain);
  plain.shape = unpacked(d, op->shape);
  hlo_op *spectrum = hlo_expand_fft(d, &plain), *re = hlo_real(spectrum);
  return hlo_pack(d, (hlo_pair){re, hlo_imag(spectrum)}, plain.shape);
}
