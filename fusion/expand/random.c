// Random bits from ThreeFry-2x32-20 and Philox-4x32-10 (Salmon et al., "Parallel random numbers: as
// easy as 1, 2, 3"), with the counters and the order of words that XLA uses.
#include "fusion/expand/expand.h"

// A u64 as two u32, the low one first, and back.
static void halve(hlo_op *x, hlo_op **words) {
  words[0] = hlo_convert(x, HLO_U32);
  words[1] = hlo_convert(hlo_shift_right_logical(x, hlo_scalar_like(x, 32)), HLO_U32);
}

static hlo_op *unite(hlo_op *const *words) {
  hlo_op *high = hlo_convert(words[1], HLO_U64);
  return hlo_or(hlo_convert(words[0], HLO_U64), hlo_shift_left(high, hlo_scalar_like(high, 32)));
}

static hlo_op *plus(hlo_op *x, double number) { return hlo_add(x, hlo_scalar_like(x, number)); }

static hlo_op *rotate(hlo_op *x, int bits) {
  return hlo_or(hlo_shift_left(x, hlo_scalar_like(x, bits)),
                hlo_shift_right_logical(x, hlo_scalar_like(x, 32 - bits)));
}

// These two encrypt the words of a counter in place.
static void three_fry_rounds(hlo_op *key, hlo_op **x) {
  static const int rotations[] = {13, 15, 26, 6, 17, 29, 16, 24};
  hlo_op *keys[3];
  halve(key, keys);
  keys[2] = hlo_xor(hlo_xor(keys[0], keys[1]), hlo_scalar_like(keys[0], 0x1BD11BDA));
  for (int group = 0;; group++) {
    x[0] = hlo_add(x[0], keys[group % 3]);
    x[1] = hlo_add(x[1], plus(keys[(group + 1) % 3], group));
    if (group == 5) return;
    for (int round = 4 * group; round < 4 * group + 4; round++) {
      x[0] = hlo_add(x[0], x[1]);
      x[1] = hlo_xor(x[0], rotate(x[1], rotations[round % 8]));
    }
  }
}

static void philox_rounds(hlo_op *key, hlo_op **x) {
  static const double multipliers[] = {0xCD9E8D57, 0xD2511F53};
  static const double increments[] = {0x9E3779B9, 0xBB67AE85};
  hlo_op *keys[2];
  halve(key, keys);
  for (int round = 0; round < 10; round++) {
    hlo_op *factors[] = {x[2], x[0]};
    for (ptrdiff_t i = 0; i < 2; i++) {
      hlo_op *product[2];
      halve(hlo_mul(hlo_convert(factors[i], HLO_U64), hlo_scalar_like(key, multipliers[i])),
            product);
      x[2 * i] = hlo_xor(hlo_xor(product[1], x[2 * i + 1]), keys[i]);
      x[2 * i + 1] = product[0];
      keys[i] = plus(keys[i], increments[i]);
    }
  }
}

// Each generator gives u64 for a type of that width and otherwise u32, in row-major order, and
// advances the state: u64 of shape [1], the key first.

// The two words of a counter are neighbours along the first even axis, or else the longest.
static int paired_axis(const hlo_shape *shape) {
  int longest = 0;
  for (int i = 0; i < shape->rank; i++) {
    if (shape->dims[i] % 2 == 0) return i;
    if (shape->dims[i] > shape->dims[longest]) longest = i;
  }
  return longest;
}

static hlo_op *three_fry(hlo_draft d, hlo_op **state, const hlo_shape *shape) {
  bool is_wide = hlo_type_size(shape->type) == 8;
  const int64_t *dims =
      hlo_around_axis(d, hlo_filled(d, HLO_U32, shape, 0), paired_axis(shape))->shape->dims;
  int64_t pairs = (dims[1] + 1) / 2, count = dims[0] * (is_wide ? dims[1] : pairs) * dims[2];
  hlo_op *words[2];
  halve(hlo_add(state[1], hlo_iota(d.b, HLO_U64, 1, &count, 0)), words);
  three_fry_rounds(state[0], words);
  state[1] = plus(state[1], (double)count);
  if (is_wide) return unite(words);

  for (int i = 0; i < 2; i++)
    words[i] = hlo_reshape(words[i], HLO_INTS(dims[0], pairs, 1, dims[2]));
  hlo_op *both = hlo_concatenate(d.b, 2, words, 2);
  return hlo_slice_axis(d, hlo_reshape(both, HLO_INTS(dims[0], 2 * pairs, dims[2])), 1, 0, dims[1]);
}

// Writes the 128-bit counter state[1..2] plus `amount`.
static void advance(hlo_op *const *state, hlo_op *amount, hlo_op **sum) {
  hlo_op *low = hlo_add(state[1], amount);
  sum[1] = hlo_add(state[2], hlo_convert(hlo_lt(low, state[1]), HLO_U64));
  sum[0] = low;
}

static hlo_op *philox(hlo_draft d, hlo_op **state, const hlo_shape *shape) {
  int width = hlo_type_size(shape->type) == 8 ? 2 : 4;
  int64_t count = hlo_ceil_div(shape->element_count, width);
  hlo_op *counter[2], *words[4];
  advance(state, hlo_iota(d.b, HLO_U64, HLO_INTS(count, 1), 0), counter);
  halve(counter[0], words);
  halve(counter[1], words + 2);
  philox_rounds(state[0], words);
  advance(state, hlo_scalar(d.b, HLO_U64, (double)count), state + 1);
  if (width == 2) {
    words[0] = unite(words);
    words[1] = unite(words + 2);
  }
  hlo_op *all = hlo_reshape(hlo_concatenate(d.b, width, words, 1), HLO_INTS(count * width));
  return hlo_slice_axis(d, all, 0, 0, shape->element_count);
}

hlo_op *hlo_expand_rng(hlo_draft d, const hlo_op *op) {
  const hlo_shape *given = op->operands[0]->shape, *shape = op->shape->tuple[1];
  int length = (int)(hlo_shape_bytes(given) / 8);
  const hlo_shape *wide = hlo_draft_shape(d, HLO_U64, HLO_INTS(length));
  const hlo_shape *parts =
      given->type == HLO_U64 ? wide : hlo_draft_shape(d, HLO_U32, HLO_INTS(length, 2));
  hlo_op *whole = hlo_reinterpret(d, hlo_reshape_like(op->operands[0], parts), wide);
  // Where the state is short, the key is also the high half of Philox's counter.
  hlo_op *state[3];
  for (int i = 0; i < 3; i++) state[i] = hlo_slice_axis(d, whole, 0, i % length, i % length + 1);

  bool is_three_fry = hlo_op_number(op, HLO_RNG_ALGORITHM) == HLO_RNG_THREE_FRY;
  hlo_op *bits = (is_three_fry ? three_fry : philox)(d, state, shape);
  bits = hlo_convert(hlo_reshape_like(bits, shape), hlo_type_unsigned(shape->type));
  bits = hlo_reinterpret(d, bits, shape);
  whole = hlo_reinterpret(d, hlo_concatenate(d.b, length, state, 0), parts);
  return hlo_tuple(d.b, HLO_OPS(hlo_reshape_like(whole, given), bits));
}
