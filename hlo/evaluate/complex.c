// What each element-wise op computes on complex numbers, with C's special values. The wide type has
// the range to square any double, so no step overflows before its result does.
#include <math.h>

#include "hlo/evaluate/step.h"

static bool has_nan(hlo_wide z) { return isnan(creall(z)) || isnan(cimagl(z)); }

// By real parts, and then by imaginary ones.
static bool is_less(hlo_wide x, hlo_wide y) {
  return creall(x) == creall(y) ? cimagl(x) < cimagl(y) : creall(x) < creall(y);
}

static hlo_wide maximum(hlo_wide x, hlo_wide y) {
  return has_nan(x) || !(has_nan(y) || is_less(x, y)) ? x : y;
}

static hlo_wide minimum(hlo_wide x, hlo_wide y) { return -maximum(-x, -y); }

static hlo_wide sign(hlo_wide z) {
  if (has_nan(z)) return hlo_wide_of(NAN, NAN);
  return z == 0 ? z : z / cabsl(z);
}

static hlo_wide remainder_of(hlo_wide x, hlo_wide y) {
  hlo_wide quotient = x / y;
  return x - y * hlo_wide_of(truncl(creall(quotient)), truncl(cimagl(quotient)));
}

static hlo_wide power(hlo_wide x, hlo_wide y) {
  if (y == 0 || x == 1) return 1;
  return x == 0 && creall(y) > 0 ? 0 : cexpl(y * clogl(x));
}

static hlo_wide angle(hlo_wide y, hlo_wide x) {
  if (cimagl(x) == 0 && cimagl(y) == 0) return atan2l(creall(y), creall(x));
  hlo_wide turned = hlo_wide_of(creall(x) - cimagl(y), cimagl(x) + creall(y));  // x + iy
  hlo_wide logarithm = clogl(turned / csqrtl(x * x + y * y));
  return hlo_wide_of(cimagl(logarithm), -creall(logarithm));
}

static hlo_wide cube_root(hlo_wide z) {
  long double size = cbrtl(cabsl(z)), turn = cargl(z) / 3;
  return hlo_wide_of(size * cosl(turn), turn == 0 ? turn : size * sinl(turn));
}

// StableHLO's tests want NaNs for every angle that is not finite, where C has a few limits.
static hlo_wide exponential(hlo_wide z) {
  return isfinite(cimagl(z)) ? cexpl(z) : hlo_wide_of(NAN, NAN);
}

static hlo_wide exp_minus_one(hlo_wide z) {
  hlo_wide result = exponential(z) - 1;
  long double a = creall(z), b = cimagl(z), half = sinl(b / 2);
  return fabsl(a) < 1 ? hlo_wide_of(expm1l(a) * cosl(b) - 2 * half * half, cimagl(result)) : result;
}

static hlo_wide log_plus_one(hlo_wide z) {
  long double a = creall(z), b = cimagl(z);
  hlo_wide result = clogl(hlo_wide_of(1 + a, b));
  if (!(fabsl(a) < 0.5L && fabsl(b) < 1)) return result;
  return hlo_wide_of(log1pl(fmal(a, a, fmal(b, b, 2 * a))) / 2, cimagl(result));
}

static hlo_wide sigmoid(hlo_wide z) {
  return creall(z) < 0 ? cexpl(z) / (1 + cexpl(z)) : 1 / (1 + cexpl(-z));
}

// Doubles are added as doubles, since rounding first to the wide type would round twice.
static hlo_wide add(hlo_wide x, hlo_wide y) { return (double complex)x + (double complex)y; }

hlo_wide hlo_evaluate_complex(const hlo_op *op, const hlo_wide x[3]) {
  hlo_wide z = x[0], w = x[1];
  switch (op->opcode) {
    case HLO_OP_COMPLEX: return hlo_wide_of(creall(z), creall(w));
    case HLO_OP_REAL: return creall(z);
    case HLO_OP_IMAG: return cimagl(z);
    case HLO_OP_COMPARE: return hlo_direction_holds(op, is_less(z, w), z == w, is_less(w, z));
    case HLO_OP_CLAMP: return minimum(maximum(w, z), x[2]);
    case HLO_OP_ADD: return add(z, w);
    case HLO_OP_SUB: return add(z, -w);
    case HLO_OP_MUL: return z * w;
    case HLO_OP_DIV: return z / w;
    case HLO_OP_REM: return remainder_of(z, w);
    case HLO_OP_MAX: return maximum(z, w);
    case HLO_OP_MIN: return minimum(z, w);
    case HLO_OP_POW: return power(z, w);
    case HLO_OP_ATAN2: return angle(z, w);
    case HLO_OP_NEG: return -z;
    case HLO_OP_ABS: return cabsl(z);
    case HLO_OP_SIGN: return sign(z);
    case HLO_OP_SQRT: return csqrtl(z);
    case HLO_OP_RSQRT: return 1 / csqrtl(z);
    case HLO_OP_CBRT: return cube_root(z);
    case HLO_OP_EXP: return exponential(z);
    case HLO_OP_EXPM1: return exp_minus_one(z);
    case HLO_OP_LOG: return clogl(z);
    case HLO_OP_LOG1P: return log_plus_one(z);
    case HLO_OP_SIGMOID: return sigmoid(z);
    case HLO_OP_SIN: return csinl(z);
    case HLO_OP_COS: return ccosl(z);
    case HLO_OP_TAN: return ctanl(z);
    case HLO_OP_ASIN: return casinl(z);
    case HLO_OP_ACOS: return cacosl(z);
    case HLO_OP_ATAN: return catanl(z);
    case HLO_OP_SINH: return csinhl(z);
    case HLO_OP_COSH: return ccoshl(z);
    case HLO_OP_TANH: return ctanhl(z);
    case HLO_OP_ASINH: return casinhl(z);
    case HLO_OP_ACOSH: return cacoshl(z);
    case HLO_OP_ATANH: return catanhl(z);
    default: return NAN;
  }
}
