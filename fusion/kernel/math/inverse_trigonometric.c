// Arc sine, arc cosine and arc tangent.
#include "fusion/kernel/math/functions.h"

// Above 1/2, asin x = pi / 2 - 2 asin sqrt((1 - x) / 2). Either way the smaller argument is used.
val hlo_math_asin(const val *arguments) {
  val x = magnitude(arguments[0]), half = num(x, 0.5);
  val folded = mad(x, neg(half), half);
  val z = lesser(mul(x, x), folded), r = lesser(x, root(folded));
  val small = odd_series(r, z, ASIN);
  val large = mad(small, num(x, -2), num(x, M_PI_2));
  return with_sign(choose(gt(x, half), large, small), arguments[0]);
}

static val reflect_if(val condition, val angle, double sum) {
  return choose(condition, sub(num(angle, sum), angle), angle);
}

// acos x = 2 asin(r / 2), for r = sqrt(2 - 2 x).
val hlo_math_acos(const val *arguments) {
  val x = arguments[0], z = mad(magnitude(x), num(x, -2), num(x, 2));
  val angle = odd_series(root(z), z, ACOS);
  return reflect_if(lt(x, num(x, 0)), angle, M_PI);
}

// The angle of a slope that is r, or 1 / r if steep, for r in [0, 1].
static val angle_of_slope(val r, val steep) {
  return reflect_if(steep, odd_series(r, mul(r, r), ATAN), M_PI_2);
}

val hlo_math_atan(const val *arguments) {
  val x = magnitude(arguments[0]), one = num(x, 1);
  val r = lesser(quo(one, x), x);
  return with_sign(angle_of_slope(r, gt(x, one)), arguments[0]);
}

val hlo_math_atan2(const val *arguments) {
  val y = magnitude(arguments[0]), x = magnitude(arguments[1]), zero = num(x, 0);
  val steep = gt(y, x), rise = choose(steep, x, y);
  val r = quo(rise, choose(steep, y, x));
  val if_equal = choose(eq(x, zero), zero, num(x, 1));  // for 0 / 0 and inf / inf
  val angle = angle_of_slope(choose(eq(x, y), if_equal, r), steep);
  val x_bits = as_signed(arguments[1]);
  return with_sign(reflect_if(lt(x_bits, num(x_bits, 0)), angle, M_PI), arguments[0]);
}
