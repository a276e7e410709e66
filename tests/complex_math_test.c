// The accuracy of complex arithmetic and functions, against the C library in long double.
#include <complex.h>
#include <float.h>
#include <math.h>

#include "base/job.h"
#include "tests/support/trial.h"

#ifdef HLOFUSE_CPU

typedef long double real;
typedef long double complex number;

static number exact_abs(number z) { return cabsl(z); }
static number exact_sign(number z) { return z == 0 ? z : z / cabsl(z); }
static number exact_rsqrt(number z) { return conjl(csqrtl(z)) / cabsl(z); }
static number exact_cbrt(number z) { return cbrtl(cabsl(z)) * cexpl(CMPLXL(0, cargl(z) / 3)); }
static number exact_div(number a, number z) { return a / z; }
static number exact_mul(number a, number z) { return a * z; }
static number exact_atan2(number y, number x) {
  return -I * clogl((x + I * y) / csqrtl((x + I * y) * (x - I * y)));
}

static number exact_expm1(number z) {
  real x = creall(z), y = cimagl(z), sine = sinl(y / 2);
  return x > 1 ? cexpl(z) - 1 : CMPLXL(expm1l(x) * cosl(y) - 2 * sine * sine, expl(x) * sinl(y));
}

static number exact_sigmoid(number z) {
  return creall(z) < 0 ? cexpl(z) / (1 + cexpl(z)) : 1 / (1 + cexpl(-z));
}

static number exact_log1p(number z) {
  real x = creall(z), y = cimagl(z), xx = x * x, yy = y * y;
  number w = clogl(CMPLXL(1 + x, y));
  real excess = 2 * x + fmaxl(xx, yy) + fminl(xx, yy) + (fmal(x, x, -xx) + fmal(y, y, -yy));
  return fabsl(x) < 0.5 && fabsl(y) < 2 ? CMPLXL(log1pl(excess) / 2, cimagl(w)) : w;
}

static hlo_op *build_abs(hlo_op *z) { return hlo_convert(hlo_abs(z), hlo_op_type(z)); }

// What an error is measured in ulps of.
typedef enum measure { EACH_PART, LARGER_PART, LARGER_PART_OR_ONE } measure;
// Which inputs are drawn.
typedef enum domain { EVERYTHING, FINITE, MODERATE } domain;

typedef struct function {
  const char *name;
  double allowed_ulps;
  measure measure;
  domain domain;
  hlo_op *(*build)(hlo_op *);
  number (*exact)(number);
  hlo_op *(*build2)(hlo_op *, hlo_op *);
  number (*exact2)(number, number);
} function;

