#include "accuracy.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "special.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

// ---- The functions

static double rsqrt(double x) { return 1 / sqrt(x); }
static double sigmoid(double x) { return 1 / (1 + exp(-x)); }

// mpfr_rec_sqrt differs from 1 / sqrt x at -0.
static int mpfr_rsqrt(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t rounding) {
  mpfr_sqrt(out, x, rounding);
  return mpfr_ui_div(out, 1, out, rounding);
}

static int mpfr_sigmoid(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t rounding) {
  mpfr_neg(out, x, rounding);
  mpfr_exp(out, out, rounding);
  mpfr_add_ui(out, out, 1, rounding);
  return mpfr_ui_div(out, 1, out, rounding);
}

// Below zero, these functions are differences of terms that are about this large.
static double lgamma_terms(hlo_type type, double x, double y) {
  (void)type, (void)y;
  return x < 0 && x != rint(x) ? fmax(1, -log(fabs(x - rint(x)))) : 0;
}

static double digamma_terms(hlo_type type, double x, double y) {
  (void)type, (void)y;
  return x < 0 ? log(3 - x) : 0;
}

static double zeta_terms(hlo_type type, double s, double q) {
  (void)type;
  return q < 0 ? exp2(s) : 0;
}

// It is n! times a zeta that may be subnormal.
static double polygamma_terms(hlo_type type, double n, double x) {
  if (n == 0) return digamma_terms(type, x, 0);
  return tgamma(n + 1) * fmax(zeta_terms(type, n + 1, x), type == HLO_F32 ? FLT_MIN : DBL_MIN);
}

