// Complex arithmetic and functions, in real ops of the same precision. Throughout, z = x + iy.
#include "fusion/expand/complex.h"
#include "fusion/expand/complex_parts.h"

typedef hlo_pair pair;

static const double LN_2 = 0.693147180559945309417, HALF_PI = 1.57079632679489661923;

static pair swapped(pair z) { return (pair){z.im, z.re}; }
static pair times_i(pair z) { return (pair){hlo_neg(z.im), z.re}; }
static pair times_real(pair z, val factor) { return (pair){mul(z.re, factor), mul(z.im, factor)}; }
static val is_number(pair z, double c) { return hlo_and(equals(z.re, c), equals(z.im, 0)); }
static val has_nan(pair z) { return hlo_or(is_nan(z.re), is_nan(z.im)); }
static pair real_if(val condition, double yes, pair no) {
  return (pair){number_if(condition, yes, no.re), number_if(condition, 0, no.im)};
}
// A part of a result that is zero whenever `x` is, even if the other coordinate is NaN.
static val zero_with(val x, val part) { return choose(equals(x, 0), x, part); }

// ---- Order

hlo_op *hlo_pair_compare(pair a, pair b, hlo_direction direction) {
  return choose(hlo_eq(a.re, b.re), hlo_compare(a.im, b.im, direction, false),
                hlo_compare(a.re, b.re, direction, false));
}

// `b` if it lies in that direction from `a`. An operand with a NaN wins, the first before the
// second.
static pair extreme(pair a, pair b, hlo_direction direction) {
  val takes_b = hlo_and(hlo_not(has_nan(a)), hlo_or(has_nan(b), hlo_pair_compare(b, a, direction)));
  return hlo_pair_select(takes_b, b, a);
}

static pair maximum(pair a, pair b) { return extreme(a, b, HLO_GT); }
static pair minimum(pair a, pair b) { return extreme(a, b, HLO_LT); }

// ---- Arithmetic

static pair negative(pair z) { return (pair){hlo_neg(z.re), hlo_neg(z.im)}; }
static pair sum(pair a, pair b) { return (pair){add(a.re, b.re), add(a.im, b.im)}; }
static pair difference(pair a, pair b) { return (pair){sub(a.re, b.re), sub(a.im, b.im)}; }

static pair product(pair a, pair b) {
  return (pair){sub(mul(a.re, b.re), mul(a.im, b.im)), add(mul(a.re, b.im), mul(a.im, b.re))};
}

// A power of two that keeps the sums in a division clear of both ends of the range.
static val division_scale(pair z) {
  float_format format = format_of(z.re);
  val larger = larger_magnitude(z.re, z.im);
  val is_tiny = below(larger, ldexp(format.least_normal, format.digits));
  return number_if(above(larger, format.greatest / 4), 0.25,
                   number_if(is_tiny, ldexp(1, 2 * format.digits), num(larger, 1)));
}

// x * (b.im / b.re), even if that ratio underflows.
static val times_slope(val x, pair b) {
  val slope = quo(b.im, b.re);
  val underflows =
      hlo_and(below(hlo_abs(slope), format_of(x).least_normal), above(hlo_abs(b.re), 1));
  return choose(underflows, mul(b.im, quo(x, b.re)), mul(x, slope));
}

// Smith's method, after a quarter turn if that makes the divisor's real part the larger.
static pair finite_quotient(pair a, pair b) {
  val is_steep = hlo_lt(hlo_abs(b.re), hlo_abs(b.im));
  val a_scale = division_scale(a), b_scale = division_scale(b);
  a = times_real(hlo_pair_select(is_steep, times_i(a), a), a_scale);
  b = times_real(hlo_pair_select(is_steep, times_i(b), b), b_scale);
  val divisor = add(b.re, mul(b.im, quo(b.im, b.re)));
  pair q = {quo(add(a.re, times_slope(a.im, b)), divisor),
            quo(sub(a.im, times_slope(a.re, b)), divisor)};
  return times_real(q, quo(b_scale, a_scale));
}

// An infinite number's direction, with parts of 1 and 0; any other number, scaled so that the sum
// of its parts is finite.
static pair direction_of(pair z) {
  val zero = num(z.re, 0);
  pair direction = {signed_by(number_if(is_infinite(z.re), 1, zero), z.re),
                    signed_by(number_if(is_infinite(z.im), 1, zero), z.im)};
  return hlo_pair_select(either_infinite(z.re, z.im), direction, times_real(z, division_scale(z)));
}

