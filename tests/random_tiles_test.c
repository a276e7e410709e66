// Seeded random kernels whose results a work-group shares on OpenCL: long reductions down columns,
// and transposes. Elements are small whole numbers, so every order of summing gives the same bits.
#include "fusion/expand/arrays.h"
#include "hlofuse/library.h"
#include "tests/support/trial.h"

enum { CASES = 8 };

static hlo_op *whole_numbers(trial *t, hlo_type type, const int64_t *dims) {
  int64_t count = dims[0] * dims[1] * dims[2];
  float *floats = trial_array(t, HLO_F32, count);
  for (int64_t i = 0; i < count; i++) floats[i] = (float)(sample_below(&t->random, 7) - 3);
  return hlo_convert(trial_parameter(t, HLO_F32, 3, dims, floats), type);
}

static hlo_type type_for(int seed) {
  static const hlo_type types[] = {HLO_F32, HLO_F64, HLO_F32, HLO_S8, HLO_S32};
  return types[seed % HLO_COUNT(types)];
}

TEST_ON_BACKENDS(random_tiles, column_reductions_match_the_evaluator) {
  static const int64_t widths[CASES] = {64, 5, 37, 24, 130, 2, 16, 3};
  for (int seed = 0; seed < CASES; seed++) {
    if (!backend_takes(on, seed)) continue;
    trial *t = trial_create((uint64_t)seed, "columns");
    int64_t terms = (widths[seed] < 4 ? 5000 : 128) + sample_below(&t->random, 200);
    hlo_op *x = whole_numbers(t, type_for(seed), (int64_t[]){1 + seed % 3, terms, widths[seed]});
    hlo_op *sums = hlo_reduce_sum(hlo_mul(x, x), HLO_INTS(1), false);
    trial_result(t, seed % 2 ? hlo_sub(sums, hlo_reduce_max(x, HLO_INTS(1), false)) : sums,
                 "columns");
    trial_check(t, on);
  }
}

TEST_ON_BACKENDS(random_tiles, transposes_match_the_evaluator) {
  for (int seed = 0; seed < CASES; seed++) {
    if (!backend_takes(on, seed)) continue;
    trial *t = trial_create((uint64_t)seed, "transposes");
    int64_t dims[3] = {1 + seed % 3};
    for (int i = 1; i < 3; i++)
      dims[i] = seed % 4 ? 16 + sample_below(&t->random, 60) : 32 * (int64_t)i;
    hlo_op *x = hlo_transpose(whole_numbers(t, type_for(seed), dims), HLO_INTS(0, 2, 1));
    hlo_op *y = whole_numbers(t, type_for(seed), (int64_t[]){dims[0], dims[2], dims[1]});
    trial_result(t, seed % 2 ? hlo_sub(x, y) : x, "turned");
    trial_check(t, on);
  }
}
