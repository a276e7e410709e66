// The math functions keep the promises of docs/numerics.md, on every backend that compiles them.
#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/accuracy.h"

#if defined(HLOFUSE_CPU) || defined(HLOFUSE_OPENCL)

enum { SEEDS = 3 };

static void expect_accurate(const math_kernel *kernel) {
  for (uint64_t seed = 0; seed < SEEDS; seed++) {
    math_error worst = sample_math(kernel, seed);
    cr_expect(worst.ulps <= kernel->function->allowed_ulps, "%s %s(%a, %a) = %a is %g ulp out",
              hlo_type_name(kernel->type), kernel->function->name, worst.x, worst.y, worst.result,
              worst.ulps);
  }
}

// ---- Results that users count on being exact

typedef struct exact_cases {
  math_batch batch;
  double wanted[MATH_BATCH];
  int count;
} exact_cases;

static void want(exact_cases *cases, double x, double y, double result) {
  cr_assert(cases->count < MATH_BATCH);
  cases->batch.x[cases->count] = x;
  cases->batch.y[cases->count] = y;
  cases->wanted[cases->count++] = result;
}

static void want_landmarks(exact_cases *cases, const math_function *f) {
  static const struct {
    const char *name;
    double x, y, result;
  } landmarks[] = {
      {"exp", 0, 0, 1},
      {"exp", -INFINITY, 0, 0},
      {"expm1", -INFINITY, 0, -1},
      {"expm1", 0x1p-149, 0, 0x1p-149},
      {"sigmoid", 0, 0, 0.5},
      {"sigmoid", INFINITY, 0, 1},
      {"erf", INFINITY, 0, 1},
      {"cosh", 0, 0, 1},
      {"tanh", INFINITY, 0, 1},
      {"tanh", -INFINITY, 0, -1},
      {"log", 2, 0, M_LN2},
      {"cos", 0, 0, 1},
      {"cos", M_PI, 0, -1},
      {"sin", M_PI_2, 0, 1},
      {"asin", 1, 0, M_PI_2},
      {"acos", 0, 0, M_PI_2},
      {"acos", -1, 0, M_PI},
      {"atan", 1, 0, M_PI_4},
      {"atan", INFINITY, 0, M_PI_2},
      {"atan2", 1, 1, M_PI_4},
      {"atan2", 1, 0, M_PI_2},
      {"atan2", 0, -1, M_PI},
      {"pow", NAN, 0, 1},
      {"pow", 1, NAN, 1},
      {"pow", -1, INFINITY, 1},
      {"pow", 9, 0.5, 3},
      {"rsqrt", 4, 0, 0.5},
      {"erfc", 0, 0, 1},
      {"erfc", -INFINITY, 0, 2},
      {"zeta", 1, 2, INFINITY},
      {"zeta", 0.5, 2, NAN},
      {"zeta", NAN, 2, NAN},
      {"zeta", 2, NAN, NAN},
      {"zeta", 2, INFINITY, 0},
      {"zeta", 2, 0, INFINITY},
      {"zeta", 2, -3, INFINITY},
      {"zeta", 3, -3, NAN},
      {"zeta", 2.5, -0.5, NAN},
      {"zeta", 2001, -0.4, -INFINITY},
      {"zeta", 2001, -0.6, INFINITY},
      {"zeta", 2001, -0.5, 0},
      {"zeta", INFINITY, 0.5, INFINITY},
      {"zeta", INFINITY, 1, 1},
      {"zeta", INFINITY, 1.5, 0},
      {"polygamma", 0, 0, NAN},
      {"polygamma", 1, -1, INFINITY},
      {"polygamma", 1, INFINITY, 0},
      {"polygamma", 200, 1, -INFINITY},
      {"polygamma", 1.5, 2, NAN},
      {"polygamma", -1, 2, NAN},
      {"polygamma", NAN, 2, NAN},
  };
  for (size_t i = 0; i < sizeof landmarks / sizeof *landmarks; i++)
    if (!strcmp(landmarks[i].name, f->name))
      want(cases, landmarks[i].x, landmarks[i].y, landmarks[i].result);
}