// As in C, a quotient that should be infinite or zero is not left with two NaNs.
static pair quotient(pair a, pair b) {
  pair q = finite_quotient(a, b), conjugate = {b.re, hlo_neg(b.im)};
  val infinity = num(a.re, INFINITY), a_infinite = either_infinite(a.re, a.im);
  val size = choose(hlo_eq(a_infinite, either_infinite(b.re, b.im)), num(a.re, NAN),
                    choose(a_infinite, infinity, num(a.re, 0)));
  pair limit = hlo_pair_select(is_number(b, 0), times_real(a, signed_by(infinity, b.re)),
                               times_real(product(direction_of(a), direction_of(conjugate)), size));
  return hlo_pair_select(hlo_and(is_nan(q.re), is_nan(q.im)), limit, q);
}

static val truncated(val x) { return choose(below(x, 0), hlo_ceil(x), hlo_floor(x)); }

static pair remainder_of(pair a, pair b) {
  pair q = quotient(a, b);
  return difference(a, product(b, (pair){truncated(q.re), truncated(q.im)}));
}

hlo_op *hlo_pair_abs(pair z) { return true_length(scale_point(z.re, z.im)); }

static pair sign(pair z) {
  scaled s = scale_point(z.re, z.im);
  pair unit = {scaled_quotient(s, z.re, s.length), scaled_quotient(s, z.im, s.length)};
  return hlo_pair_select(is_number(z, 0), z, unit);
}

// ---- Roots

// The larger part of the scaled point's square root.
static val larger_root_part(pair z, scaled s) {
  val part = hlo_sqrt(times(add(mul(hlo_abs(z.re), scale_to(s, 1)), s.length), 0.5));
  return number_if(is_infinite(z.im), INFINITY, part);
}

// The root of z in the right half plane whose parts have these magnitudes.
static pair place_root(pair z, val larger, val smaller) {
  pair root = hlo_pair_select(below(z.re, 0), (pair){smaller, larger}, (pair){larger, smaller});
  return (pair){root.re, signed_by(root.im, z.im)};
}

static pair square_root(pair z) {
  scaled s = scale_point(z.re, z.im);
  val larger = mul(larger_root_part(z, s), scale_to(s, -0.5));
  val smaller = number_if(is_infinite(z.im), INFINITY, quo(hlo_abs(z.im), times(larger, 2)));
  return place_root(z, larger, number_if(equals(larger, 0), 0, smaller));
}

// The conjugate of the square root, over |z|.
static pair reciprocal_root(pair z) {
  scaled s = scale_point(z.re, z.im);
  val part = larger_root_part(z, s), scale = scale_to(s, 0.5), infinite = is_infinite(s.length);
  val larger = number_if(equals(part, 0), INFINITY, mul(quo(part, s.length), scale));
  val one = num(scale, 1), y = mul(hlo_abs(z.im), hlo_max(scale, one));
  val smaller = mul(scaled_quotient(s, y, times(mul(part, s.length), 2)), hlo_min(scale, one));
  return place_root((pair){z.re, hlo_neg(z.im)}, number_if(infinite, 0, larger),
                    number_if(infinite, 0, smaller));
}

static pair cube_root(pair z) {
  scaled s = scale_point(z.re, z.im);
  val length = mul(hlo_cbrt(s.length), scale_to(s, -1.0 / 3));
  val angle = quo(hlo_atan2(z.im, z.re), num(length, 3));
  // An angle that underflows is y / 3x.
  val is_flat = hlo_and(below(hlo_abs(angle), format_of(angle).least_normal), above(length, 0));
  val im = choose(is_flat, quo(z.im, times(square(length), 3)), mul(length, hlo_sin(angle)));
  return (pair){mul(length, hlo_cos(angle)), im};
}

// ---- Exponentials and logarithms

static pair exponential(pair z) {
  growth g = growth_of(z.re);
  return (pair){grown(hlo_cos(z.im), g), zero_with(z.im, grown(hlo_sin(z.im), g))};
}

static pair exponential_minus_one(pair z) {
  pair e = exponential(z);
  val versine = times(square(hlo_sin(times(z.im, 0.5))), 2);
  val near_zero = sub(mul(hlo_expm1(z.re), hlo_cos(z.im)), versine);
  return (pair){choose(below(hlo_abs(z.re), 1), near_zero, plus(e.re, -1)), e.im};
}

// With e = exp(-|x|) and c = 1 + cos y, nothing overflows, and nothing cancels beside the poles.
static pair sigmoid(pair z) {
  val exponent = hlo_neg(hlo_abs(z.re)), e = hlo_exp(exponent), gap = hlo_neg(hlo_expm1(exponent));
  val c = times(square(hlo_cos(times(z.im, 0.5))), 2);
  val divisor = add(square(gap), times(mul(e, c), 2));
  val left = mul(e, choose(above(e, 0.5), sub(c, gap), add(e, hlo_cos(z.im))));
  val re = choose(below(z.re, 0), left, add(gap, mul(e, c)));
  return (pair){quo(re, divisor), quo(mul(e, hlo_sin(z.im)), divisor)};
}

