// Measuring the error of compiled math functions, for the tests and for the exhaustive sweep.
#ifndef HLO_TESTS_SUPPORT_ACCURACY_H
#define HLO_TESTS_SUPPORT_ACCURACY_H

#include <mpfr.h>

#include "hlofuse/builder.h"
#include "hlofuse/client.h"

typedef struct math_function {
  const char *name;
  double allowed_ulps;
  double low, high;  // results stay between these, once they are rounded to the type
  // A unary function.
  hlo_op *(*build)(hlo_op *);
  int (*exact)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
  double (*libm)(double);
  int symmetry;  // f(-x) / f(x), or 0 if that varies
  // A binary one.
  hlo_op *(*build2)(hlo_op *, hlo_op *);
  int (*exact2)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);
  // If given: a smaller result counts as this large, so that near a zero the error is absolute.
  double (*least_size)(hlo_type type, double x, double y);
} math_function;

// Ends with a row that has no name.
extern const math_function math_functions[];
// NULL if there is none.
const math_function *find_math_function(const char *name);

enum { MATH_BATCH = 4096 };

// Aborts on failure, as all of these do. `vector_bits` is as in hlo_options_set_vector_bits.
hlo_client *create_math_client(hlo_backend backend, int vector_bits);

// One function compiled for arrays of MATH_BATCH elements. Threads may share it.
typedef struct math_kernel {
  const math_function *function;
  hlo_type type;
  hlo_executable *executable;
} math_kernel;

math_kernel compile_math(hlo_client *client, const math_function *function, hlo_type type);

// Inputs and results, as doubles that the kernel's type can hold. A unary function ignores y.
typedef struct math_batch {
  double x[MATH_BATCH], y[MATH_BATCH], result[MATH_BATCH];
} math_batch;

// Seed 0 starts with every pair of special values. The rest are drawn from the whole range, from
// everyday sizes, and from beside the places where a method changes or digits cancel.
void draw_math_inputs(const math_kernel *kernel, uint64_t seed, math_batch *batch);
void run_math(const math_kernel *kernel, math_batch *batch);

typedef struct math_error {
  double ulps, x, y, result;
} math_error;

// Infinite if the result has the wrong sign, leaves its bounds or misses a special value.
double error_in_ulps(const math_kernel *kernel, double result, long double exact);
// The largest error, by MPFR, in the batch drawn from a seed.
math_error sample_math(const math_kernel *kernel, uint64_t seed);

static inline math_error worse_error(math_error a, math_error b) { return b.ulps > a.ulps ? b : a; }

#endif