#define UNARY(name, ulps, measure, domain, exact) \
  {#name, ulps, measure, domain, hlo_##name, exact, NULL, NULL}
#define BINARY(name, ulps, measure, domain, exact) \
  {#name, ulps, measure, domain, NULL, NULL, hlo_##name, exact}

static const function functions[] = {
    {"abs", 2, EACH_PART, EVERYTHING, build_abs, exact_abs, NULL, NULL},
    UNARY(sign, 3, EACH_PART, FINITE, exact_sign),
    UNARY(sqrt, 3, EACH_PART, EVERYTHING, csqrtl),
    UNARY(rsqrt, 6, EACH_PART, FINITE, exact_rsqrt),
    UNARY(cbrt, 6, EACH_PART, FINITE, exact_cbrt),
    UNARY(exp, 6, EACH_PART, EVERYTHING, cexpl),
    UNARY(expm1, 6, LARGER_PART, FINITE, exact_expm1),
    UNARY(log, 4, EACH_PART, EVERYTHING, clogl),
    UNARY(log1p, 4, EACH_PART, EVERYTHING, exact_log1p),
    UNARY(sigmoid, 8, LARGER_PART, MODERATE, exact_sigmoid),
    UNARY(sin, 6, EACH_PART, EVERYTHING, csinl),
    UNARY(cos, 6, EACH_PART, EVERYTHING, ccosl),
    UNARY(tan, 8, EACH_PART, EVERYTHING, ctanl),
    UNARY(sinh, 6, EACH_PART, EVERYTHING, csinhl),
    UNARY(cosh, 6, EACH_PART, EVERYTHING, ccoshl),
    UNARY(tanh, 8, EACH_PART, EVERYTHING, ctanhl),
    UNARY(asin, 6, EACH_PART, EVERYTHING, casinl),
    UNARY(acos, 6, EACH_PART, EVERYTHING, cacosl),
    UNARY(atan, 6, EACH_PART, EVERYTHING, catanl),
    UNARY(asinh, 6, EACH_PART, EVERYTHING, casinhl),
    UNARY(acosh, 6, EACH_PART, EVERYTHING, cacoshl),
    UNARY(atanh, 6, EACH_PART, EVERYTHING, catanhl),
    BINARY(mul, 2, LARGER_PART, MODERATE, exact_mul),
    BINARY(div, 4, LARGER_PART, FINITE, exact_div),
    BINARY(pow, 3, LARGER_PART, MODERATE, cpowl),
    BINARY(atan2, 4, LARGER_PART_OR_ONE, MODERATE, exact_atan2),
};

// ---- Inputs

enum { COUNT = 8192 };

typedef struct format {
  hlo_type type, part;
  int digits, least_exponent, greatest_exponent;
  double greatest;
} format;

static const format formats[] = {{HLO_C64, HLO_F32, FLT_MANT_DIG, -149, 128, FLT_MAX},
                                 {HLO_C128, HLO_F64, DBL_MANT_DIG, -1074, 1024, DBL_MAX}};

static double uniform(uint64_t *state, double low, double high) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return low + (high - low) * ldexp((double)(*state >> 11), -53);
}

// From everyday sizes, the whole range, beside 1, and where exp overflows.
static double draw_part(uint64_t *state, const format *f, domain domain) {
  double sign = uniform(state, -1, 1) < 0 ? -1 : 1;
  switch (domain == MODERATE ? 0 : (int)uniform(state, 0, 5)) {
    case 0: return sign * uniform(state, 0, 4);
    case 1: return sign * exp2(uniform(state, -30, 30));
    case 2: return sign * exp2(uniform(state, f->least_exponent, f->greatest_exponent - 0.01));
    case 3: return sign * (1 + uniform(state, -1, 1) * exp2(uniform(state, -f->digits - 8, 0)));
    default: return sign * uniform(state, 0, 2.5 * log(f->greatest));
  }
}

// Every pair of special values, then random points, some of them on the circles where a logarithm's
// real part vanishes.
static void draw(uint64_t seed, const format *f, domain domain, void *array) {
  double least = ldexp(1, f->least_exponent);
  double special[] = {0,      -0.0,        1,           -1,  0.5,      -2,       least,
                      -least, f->greatest, -f->greatest, NAN, INFINITY, -INFINITY};
  int specials = domain == EVERYTHING ? HLO_COUNT(special) : domain == FINITE ? 10 : 0;
  for (int64_t i = 0; i < COUNT; i++) {
    double x = draw_part(&seed, f, domain), y = draw_part(&seed, f, domain);
    if (i < (int64_t)specials * specials) {
      x = special[i % specials];
      y = special[i / specials];
    } else if (i % 16 < 2 && domain != MODERATE) {
      x = cos(y) - (double)(i % 16);
      y = sin(y);
    }
    hlo_element_set(f->part, array, 2 * i, x);
    hlo_element_set(f->part, array, 2 * i + 1, y);
  }
}

static number element_at(const format *f, const void *array, int64_t i) {
  return CMPLXL(hlo_element_get(f->part, array, 2 * i), hlo_element_get(f->part, array, 2 * i + 1));
}

// ---- Errors

// Infinite for a missed special value, and for the wrong sign if `sign_counts`.
static double part_error(const format *f, real got, real want, real size, bool sign_counts) {
  if (isnan(got) || isnan(want)) return isnan(got) && isnan(want) ? 0 : INFINITY;
  if (sign_counts && !signbit(got) != !signbit(want)) return INFINITY;
  real top = ldexpl(1, f->greatest_exponent);
  real gap = fminl(fmaxl(got, -top), top) - fminl(fmaxl(want, -top), top);
  int exponent = size == 0 ? f->least_exponent : ilogbl(fminl(size, f->greatest)) - f->digits + 1;
  return (double)ldexpl(fabsl(gap), exponent < f->least_exponent ? -f->least_exponent : -exponent);
}

static double error_of(const function *fn, const format *f, number z, number w, number got) {
  number want = fn->exact ? fn->exact(z) : fn->exact2(z, w);
  bool is_finite = isfinite(creall(z)) && isfinite(cimagl(z));
  if (fn->build == hlo_exp && !isfinite(cimagl(z))) want = CMPLXL(NAN, NAN);  // as StableHLO has it
  if (fn->build == hlo_rsqrt && z == 0) want = CMPLXL(INFINITY, NAN);
  real sizes[] = {fabsl(creall(want)), fabsl(cimagl(want))};
  if (fn->measure != EACH_PART)
    sizes[0] = sizes[1] = fmaxl(fmaxl(sizes[0], sizes[1]), fn->measure == LARGER_PART_OR_ONE);
  // C leaves some signs open when an operand is not finite.
  bool sign_counts = fn->measure == EACH_PART && fn->domain == EVERYTHING && is_finite &&
                     !(fn->build == hlo_log1p && creall(z) == 0);
  if (!is_finite && (isnan(creall(z)) || isnan(cimagl(z)) || isnan(creall(want) + cimagl(want)))) {
    got = CMPLXL(fabsl(creall(got)), fabsl(cimagl(got)));
    want = CMPLXL(fabsl(creall(want)), fabsl(cimagl(want)));
  }
  double error = fmax(part_error(f, creall(got), creall(want), sizes[0], sign_counts),
                      part_error(f, cimagl(got), cimagl(want), sizes[1], sign_counts));
  // An error in the exponent of e is a relative one in the power.
  return fn->build2 == hlo_pow ? error / (1 + (double)cabsl(w * clogl(z))) : error;
}

static void expect_accurate(const backend *on, const function *fn, const format *f) {
  trial *t = trial_create(1, "%s of %s", fn->name, hlo_type_name(f->type));
  void *inputs[2];
  hlo_op *operands[2];
  for (int i = 0; i < 2; i++) {
    inputs[i] = trial_array(t, f->type, COUNT);
    draw((uint64_t)i + 1, f, fn->domain, inputs[i]);
    operands[i] = trial_parameter(t, f->type, 1, (int64_t[]){COUNT}, inputs[i]);
  }
  trial_result(t, fn->build ? fn->build(operands[0]) : fn->build2(operands[0], operands[1]), "it");
  const void *results = trial_run(t, on)[0];
  double worst = 0;
  int64_t at = 0;
  for (int64_t i = 0; i < COUNT; i++) {
    double error = error_of(fn, f, element_at(f, inputs[0], i), element_at(f, inputs[1], i),
                            element_at(f, results, i));
    if (error > worst) at = i;
    worst = fmax(worst, error);
  }
  number z = element_at(f, inputs[0], at), got = element_at(f, results, at);
  cr_expect_leq(worst, fn->allowed_ulps, "%s at %ld, (%.17Lg, %.17Lg), is (%.17Lg, %.17Lg): %g ulp",
                t->name, (long)at, creall(z), cimagl(z), creall(got), cimagl(got), worst);
  cr_log_info("%s: %.2f ulp", t->name, worst);
  trial_destroy(t);
}

// The real functions are the same on every compiling backend. --verbose prints the errors.
Test(complex_math, stays_within_its_bounds) {
  for (int i = 0; i < HLO_COUNT(functions); i++)
    for (int f = 0; f < HLO_COUNT(formats); f++)
      expect_accurate(&(backend){.kind = HLO_BACKEND_CPU}, &functions[i], &formats[f]);
}
#endif