// `excess` is |z|^2 - 1, and has to be accurate only near the unit circle.
static pair logarithm_given(pair z, val excess) {
  scaled s = scale_point(z.re, z.im);
  val length = true_length(s), is_near = hlo_and(above(length, 0.5), below(length, 4));
  return (pair){choose(is_near, times(hlo_log1p(excess), 0.5), log_length(s)),
                hlo_atan2(z.im, z.re)};
}

static pair logarithm(pair z) {
  return logarithm_given(z, plus_squares(num(z.re, -1), z.re, z.im));
}

static pair logarithm_plus_one(pair z) {
  return logarithm_given((pair){plus(z.re, 1), z.im}, plus_squares(times(z.re, 2), z.re, z.im));
}

static pair power(pair base, pair exponent) {
  pair result = exponential(product(exponent, logarithm(base)));
  result = real_if(hlo_and(is_number(base, 0), above(exponent.re, 0)), 0, result);
  return real_if(hlo_or(is_number(exponent, 0), is_number(base, 1)), 1, result);
}

// ---- Hyperbolic functions

// (f(x) cos y, g(x) sin y), where f and g are sinh and cosh if `is_odd`, and else cosh and sinh.
static pair hyperbolic(pair z, bool is_odd) {
  val x = hlo_abs(z.re), is_large = above(x, format_of(x).exp_step);
  growth odd = growth_of(x), even = odd;
  val half = times(odd.rest, 0.5);
  odd.rest = choose(is_large, signed_by(half, z.re), hlo_sinh(z.re));
  even.rest = choose(is_large, half, hlo_cosh(z.re));
  pair w = {grown(hlo_cos(z.im), is_odd ? odd : even), grown(hlo_sin(z.im), is_odd ? even : odd)};

  // Where C gives a part a value although a factor of it is NaN.
  val re_is_lost = is_nan(w.re), im_is_lost = is_nan(w.im);
  w.re = number_if(hlo_and(re_is_lost, is_infinite(x)), INFINITY, w.re);
  w.im = choose(im_is_lost, zero_with(z.im, is_odd ? w.im : zero_with(z.re, w.im)), w.im);
  if (is_odd) w.re = choose(re_is_lost, zero_with(z.re, w.re), w.re);
  return w;
}

static pair hyperbolic_sine(pair z) { return hyperbolic(z, true); }
static pair hyperbolic_cosine(pair z) { return hyperbolic(z, false); }

// (sinh x cosh x + i sin y cos y) / (sinh^2 x + cos^2 y)
static pair hyperbolic_tangent(pair z) {
  val x = hlo_abs(z.re), sinh_x = hlo_sinh(z.re), cos_y = hlo_cos(z.im);
  val divisor = add(square(sinh_x), square(cos_y)), wave = mul(hlo_sin(z.im), cos_y);
  pair near = {quo(mul(sinh_x, hlo_cosh(z.re)), divisor), quo(wave, divisor)};
  wave = number_if(hlo_and(is_infinite(x), is_nan(wave)), 0, wave);
  pair far = {choose(is_nan(wave), wave, hlo_sign(z.re)),
              mul(times(wave, 4), hlo_exp(times(x, -2)))};
  pair w = hlo_pair_select(above(x, 20), far, near);  // there, exp(-2x) is lost beside 1
  return (pair){zero_with(z.re, w.re), zero_with(z.im, w.im)};
}

// ---- Inverse functions

// If asin z = a + ib, then z = sin a cosh b + i cos a sinh b, and sqrt(1 - z^2) = cos a cosh b -
// i sin a sinh b. So a is the angle with the legs x and `leg`, and nothing cancels in sinh b.
typedef struct arc {
  val leg, im;
} arc;

static arc arc_of(pair z) {
  val x = hlo_abs(z.re), y = hlo_abs(z.im);
  const double lift = 0x1p16;  // squared, it makes 2xy normal for a subnormal y
  pair radicand = {times(add(mul(sub(num(x, 1), x), plus(x, 1)), square(y)), lift * lift),
                   mul(x, times(y, 2 * lift * lift))};
  pair root = times_real(square_root(radicand), num(x, 1 / lift));
  val leg = root.re, im = hlo_asinh(hlo_pair_abs((pair){y, root.im}));
  scaled s = scale_point(x, y);
  return (arc){number_if(equals(x, 0), 1, choose(s.is_huge, y, leg)),
               choose(s.is_huge, plus(log_length(s), LN_2), im)};
}

static pair arc_sine(pair z) {
  arc a = arc_of(z);
  return (pair){hlo_atan2(z.re, a.leg), signed_by(a.im, z.im)};
}

