// Random numbers from a key. Draws come from Philox and new keys from ThreeFry, so that a key's
// children are not among its draws.
#include <math.h>

#include "client_lib/library/support.h"

static hlo_op *word(const char *name, hlo_op *x) {
  if (!hlo_takes(name, HLO_INTEGERS, x)) return NULL;
  if (hlo_op_rank(x)) return HLO_REFUSE(x, "%s: needs a scalar, not %s", name, HLO_OP_TEXT(x));
  return hlo_expand_dims(as_type(x, HLO_U64), 0);
}

static hlo_op *bits(const char *name, hlo_op *key, hlo_op *counter, hlo_rng_algorithm algorithm,
                    hlo_type type, int rank, const int64_t *dims) {
  hlo_op *words[2];
  words[0] = word(name, key);
  words[1] = word(name, counter);
  hlo_op *state = hlo_concatenate(hlo_op_builder(key ? key : counter), 2, words, 0);
  return hlo_get_tuple_element(hlo_rng_bit_generator(state, algorithm, type, rank, dims), 1);
}

hlo_op *hlo_random_fold_in(hlo_op *key, hlo_op *data) {
  return bits("random-fold-in", key, data, HLO_RNG_THREE_FRY, HLO_U64, 0, NULL);
}

static int significand_bits(hlo_type type) {
  return type == HLO_F64 ? 53 : type == HLO_F32 ? 24 : type == HLO_F16 ? 11 : 8;
}

// Multiples of 2^-significand_bits, which the type holds exactly, so none rounds up to 1.
static hlo_op *uniform(const char *name, hlo_op *key, hlo_type type, int rank,
                       const int64_t *dims) {
  if (!hlo_type_in(type, HLO_FLOATS)) return HLO_REFUSE(key, "%s: gives only floats", name);
  int width = type == HLO_F64 ? 64 : 32, kept = significand_bits(type);
  hlo_op *zero = hlo_scalar(hlo_op_builder(key), HLO_U64, 0);
  hlo_op *x = bits(name, key, zero, HLO_RNG_PHILOX, width == 64 ? HLO_U64 : HLO_U32, rank, dims);
  x = hlo_convert(with_scalar(hlo_shift_right_logical, x, width - kept), type);
  return with_scalar(hlo_mul, x, ldexp(1, -kept));
}

hlo_op *hlo_random_uniform(hlo_op *key, hlo_type type, int rank, const int64_t *dims) {
  return uniform("random-uniform", key, type, rank, dims);
}

// The argument of erf_inv is exact, symmetric about 0, and never 1 or -1.
hlo_op *hlo_random_normal(hlo_op *key, hlo_type type, int rank, const int64_t *dims) {
  hlo_type wide = hlo_type_widened(type);
  hlo_op *x = with_scalar(hlo_mul, uniform("random-normal", key, wide, rank, dims), 2);
  x = with_scalar(hlo_sub, x, 1 - ldexp(1, -significand_bits(wide)));
  return as_type(with_scalar(hlo_mul, hlo_erf_inv(x), M_SQRT2), type);
}

hlo_op *hlo_dropout(hlo_op *x, hlo_op *key, double rate) {
  if (!hlo_takes("dropout", HLO_FLOATS, x) ||
      !hlo_builder_accepts(hlo_op_builder(x), "dropout", 1, &key))
    return NULL;
  if (!(rate >= 0 && rate <= 1)) return HLO_REFUSE(x, "dropout: the rate must be from 0 to 1");
  hlo_op *draws = uniform("dropout", key, HLO_F32, hlo_op_rank(x), hlo_op_dims(x));
  hlo_op *kept = replaced(widened(x), with_scalar(hlo_lt, draws, rate), 0);
  return narrowed(with_scalar(hlo_mul, kept, rate < 1 ? 1 / (1 - rate) : 1), x);
}
