// Prints the table of largest errors in docs/numerics.md, and fails if one is over its bound.
//
//   hlofuse-exhaustive [--every N] [FUNCTION ...]
//
// A unary f32 function is run on all 2^32 inputs, and the rest are sampled. --every N does one
// batch in N, for a quick look.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/accuracy.h"

enum { SAMPLED_BATCHES = 512, POSITIVE_BATCHES = (1u << 31) / MATH_BATCH };

#pragma omp declare reduction(worse:math_error : omp_out = worse_error(omp_out, omp_in))

static math_error sample(const math_kernel *kernel, int every) {
  math_error worst = {0};
#pragma omp parallel for schedule(dynamic) reduction(worse : worst)
  for (int seed = 0; seed < SAMPLED_BATCHES; seed += every)
    worst = worse_error(worst, sample_math(kernel, (uint64_t)seed));
  return worst;
}

// The C library's double functions are some 2^29 times as exact as an f32. A batch lies within a
// binade, so if one of them gives the same at both ends, it is flat or out of its domain between.
static void find_exact(const math_function *f, const double *x, double *exact) {
  double first = f->libm(x[0]), last = f->libm(x[MATH_BATCH - 1]);
  bool flat = first == last || (isnan(first) && isnan(last));
  for (int i = 0; i < MATH_BATCH; i++) exact[i] = flat ? first : f->libm(x[i]);
}

static uint64_t bits_of(double x) {
  uint64_t bits;
  memcpy(&bits, &x, sizeof bits);
  return bits;
}

// A quick test that passes nearly every result, and none that is worse than `ulps`.
static bool is_surely_within(double ulps, double result, double exact) {
  if (isnan(exact)) return isnan(result);
  if (bits_of(result) == bits_of((float)exact)) return ulps >= 0.5 || result == exact;
  double binade;
  memcpy(&binade, &(uint64_t){bits_of(exact) & bits_of(INFINITY)}, sizeof binade);
  return fabs(result - exact) < ulps * 0x1p-23 * binade;
}

static math_error check(const math_kernel *kernel, math_batch *batch, const double *exact,
                        math_error worst) {
  run_math(kernel, batch);
  float low = (float)kernel->function->low, high = (float)kernel->function->high;
  for (int i = 0; i < MATH_BATCH; i++) {
    double result = batch->result[i];
    if (!(result < low || result > high) && is_surely_within(worst.ulps, result, exact[i]))
      continue;
    double ulps = error_in_ulps(kernel, result, exact[i]);
    worst = worse_error(worst, (math_error){ulps, batch->x[i], 0, result});
  }
  return worst;
}

// Checks consecutive positive inputs, and then their negations.
static math_error check_both_signs(const math_kernel *kernel, uint32_t first_bits,
                                   math_batch *batch, math_error worst) {
  const math_function *f = kernel->function;
  double exact[MATH_BATCH];
  for (uint32_t i = 0; i < MATH_BATCH; i++) {
    float x;
    memcpy(&x, &(uint32_t){first_bits + i}, sizeof x);
    batch->x[i] = x;
  }
  find_exact(f, batch->x, exact);
  worst = check(kernel, batch, exact, worst);

  for (int i = 0; i < MATH_BATCH; i++) batch->x[i] = -batch->x[i], exact[i] *= f->symmetry;
  if (!f->symmetry) find_exact(f, batch->x, exact);
  return check(kernel, batch, exact, worst);
}

static math_error sweep(const math_kernel *kernel, int every) {
  math_error worst = {0};
#pragma omp parallel reduction(worse : worst)
  {
    math_batch batch = {0};
    // A sample raises the bar at once, so that the quick test passes most of what follows.
    worst = sample_math(kernel, 0);
#pragma omp for schedule(dynamic, 16)
    for (int i = 0; i < POSITIVE_BATCHES; i += every)
      worst = check_both_signs(kernel, (uint32_t)i * MATH_BATCH, &batch, worst);
  }
  return worst;
}

// Prints two cells, and returns whether the error is allowed.
static bool measure(hlo_client *client, const math_function *f, hlo_type type, int every) {
  math_kernel kernel = compile_math(client, f, type);
  math_error worst = type == HLO_F32 && f->libm ? sweep(&kernel, every) : sample(&kernel, every);
  hlo_executable_destroy(kernel.executable);
  int digits = type == HLO_F32 ? 9 : 17;
  printf(" %.2f | %.*g", ceil(100 * worst.ulps) / 100, digits, worst.x);
  if (f->build2) printf(", %.*g", digits, worst.y);
  printf(" |");
  return worst.ulps <= f->allowed_ulps;
}

static bool print_row(hlo_client *client, const math_function *f, int every) {
  printf("| %s |", f->name);
  bool passed = measure(client, f, HLO_F32, every);
  passed &= measure(client, f, HLO_F64, every);
  printf("\n");
  fflush(stdout);
  return passed;
}

int main(int argc, char **argv) {
  bool thinned = argc > 2 && !strcmp(argv[1], "--every");
  int every = thinned ? atoi(argv[2]) : 1, first_name = thinned ? 3 : 1;
  bool understood = every > 0 && every < POSITIVE_BATCHES;
  for (int i = first_name; i < argc; i++) understood &= find_math_function(argv[i]) != NULL;
  if (!understood) {
    fprintf(stderr, "usage: %s [--every N] [FUNCTION ...]\n", argv[0]);
    return 2;
  }

  hlo_client *client = create_math_client(HLO_BACKEND_CPU, 0);
  printf("| Function | f32, ulp | At | f64, ulp | At |\n| --- | --- | --- | --- | --- |\n");
  bool passed = true;
  for (int i = first_name; i < argc; i++)
    passed &= print_row(client, find_math_function(argv[i]), every);
  for (const math_function *f = math_functions; f->name && first_name == argc; f++)
    passed &= print_row(client, f, every);
  hlo_client_destroy(client);
  return passed ? 0 : 1;
}