static pair arc_cosine(pair z) {
  arc a = arc_of(z);
  return (pair){hlo_atan2(a.leg, z.re), hlo_neg(signed_by(a.im, z.im))};
}

static pair area_cosine(pair z) {
  arc a = arc_of(z);
  return (pair){a.im, signed_by(hlo_atan2(a.leg, z.re), z.im)};
}

// log1p(4x / |1 - z|^2) / 4 + i atan2(2y, 1 - |z|^2) / 2
static pair area_tangent(pair z) {
  val x = hlo_abs(z.re), y = hlo_abs(z.im), distance = add(square(plus(x, -1)), square(y));
  val room = sub(num(x, 0), plus_squares(num(x, -1), x, y));
  pair w = {times(hlo_log1p(quo(times(x, 4), distance)), 0.25),
            times(hlo_atan2(times(y, 2), room), 0.5)};

  val is_at_pole = hlo_and(equals(x, 1), below(y, 1 / format_of(x).wide));
  w.re = choose(is_at_pole, times(plus(hlo_log(y), -LN_2), -0.5), w.re);

  // Far out, the real part is that of 1 / z.
  scaled s = scale_point(x, y);
  val reciprocal = scaled_quotient(s, scaled_quotient(s, x, s.length), s.length);
  pair far = {number_if(is_infinite(s.length), 0, reciprocal),
              choose(is_nan(y), y, num(y, HALF_PI))};
  w = hlo_pair_select(s.is_huge, far, w);
  return (pair){signed_by(zero_with(x, w.re), z.re), signed_by(w.im, z.im)};
}

// -i log((b + ia) / sqrt(a^2 + b^2)), which scaling both operands does not change.
static pair arc_tangent_2(pair a, pair b) {
  val is_real = hlo_and(equals(a.im, 0), equals(b.im, 0)), real_angle = hlo_atan2(a.re, b.re);
  val scale = scale_to(scale_point(larger_magnitude(a.re, a.im), larger_magnitude(b.re, b.im)), 1);
  a = times_real(a, scale);
  b = times_real(b, scale);
  pair ahead = sum(b, times_i(a)), behind = difference(b, times_i(a));
  pair angle = logarithm(quotient(ahead, square_root(product(ahead, behind))));
  return (pair){choose(is_real, real_angle, angle.im), number_if(is_real, 0, hlo_neg(angle.re))};
}

// ---- The same, a quarter turn on. For an odd function, swapping the parts does as well as
// turning.

static pair sine(pair z) { return swapped(hyperbolic_sine(swapped(z))); }
static pair cosine(pair z) { return hyperbolic_cosine(times_i(z)); }
static pair tangent(pair z) { return swapped(hyperbolic_tangent(swapped(z))); }
static pair area_sine(pair z) { return swapped(arc_sine(swapped(z))); }
static pair arc_tangent(pair z) { return swapped(area_tangent(swapped(z))); }

hlo_pair_unary *const hlo_pair_unaries[HLO_OPCODE_COUNT] = {
    [HLO_OP_NEG] = negative,
    [HLO_OP_SIGN] = sign,
    [HLO_OP_SQRT] = square_root,
    [HLO_OP_RSQRT] = reciprocal_root,
    [HLO_OP_CBRT] = cube_root,
    [HLO_OP_EXP] = exponential,
    [HLO_OP_EXPM1] = exponential_minus_one,
    [HLO_OP_LOG] = logarithm,
    [HLO_OP_LOG1P] = logarithm_plus_one,
    [HLO_OP_SIGMOID] = sigmoid,
    [HLO_OP_SIN] = sine,
    [HLO_OP_COS] = cosine,
    [HLO_OP_TAN] = tangent,
    [HLO_OP_ASIN] = arc_sine,
    [HLO_OP_ACOS] = arc_cosine,
    [HLO_OP_ATAN] = arc_tangent,
    [HLO_OP_SINH] = hyperbolic_sine,
    [HLO_OP_COSH] = hyperbolic_cosine,
    [HLO_OP_TANH] = hyperbolic_tangent,
    [HLO_OP_ASINH] = area_sine,
    [HLO_OP_ACOSH] = area_cosine,
    [HLO_OP_ATANH] = area_tangent,
};

hlo_pair_binary *const hlo_pair_binaries[HLO_OPCODE_COUNT] = {
    [HLO_OP_ADD] = sum,          [HLO_OP_SUB] = difference, [HLO_OP_MUL] = product,
    [HLO_OP_DIV] = quotient,     [HLO_OP_MAX] = maximum,    [HLO_OP_MIN] = minimum,
    [HLO_OP_REM] = remainder_of, [HLO_OP_POW] = power,      [HLO_OP_ATAN2] = arc_tangent_2,
};