enum { ODD = -1, NEITHER = 0, EVEN = 1 };
#define UNARY(f, ulps, low, high, parity) \
  {#f, ulps, low, high, .build = hlo_##f, .exact = mpfr_##f, .libm = (f), .symmetry = (parity)}
#define BINARY(f, ulps, low, high) {#f, ulps, low, high, .build2 = hlo_##f, .exact2 = mpfr_##f}

const math_function math_functions[] = {
    UNARY(exp, 3, 0, INFINITY, NEITHER),
    UNARY(expm1, 3, -1, INFINITY, NEITHER),
    UNARY(sigmoid, 3, 0, 1, NEITHER),
    UNARY(erf, 3, -1, 1, ODD),
    UNARY(sinh, 3, -INFINITY, INFINITY, ODD),
    UNARY(cosh, 3, 1, INFINITY, EVEN),
    UNARY(tanh, 3, -1, 1, ODD),
    UNARY(log, 3, -INFINITY, INFINITY, NEITHER),
    UNARY(log1p, 3, -INFINITY, INFINITY, NEITHER),
    UNARY(log2, 3, -INFINITY, INFINITY, NEITHER),
    UNARY(log10, 3, -INFINITY, INFINITY, NEITHER),
    UNARY(asinh, 3, -INFINITY, INFINITY, ODD),
    UNARY(acosh, 3, 0, INFINITY, NEITHER),
    UNARY(atanh, 3, -INFINITY, INFINITY, ODD),
    UNARY(sin, 3, -1, 1, ODD),
    UNARY(cos, 3, -1, 1, EVEN),
    UNARY(tan, 3, -INFINITY, INFINITY, ODD),
    UNARY(asin, 3, -M_PI_2, M_PI_2, ODD),
    UNARY(acos, 3, 0, M_PI, NEITHER),
    UNARY(atan, 3, -M_PI_2, M_PI_2, ODD),
    BINARY(atan2, 3, -M_PI, M_PI),
    BINARY(pow, 3, -INFINITY, INFINITY),
    UNARY(cbrt, 3, -INFINITY, INFINITY, ODD),
    UNARY(rsqrt, 3, -INFINITY, INFINITY, NEITHER),
    UNARY(sqrt, 0.5, 0, INFINITY, NEITHER),
    BINARY(div, 0.5, -INFINITY, INFINITY),
    UNARY(erfc, 3, 0, 2, NEITHER),
    {"erf_inv", 3, -INFINITY, INFINITY, .build = hlo_erf_inv, .exact = exact_erf_inv},
    {"lgamma", 8, -INFINITY, INFINITY, .build = hlo_lgamma, .exact = exact_lgamma,
     .least_size = lgamma_terms},
    {"digamma", 6, -INFINITY, INFINITY, .build = hlo_digamma, .exact = exact_digamma,
     .least_size = digamma_terms},
    {"zeta", 6, -INFINITY, INFINITY, .build2 = hlo_zeta, .exact2 = exact_zeta,
     .least_size = zeta_terms},
    {"polygamma", 8, -INFINITY, INFINITY, .build2 = hlo_polygamma, .exact2 = exact_polygamma,
     .least_size = polygamma_terms},
    {"bessel_i1e", 5, -1, 1, .build = hlo_bessel_i1e, .exact = exact_bessel_i1e},
    {0},
};

const math_function *find_math_function(const char *name) {
  for (const math_function *f = math_functions; f->name; f++)
    if (!strcmp(f->name, name)) return f;
  return NULL;
}

// ---- Running them

static void require(hlo_status status, const hlo_error *error) {
  if (status == HLO_OK) return;
  fprintf(stderr, "%s\n", error->message);
  abort();
}

hlo_client *create_math_client(hlo_backend backend, int vector_bits) {
  hlo_error error;
  hlo_options *options;
  hlo_client *client;
  require(hlo_options_create(&options, &error), &error);
  hlo_options_set_threads(options, 1);
  hlo_options_set_vector_bits(options, vector_bits);
  require(hlo_client_create(backend, options, &client, &error), &error);
  hlo_options_destroy(options);
  return client;
}

math_kernel compile_math(hlo_client *client, const math_function *function, hlo_type type) {
  hlo_error error;
  hlo_builder *b;
  require(hlo_builder_create(function->name, &b, &error), &error);
  const int64_t length = MATH_BATCH;
  hlo_op *x = hlo_parameter(b, 0, type, 1, &length, "x");
  hlo_op *root = function->build ? function->build(x)
                                 : function->build2(x, hlo_parameter(b, 1, type, 1, &length, "y"));
  hlo_module *module;
  require(hlo_builder_finish(b, root, &module, &error), &error);
  math_kernel kernel = {function, type, NULL};
  require(hlo_compile(client, module, NULL, &kernel.executable, &error), &error);
  hlo_module_destroy(module);
  hlo_builder_destroy(b);
  return kernel;
}

static void execute(const math_kernel *kernel, const void *x, const void *y, void *result) {
  hlo_error error;
  require(hlo_execute(kernel->executable, kernel->function->build ? 1 : 2, (const void *[]){x, y},
                      1, &result, &error),
          &error);
}

void run_math(const math_kernel *kernel, math_batch *batch) {
  if (kernel->type == HLO_F64) {
    execute(kernel, batch->x, batch->y, batch->result);
    return;
  }
  float x[MATH_BATCH], y[MATH_BATCH], result[MATH_BATCH];
  for (int i = 0; i < MATH_BATCH; i++) x[i] = (float)batch->x[i], y[i] = (float)batch->y[i];
  execute(kernel, x, y, result);
  for (int i = 0; i < MATH_BATCH; i++) batch->result[i] = result[i];
}

// ---- Inputs

typedef struct limits {
  int digits, min_exponent, max_exponent;  // as in <float.h>
} limits;

static limits limits_of(hlo_type type) {
  return type == HLO_F32 ? (limits){FLT_MANT_DIG, FLT_MIN_EXP, FLT_MAX_EXP}
                         : (limits){DBL_MANT_DIG, DBL_MIN_EXP, DBL_MAX_EXP};
}

static double round_to(hlo_type type, double x) { return type == HLO_F32 ? (float)x : x; }

// In [0, 1), from the top of a linear congruential generator.
static double uniform(uint64_t *state) {
  *state = *state * 6364136223846793005u + 1442695040888963407u;
  return (double)(*state >> 11) * 0x1p-53;
}

static int between(uint64_t *state, int low, int high) {
  return low + (int)(uniform(state) * (high - low + 1));
}

static double of_any_size(uint64_t *state, int low_exponent, int high_exponent) {
  double mantissa = 1 + uniform(state);
  return ldexp(mantissa, between(state, low_exponent, high_exponent));
}

static double hard_place(uint64_t *state, limits of) {
  // The last two are the f32 and the f64 that come nearest to a multiple of pi / 2.
  const double places[] = {1, 1, 0.5,    0.25,   0.75,   1.5,           3,
                           4, 6, 0x1p17, 0x1p28, 0x1p60, 0x1.f37c8ap95, 0x1.6ac5b262ca1ffp849};
  const int extremes[] = {of.max_exponent, of.max_exponent + 1, of.min_exponent,
                          of.min_exponent - of.digits, of.digits};
  switch (between(state, 0, 4)) {
    case 0: return M_LN2 / 4 * between(state, 1, 8);
    case 1: return M_PI_4 * floor(of_any_size(state, 0, 30));
    case 2: return M_LN2 * extremes[between(state, 0, COUNT(extremes) - 1)];
    default: return places[between(state, 0, COUNT(places) - 1)];
  }
}

static double draw_size(uint64_t *state, limits of) {
  switch (between(state, 0, 4)) {
    case 0: return of_any_size(state, of.min_exponent - of.digits, of.max_exponent - 1);
    case 1: return of_any_size(state, -of.digits, 30);
    case 2: return of_any_size(state, -5, 0);
    case 3: return of_any_size(state, -2, 9);
    default: {
      double place = hard_place(state, of), offset = of_any_size(state, -of.digits - 4, -4);
      return place + place * (between(state, 0, 1) ? offset : -offset);
    }
  }
}

static double draw(uint64_t *state, hlo_type type) {
  double size = draw_size(state, limits_of(type));
  return round_to(type, between(state, 0, 1) ? size : -size);
}

// A power that takes x anywhere in the type's range, where most would overflow or underflow.
static double draw_power(uint64_t *state, hlo_type type, double x) {
  double y = (2.3 * uniform(state) - 1.2) * limits_of(type).max_exponent / log2(fabs(x));
  return round_to(type, x < 0 ? rint(y) : y);
}

static void put_special_values(hlo_type type, math_batch *batch) {
  limits of = limits_of(type);
  double odd = ldexp(1, of.digits) - 1, largest = ldexp(odd, of.max_exponent - of.digits);
  const double sizes[] = {0,
                          ldexp(1, of.min_exponent - of.digits),
                          ldexp(1, of.min_exponent - 1),
                          0.5,
                          1,
                          1.5,
                          2,
                          3,
                          odd,
                          odd + 1,
                          largest,
                          INFINITY,
                          NAN};
  size_t count = 2 * COUNT(sizes);
  for (size_t i = 0; i < count * count; i++) {
    size_t x = i % count, y = i / count;
    batch->x[i] = x % 2 ? -sizes[x / 2] : sizes[x / 2];
    batch->y[i] = y % 2 ? -sizes[y / 2] : sizes[y / 2];
  }
}

// Orders and arguments for which zeta or polygamma has a value, and a sum can find it.
static void draw_series(const math_kernel *kernel, uint64_t *state, math_batch *batch) {
  bool is_zeta = kernel->function->build2 == hlo_zeta;
  for (int i = 0; i < MATH_BATCH; i++) {
    double order = between(state, 0, i % 3 ? 4 : 22) + 2 * is_zeta, q = draw(state, kernel->type);
    if (is_zeta && q > 0 && i % 2) order = 1 + of_any_size(state, -20, 6);
    batch->x[i] = round_to(kernel->type, order);
    batch->y[i] = q > 0 ? q : fmod(q, 64);
  }
}

void draw_math_inputs(const math_kernel *kernel, uint64_t seed, math_batch *batch) {
  uint64_t state = seed * 0x9e3779b97f4a7c15u;
  if (kernel->function->build2 == hlo_zeta || kernel->function->build2 == hlo_polygamma) {
    draw_series(kernel, &state, batch);
    return;
  }
  for (int i = 0; i < MATH_BATCH; i++) {
    batch->x[i] = draw(&state, kernel->type);
    batch->y[i] = kernel->function->build2 == hlo_pow && i % 4
                      ? draw_power(&state, kernel->type, batch->x[i])
                      : draw(&state, kernel->type);
  }
  if (seed == 0) put_special_values(kernel->type, batch);
}

// ---- Errors

// An error in units of the spacing of floats at `size`.
static double in_ulps(hlo_type type, long double error, long double size) {
  limits of = limits_of(type);
  int exponent = ilogbl(size) + 1;
  if (exponent < of.min_exponent) exponent = of.min_exponent;
  return (double)ldexpl(fabsl(error), of.digits - exponent);
}

double error_in_ulps(const math_kernel *kernel, double result, long double exact) {
  if (isnan(exact) || isnan(result)) return isnan(exact) && isnan(result) ? 0 : INFINITY;
  if (!signbit(exact) != !signbit(result) ||
      result < round_to(kernel->type, kernel->function->low) ||
      result > round_to(kernel->type, kernel->function->high))
    return INFINITY;
  if (exact == 0 || isinf(exact)) return result == exact ? 0 : INFINITY;

  // Infinity counts as the number after the largest.
  long double beyond = ldexpl(1, limits_of(kernel->type).max_exponent);
  long double got = fminl(fabs(result), beyond), wanted = fminl(fabsl(exact), beyond);
  return in_ulps(kernel->type, got - wanted, wanted);
}

static long double exact_value(const math_function *function, double x, double y) {
  MPFR_DECL_INIT(first, 53);
  MPFR_DECL_INIT(second, 53);
  MPFR_DECL_INIT(result, 80);
  mpfr_set_d(first, x, MPFR_RNDN);
  mpfr_set_d(second, y, MPFR_RNDN);
  if (function->exact)
    function->exact(result, first, MPFR_RNDN);
  else
    function->exact2(result, first, second, MPFR_RNDN);
  return mpfr_get_ld(result, MPFR_RNDN);
}

math_error sample_math(const math_kernel *kernel, uint64_t seed) {
  math_batch batch;
  draw_math_inputs(kernel, seed, &batch);
  run_math(kernel, &batch);
  math_error worst = {0};
  for (int i = 0; i < MATH_BATCH; i++) {
    double x = batch.x[i], y = batch.y[i], result = batch.result[i];
    const math_function *f = kernel->function;
    long double exact = exact_value(f, x, y);
    double least = f->least_size ? f->least_size(kernel->type, x, y) : 0;
    double ulps = fabsl(exact) < least && isfinite(result)
                      ? in_ulps(kernel->type, result - exact, least)
                      : error_in_ulps(kernel, result, exact);
    worst = worse_error(worst, (math_error){ulps, x, y, result});
  }
  mpfr_free_cache();
  return worst;
}
