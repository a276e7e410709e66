// Sine, cosine and tangent.
#include "fusion/kernel/math/functions.h"

// The angle quadrant * pi / 2 + r, for |r| up to about pi / 4. Only two bits of `quadrant` count.
typedef struct angle {
  val quadrant, r;
} angle;

// The cosine is the sine, one quadrant on.
typedef enum kind { SINE, COSINE, TANGENT } kind;

// From here on, three parts of pi / 2 are too few. The tables of turns start here.
static val huge_angle(val like) { return by_type(like, 0x1p17, 0x1p28); }

static angle reduce(val x, int quadrants_on) {
  val big = num(x, rounder(x) + quadrants_on), rounded = mad(x, num(x, M_2_PI), big);
  return (angle){as_unsigned(rounded), subtract_multiple(x, sub(rounded, big), HALF_PI)};
}

// Payne and Hanek's reduction, in floats. With x = m 2^e for a whole m, only the fraction of
// 2^e / (2 pi) matters. The table holds pieces of that fraction for every eighth e, and the next
// piece is a few entries on. Four pieces leave a full float's worth of digits after the worst
// cancellation, of 30 bits in f32 and 62 in f64.
static angle reduce_huge(val x) {
  bool single = x->type == HLO_F32;
  int piece_bytes = single ? 3 : 6;
  const void *table = single ? (const void *)TURNS_F32 : TURNS_F64;
  int table_size = single ? HLO_COUNT(TURNS_F32) : HLO_COUNT(TURNS_F64);

  val huge = huge_angle(x);
  val excess = sub(as_unsigned(greater(magnitude(x), huge)), as_unsigned(huge));
  val place = num(excess, fraction_bits(x) + 3), entry = shr(excess, place);
  val first_scale = quo(num(x, ldexp(1, fraction_bits(x))), huge);
  val m[4], piece[4];
  m[0] = mul(x, bitcast(sub(as_unsigned(first_scale), shl(entry, place)), x->type));
  for (int i = 0; i < 4; i++) {
    if (i > 0) m[i] = mul(m[0], num(x, ldexp(1, -8 * i * piece_bytes)));
    val index = i > 0 ? add(entry, num(entry, i * piece_bytes)) : entry;
    piece[i] = hlo_ir_table_read(x->type, table_size, table, index);
  }

  // Whole turns, and then whole quadrants, come off the leading terms exactly.
  val first = mad(m[0], piece[0], neg(round_even(mul(m[0], piece[0]))));
  hlo_pair second = exact_product(m[1], piece[1]), third = exact_product(m[2], piece[2]);
  val big = num(x, rounder(x)), rounded = mad(add(first, second.high), num(x, 4), big);
  first = mad(sub(rounded, big), num(x, -0.25), first);

  hlo_pair upper = exact_sum(first, second.high), lower = exact_sum(second.low, third.high);
  hlo_pair turns = exact_sum(upper.high, lower.high);
  val rest = add(mad(m[3], piece[3], third.low), lower.low);
  rest = add(add(rest, upper.low), turns.low);

  val four = num(x, 4), turn = mul(four, part(x, HALF_PI, 0));
  val low = mul(rest, turn);
  low = mad(turns.high, mul(four, part(x, HALF_PI, 1)), low);
  return (angle){as_unsigned(rounded), mad(turns.high, turn, low)};
}

static val is_odd(val n) { return ne(bit_and(n, num(n, 1)), num(n, 0)); }

static val sine(angle a) {
  val q = a.quadrant, z = mul(a.r, a.r);
  val sin_r = odd_series(a.r, z, SIN), cos_r = series_from(1, z, COS);
  val sign = bit_and(shl(q, num(q, hlo_ir_width(q->type) - 2)), as_unsigned(num(z, -0.0)));
  return bitcast(bit_xor(as_unsigned(choose(is_odd(q), cos_r, sin_r)), sign), z->type);
}

// tan r = r / c and tan(r + pi / 2) = -c / r, where c = r cot r has a short series.
static val tangent(angle a) {
  val c = series_from(1, mul(a.r, a.r), COT), odd = is_odd(a.quadrant);
  val top = choose(odd, neg(c), a.r);
  return quo(top, choose(odd, a.r, c));
}

// Of an angle and a kind. The three functions share it, so that a program compiles it only once.
static val of_huge_angle(const val *arguments) {
  val which = arguments[1];
  angle a = reduce_huge(arguments[0]);
  val if_tangent = tangent(a), otherwise = sine((angle){add(a.quadrant, which), a.r});
  return choose(eq(which, num(which, TANGENT)), if_tangent, otherwise);
}

static val of_any_angle(val x, kind which) {
  angle a = reduce(x, which == COSINE);
  val usual = which == TANGENT ? tangent(a) : sine(a);
  val arguments[] = {x, num(a.quadrant, which)};
  const hlo_function *rare = hlo_ir_define("huge_angle", of_huge_angle, 2, arguments);
  return hlo_ir_rare(ge(magnitude(x), huge_angle(x)), usual, rare, arguments);
}

val hlo_math_sin(const val *arguments) { return of_any_angle(arguments[0], SINE); }
val hlo_math_cos(const val *arguments) { return of_any_angle(arguments[0], COSINE); }
val hlo_math_tan(const val *arguments) { return of_any_angle(arguments[0], TANGENT); }