static void want_whole_powers(exact_cases *cases, const math_function *f, hlo_type type) {
  bool single = type == HLO_F32;
  double largest_whole = single ? 0x1p24 : 0x1p53;
  for (int n = single ? -149 : -1074; n < (single ? 128 : 1024); n++) {
    if (f->build == hlo_log2) want(cases, ldexp(1, n), 0, n);
    if (f->build2 == hlo_pow) want(cases, 2, n, ldexp(1, n));
  }
  for (int base = -255; base <= 255; base++) {
    double power = base;
    for (int n = 1; abs(base) > 1 && fabs(power) < largest_whole; n++, power *= base) {
      if (f->build2 == hlo_pow && abs(base) < 64) want(cases, base, n, power);
      if (f->build == hlo_cbrt && n == 3) want(cases, power, 0, base);
      if (f->build == hlo_log10 && base == 10) want(cases, power, 0, n);
    }
  }
}

static void expect_exact(const math_kernel *kernel) {
  exact_cases cases = {0};
  want_landmarks(&cases, kernel->function);
  want_whole_powers(&cases, kernel->function, kernel->type);
  run_math(kernel, &cases.batch);
  for (int i = 0; i < cases.count; i++) {
    double wanted = kernel->type == HLO_F32 ? (float)cases.wanted[i] : cases.wanted[i];
    cr_expect(isnan(wanted) ? isnan(cases.batch.result[i]) : cases.batch.result[i] == wanted,
              "%s %s(%.17g, %.17g) = %a, not %a", hlo_type_name(kernel->type),
              kernel->function->name, cases.batch.x[i], cases.batch.y[i], cases.batch.result[i],
              wanted);
  }
}

static void expect_promises_kept(hlo_backend backend, hlo_type type) {
  hlo_client *client = create_math_client(backend, 0);
  for (const math_function *f = math_functions; f->name; f++) {
    math_kernel kernel = compile_math(client, f, type);
    expect_accurate(&kernel);
    expect_exact(&kernel);
    hlo_executable_destroy(kernel.executable);
  }
  hlo_client_destroy(client);
}

#endif

#ifdef HLOFUSE_CPU

Test(accuracy, cpu_holds_its_bounds_in_f32) { expect_promises_kept(HLO_BACKEND_CPU, HLO_F32); }
Test(accuracy, cpu_holds_its_bounds_in_f64) { expect_promises_kept(HLO_BACKEND_CPU, HLO_F64); }

static void expect_same_bits(const math_kernel *wide, const math_kernel *narrow, uint64_t seed) {
  math_batch a, b;
  draw_math_inputs(wide, seed, &a);
  b = a;
  run_math(wide, &a);
  run_math(narrow, &b);
  for (int i = 0; i < MATH_BATCH; i++) {
    double p = a.result[i], q = b.result[i];
    if (isnan(p) ? isnan(q) : p == q && !signbit(p) == !signbit(q)) continue;
    cr_assert_fail("%s %s(%a, %a) is %a, but %a with 256-bit vectors", hlo_type_name(wide->type),
                   wide->function->name, a.x[i], a.y[i], p, q);
  }
}

// AVX-512 has instructions for exponents, which other targets spell out.
Test(accuracy, narrower_vectors_give_the_same_bits) {
  hlo_client *host = create_math_client(HLO_BACKEND_CPU, 0);
  hlo_client *narrower = create_math_client(HLO_BACKEND_CPU, 256);
  for (const math_function *f = math_functions; f->name; f++) {
    for (hlo_type type = HLO_F32; type <= HLO_F64; type++) {
      math_kernel wide = compile_math(host, f, type), narrow = compile_math(narrower, f, type);
      for (uint64_t seed = 0; seed < 8; seed++) expect_same_bits(&wide, &narrow, seed);
      hlo_executable_destroy(wide.executable);
      hlo_executable_destroy(narrow.executable);
    }
  }
  hlo_client_destroy(host);
  hlo_client_destroy(narrower);
}

#endif

#ifdef HLOFUSE_OPENCL

Test(accuracy, opencl_holds_its_bounds_in_f32) {
  expect_promises_kept(HLO_BACKEND_OPENCL, HLO_F32);
}
Test(accuracy, opencl_holds_its_bounds_in_f64) {
  expect_promises_kept(HLO_BACKEND_OPENCL, HLO_F64);
}

#endif
