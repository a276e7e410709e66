// The ops that hlo_expand rewrites, against the reference evaluator's own account of them. On the
// reference backend it is the expanded module that runs.
#include "fusion/expand/arrays.h"
#include "tests/support/allocations.h"
#include "tests/support/passes.h"
#include "tests/support/trial.h"

#define EXPAND_TEST(name)                                                         \
  static void name(trial *t);                                                     \
  TEST_ON_BACKENDS(expand, name) { check_in_job(&(test_case){#name, name, on}); } \
  static void name(trial *t)

typedef struct test_case {
  const char *name;
  void (*build)(trial *t);
  const backend *on;
} test_case;

// By result: the error allowed, in roundings of its largest element. 0 asks for the same bits.
static double allowed[TRIAL_MAX_ARRAYS];

static void expect_array(trial *t, hlo_op *op, double roundings) {
  allowed[t->result_count] = roundings;
  trial_result(t, op, "result %d", t->result_count);
}

static void expect_near(trial *t, hlo_op *op, double roundings) {
  ASSERT_SUCCEEDS(hlo_builder_status(t->b, &error));
  if (op->shape->type != HLO_TUPLE) expect_array(t, op, roundings);
  for (int i = 0; i < op->shape->tuple_count; i++)
    expect_array(t, hlo_get_tuple_element(op, i), roundings);
}

static void expect_exact(trial *t, hlo_op *op) { expect_near(t, op, 0); }

static void compare_result(const trial *t, int result, const void *got, const void *wanted) {
  const hlo_shape *shape = t->results[result]->shape;
  hlo_type type = hlo_type_part(shape->type);
  int64_t count = hlo_shape_bytes(shape) / hlo_type_size(type);
  double largest = 0;
  for (int64_t i = 0; i < count; i++)
    largest = fmax(largest, fabs(hlo_element_get(type, wanted, i)));
  int digits = type == HLO_F64 ? 53 : type == HLO_F32 ? 24 : type == HLO_F16 ? 11 : 8;
  double bound = ldexp(allowed[result] * largest, -digits);
  for (int64_t i = 0; i < count; i++) {
    double x = hlo_element_get(type, got, i), y = hlo_element_get(type, wanted, i);
    if (hlo_element_load(type, got, i) == hlo_element_load(type, wanted, i) ||
        (isnan(x) && isnan(y)) || (allowed[result] > 0 && fabs(x - y) <= bound))
      continue;
    cr_expect_fail("%s: result %d, %s: number %d is %.17g, not %.17g", t->name, result,
                   HLO_SHAPE_TEXT(shape), (int)i, x, y);
    return;
  }
}

static void release_trial(void *t) { trial_destroy(t); }

static void check(hlo_job *entered, void *context) {
  job = entered;
  const test_case *c = context;
  trial *t = trial_create(1, "%s", c->name);
  hlo_job_adopt(job, release_trial, t);
  c->build(t);
  void **wanted = trial_evaluate(t);
  if (c->on->kind == HLO_BACKEND_REFERENCE) {
    hlo_module *original = t->module;
    t->module = hlo_module_retain(hlo_expand(job, original, false));
    hlo_job_adopt(job, release_test_module, original);
    cr_assert_neq(t->module, original);
    cr_assert_eq(hlo_expand(job, t->module, false), t->module, "something is left to expand");
  }
  void **got = trial_run(t, c->on);
  for (int i = 0; i < t->result_count; i++) compare_result(t, i, got[i], wanted[i]);
}

static void check_in_job(test_case *c) {
  open_builder();
  ASSERT_SUCCEEDS(hlo_job_run(check, c, &error));
  close_builder();
}

// ---- Inputs and computations

static hlo_op *any(trial *t, hlo_type type, int rank, const int64_t *dims) {
  return trial_parameter(t, type, rank, dims, NULL);
}

// Multiples of `unit` up to eight of them, so that there are ties, and sums are exact.
static hlo_op *multiples(trial *t, double unit, hlo_type type, int rank, const int64_t *dims) {
  hlo_type part = hlo_type_part(type);
  int64_t count = part == type ? 1 : 2;
  for (int i = 0; i < rank; i++) count *= dims[i];
  void *elements = trial_array(t, part, count);
  for (int64_t i = 0; i < count; i++)
    hlo_element_set(part, elements, i, unit * (sample_below(&t->random, 17) - 8));
  return trial_parameter(t, type, rank, dims, elements);
}

static hlo_op *scalar(int number, hlo_type type) {
  return hlo_parameter(b, number, type, 0, NULL, NULL);
}

static const hlo_module *binary(hlo_op *(*op)(hlo_op *, hlo_op *), hlo_type type) {
  hlo_op *left = scalar(0, type);
  return built(op(left, scalar(1, type)));
}

// ---- Map, sort and top-k

EXPAND_TEST(maps_through_calls_tuples_and_loops) {
  hlo_op *x = scalar(0, HLO_S32);
  const hlo_module *pair = built(hlo_tuple(b, OPS(x, hlo_mul(x, hlo_scalar_like(x, 3)))));
  hlo_op *tripled = hlo_get_tuple_element(hlo_call(b, pair, OPS(scalar(0, HLO_S32))), 1);
  const hlo_module *mixed = built(hlo_add(hlo_convert(tripled, HLO_F32), scalar(1, HLO_F32)));
  hlo_op *numbers = multiples(t, 1, HLO_S32, DIMS(3, 7));
  expect_exact(t, hlo_map_elements(t->b, OPS(numbers, any(t, HLO_F32, DIMS(3, 7))), mixed));

  const hlo_module *is_small = built(hlo_lt(scalar(0, HLO_S32), hlo_scalar(b, HLO_S32, 5)));
  const hlo_module *grow = built(hlo_add(scalar(0, HLO_S32), hlo_scalar(b, HLO_S32, 3)));
  const hlo_module *looping = built(hlo_while(scalar(0, HLO_S32), is_small, grow));
  expect_exact(t, hlo_map_elements(t->b, OPS(numbers), looping));
  expect_exact(t, hlo_map_elements(t->b, OPS(any(t, HLO_S32, DIMS(2, 0))), grow));
}

EXPAND_TEST(sorts_stably_along_any_dimension) {
  hlo_op *left = scalar(0, HLO_S8), *right = scalar(1, HLO_S8);
  scalar(2, HLO_F32);
  scalar(3, HLO_F32);
  const hlo_module *by_key = built(hlo_gt(left, right));
  hlo_op *keys = multiples(t, 1, HLO_S8, DIMS(5, 37, 1)), *values = any(t, HLO_F32, DIMS(5, 37, 1));
  for (int axis = 0; axis < 3; axis++)
    expect_exact(t, hlo_sort(t->b, OPS(keys, values), by_key, axis, true));
  const hlo_module *less = binary(hlo_lt, HLO_S32);
  expect_exact(t, hlo_sort(t->b, OPS(any(t, HLO_S32, DIMS(1025))), less, 0, false));
  expect_exact(t, hlo_sort(t->b, OPS(any(t, HLO_S32, DIMS(0, 4))), less, 1, false));
}

EXPAND_TEST(expands_inside_callees) {
  const hlo_module *less = binary(hlo_lt, HLO_S32);
  const hlo_module *sorter = built(hlo_sort(b, OPS(vector(0, HLO_S32)), less, 0, true));
  const hlo_module *outer = built(hlo_neg(hlo_call(b, sorter, OPS(vector(0, HLO_S32)))));
  hlo_op *once = hlo_call(t->b, outer, OPS(any(t, HLO_S32, DIMS(16))));
  expect_exact(t, hlo_call(t->b, sorter, OPS(once)));
}

EXPAND_TEST(finds_the_top_k_in_total_order) {
  hlo_op *x = any(t, HLO_F32, DIMS(3, 100));
  expect_exact(t, hlo_topk(x, 60, true));
  expect_exact(t, hlo_topk(x, 0, true));
  expect_exact(t, hlo_topk(multiples(t, 1, HLO_S16, DIMS(50)), 20, false));
}

JOB_TEST(expand, a_comparator_that_is_no_order_loses_no_element) {
  const hlo_module *unordered = binary(hlo_lt, HLO_F32);
  const float data[] = {3, NAN, 1, 7, NAN, 2, 6, NAN, 5, 4, 0};
  hlo_op *x = hlo_constant(b, HLO_F32, DIMS(11), data);
  const float *sorted =
      *evaluated(hlo_expand(job, built(hlo_sort(b, 1, &x, unordered, 0, true)), false));
  int seen = 0;
  for (int i = 0; i < 11; i++) seen += isnan(sorted[i]) ? 256 : 1 << (int)sorted[i];
  cr_expect_eq(seen, 3 * 256 + 255);
}

// JAX's order: the zeros are equal, and all NaNs go last.
static hlo_op *canonical(hlo_op *x) {
  hlo_op *zero = hlo_scalar_like(x, 0);
  return hlo_select(hlo_ne(x, x), hlo_scalar_like(x, NAN), hlo_select(hlo_eq(x, zero), zero, x));
}

static hlo_op *canonically_less(hlo_op *x, hlo_op *y) {
  return hlo_compare(canonical(x), canonical(y), HLO_LT, true);
}
static hlo_op *totally_greater(hlo_op *x, hlo_op *y) { return hlo_compare(y, x, HLO_LT, true); }
static hlo_op *less_than_half(hlo_op *x, hlo_op *y) { return hlo_lt(hlo_add(x, x), hlo_add(y, x)); }

// Few distinct values, so that rows tie. The first `kinds` of them are drawn.
static hlo_op *awkward(trial *t, int kinds, hlo_type type, int rank, const int64_t *dims) {
  static const double values[] = {0, -0.0, -1, 1, -INFINITY, INFINITY, NAN, -NAN};
  int64_t count = 1;
  for (int i = 0; i < rank; i++) count *= dims[i];
  void *elements = trial_array(t, type, count);
  for (int64_t i = 0; i < count; i++)
    hlo_element_set(type, elements, i, values[sample_below(&t->random, kinds)]);
  return trial_parameter(t, type, rank, dims, elements);
}

static hlo_op *argsort(hlo_op *(*goes_first)(hlo_op *, hlo_op *), hlo_op *x, int axis) {
  hlo_op *left = scalar(0, x->shape->type), *right = scalar(1, x->shape->type);
  scalar(2, HLO_S32);
  scalar(3, HLO_S32);
  hlo_op *places = hlo_iota(x->builder, HLO_S32, x->shape->rank, x->shape->dims, axis);
  return hlo_sort(x->builder, OPS(x, places), built(goes_first(left, right)), axis, true);
}

EXPAND_TEST(sorts_floats_in_each_order) {
  expect_exact(t, argsort(canonically_less, any(t, HLO_F32, DIMS(19, 500)), 1));
  expect_exact(t, argsort(canonically_less, awkward(t, 8, HLO_F16, DIMS(70, 3)), 0));
  expect_exact(t, argsort(totally_greater, any(t, HLO_F64, DIMS(2, 300)), 1));
  expect_exact(t, argsort(totally_greater, awkward(t, 8, HLO_BF16, DIMS(2, 48, 3)), 1));
  expect_exact(t, argsort(hlo_gt, awkward(t, 6, HLO_F64, DIMS(3, 40)), 1));
  expect_exact(t, argsort(less_than_half, multiples(t, 1, HLO_F32, DIMS(49)), 0));
}

EXPAND_TEST(sorts_integers_and_complex_payloads) {
  expect_exact(t, argsort(hlo_lt, any(t, HLO_PRED, DIMS(60)), 0));
  expect_exact(t, argsort(hlo_gt, any(t, HLO_S64, DIMS(2, 200)), 1));
  expect_exact(t, argsort(hlo_lt, any(t, HLO_U16, DIMS(2, 200)), 1));
  scalar(0, HLO_C64);
  scalar(1, HLO_C64);
  const hlo_module *by_second = built(hlo_lt(scalar(2, HLO_U32), scalar(3, HLO_U32)));
  hlo_op *payload = multiples(t, 1, HLO_C64, DIMS(90));
  expect_exact(t, hlo_sort(t->b, OPS(payload, any(t, HLO_U32, DIMS(90))), by_second, 0, true));
}

EXPAND_TEST(finds_a_few_among_many) {
  expect_exact(t, hlo_topk(any(t, HLO_F32, DIMS(9, 1000)), 5, true));
  expect_exact(t, hlo_topk(any(t, HLO_U64, DIMS(2, 700)), 40, false));
  expect_exact(t, hlo_topk(awkward(t, 8, HLO_U32, DIMS(300)), 3, false));
  expect_exact(t, hlo_topk(hlo_iota(t->b, HLO_F64, DIMS(500), 0), 30, true));
}

// ---- Argmax

// JAX's combiner, if `wins` is > or <, and `is_earlier` is <.
static hlo_op *arg_reduce(hlo_direction wins, hlo_direction is_earlier, hlo_op *x, hlo_op *initial,
                          int axis) {
  hlo_builder *outer = x->builder;
  hlo_op *kept = scalar(0, x->shape->type), *kept_index = scalar(1, HLO_S32);
  hlo_op *next = scalar(2, x->shape->type), *next_index = scalar(3, HLO_S32);
  hlo_op *keeps = hlo_or(hlo_compare(kept, next, wins, false), hlo_ne(kept, kept));
  hlo_op *ties =
      hlo_and(hlo_eq(kept, next), hlo_compare(kept_index, next_index, is_earlier, false));
  hlo_op *index = hlo_select(hlo_or(keeps, ties), kept_index, next_index);
  const hlo_module *combiner = built(hlo_tuple(b, OPS(hlo_select(keeps, kept, next), index)));
  hlo_op *places = hlo_iota(outer, HLO_S32, x->shape->rank, x->shape->dims, axis);
  return hlo_reduce(outer, OPS(x, places), (hlo_op *[]){initial, hlo_scalar(outer, HLO_S32, 2)},
                    combiner, DIMS(axis));
}

EXPAND_TEST(finds_extremes_and_their_places) {
  hlo_op *x = awkward(t, 8, HLO_F32, DIMS(300, 4));
  const double initial[] = {-INFINITY, -0.0, 1, NAN};
  for (int i = 0; i < HLO_COUNT(initial); i++)
    expect_exact(t,
                 arg_reduce(i % 2 ? HLO_LT : HLO_GT, HLO_LT, x, hlo_scalar_like(x, initial[i]), 1));
  x = awkward(t, 3, HLO_F16, DIMS(2, 70, 5));
  expect_exact(t, arg_reduce(HLO_GT, HLO_LT, x, hlo_scalar_like(x, 0), 1));
  x = any(t, HLO_S32, DIMS(1000));
  expect_exact(t, arg_reduce(HLO_LT, HLO_LT, x, hlo_scalar_like(x, INT32_MAX), 0));
  x = any(t, HLO_PRED, DIMS(3, 40));
  expect_exact(t, arg_reduce(HLO_GT, HLO_LT, x, hlo_scalar_like(x, 0), 0));
}

JOB_TEST(expand, splits_only_a_true_argmax) {
  for (hlo_direction wins = 0; wins < 6; wins++)
    for (hlo_direction is_earlier = 0; is_earlier < 6; is_earlier++) {
      trial *t = trial_create(1, "argmax");
      hlo_job_adopt(job, release_trial, t);
      hlo_op *x = any(t, HLO_F32, DIMS(9));
      expect_exact(t, arg_reduce(wins, is_earlier, x, hlo_scalar_like(x, 0), 0));
      const hlo_module *module = trial_module(t);
      cr_expect_eq(
          hlo_expand(job, module, false) != module,
          (wins == HLO_GT || wins == HLO_LT) && (is_earlier == HLO_LT || is_earlier == HLO_LE));
    }
}

// ---- Windows

EXPAND_TEST(selects_no_padding_and_scatters) {
  const hlo_module *select = binary(hlo_ge, HLO_F32), *add = binary(hlo_add, HLO_F32);
  hlo_op *x = multiples(t, 1, HLO_F32, DIMS(6, 7)), *initial = hlo_scalar(t->b, HLO_F32, 0.5);
  hlo_window window = {.rank = 2,
                       .sizes = (int64_t[]){2, 3},
                       .strides = (int64_t[]){1, 2},
                       .low = (int64_t[]){2, 1},
                       .high = (int64_t[]){0, 1}};
  hlo_op *source = multiples(t, 1, HLO_F32, DIMS(7, 4));
  expect_exact(t, hlo_select_and_scatter(x, source, initial, select, add, &window));
}

static hlo_op *cumulative(hlo_op *(*op)(hlo_op *, hlo_op *), hlo_op *x, double initial, int axis,
                          bool is_forward) {
  int64_t sizes[] = {1, 1, 1}, padding[3] = {0};
  sizes[axis] = x->shape->dims[axis];
  padding[axis] = sizes[axis] - 1;
  hlo_window window = {.rank = x->shape->rank, .sizes = sizes};
  *(is_forward ? &window.low : &window.high) = padding;
  return hlo_reduce_window(x->builder, 1, &x, (hlo_op *[]){hlo_scalar_like(x, initial)},
                           binary(op, x->shape->type), &window);
}

EXPAND_TEST(scans_in_blocks) {
  expect_exact(t, cumulative(hlo_add, multiples(t, 1, HLO_F32, DIMS(600)), 0, 0, true));
  expect_exact(t, cumulative(hlo_add, any(t, HLO_S32, DIMS(2, 530)), 0, 1, false));
  expect_exact(t, cumulative(hlo_max, any(t, HLO_S8, DIMS(2, 64, 3)), 100, 1, true));
  expect_exact(t, cumulative(hlo_min, any(t, HLO_F32, DIMS(33, 2)), INFINITY, 0, false));
  expect_exact(t, cumulative(hlo_add, multiples(t, 11, HLO_BF16, DIMS(100)), 0, 0, true));
}

EXPAND_TEST(sums_rows_of_each_type) {
  expect_exact(t, cumulative(hlo_add, any(t, HLO_S32, DIMS(1600, 43)), 0, 1, true));
  expect_exact(t, cumulative(hlo_add, any(t, HLO_U64, DIMS(2, 2, 130)), 0, 2, true));
  expect_exact(t, cumulative(hlo_add, awkward(t, 2, HLO_F32, DIMS(9, 33)), 0, 1, true));
  expect_exact(t, cumulative(hlo_add, multiples(t, 1, HLO_F64, DIMS(3, 197)), 0, 1, true));
  expect_exact(t, cumulative(hlo_add, any(t, HLO_U8, DIMS(2, 90)), 0, 1, false));
  expect_exact(t, cumulative(hlo_add, multiples(t, 1, HLO_F16, DIMS(2, 90)), 0, 1, false));
  expect_exact(t, cumulative(hlo_add, awkward(t, 8, HLO_F32, DIMS(5, 70)), 0, 1, true));
  hlo_op *tenths = hlo_abs(multiples(t, 0.1, HLO_F32, DIMS(1001)));
  expect_near(t, cumulative(hlo_add, tenths, 0, 0, true), 4);
}

EXPAND_TEST(sums_and_sorts_in_a_loop) {
  hlo_op *x = multiples(t, 1, HLO_S32, DIMS(3, 70));
  const hlo_module *less = binary(hlo_lt, HLO_S32);
  hlo_draft d = {job, t->b};
  hlo_counted_loop loop = hlo_counted_loop_begin(d, "again", 3, OPS(x, x));
  hlo_op *reversed = hlo_reverse(loop.values[0], DIMS(1));
  loop.values[0] =
      hlo_sort(loop.body.b, OPS(cumulative(hlo_add, reversed, 0, 1, true)), less, 1, true);
  loop.values[1] = cumulative(hlo_add, loop.values[1], 0, 1, true);
  hlo_counted_loop_end(&loop);
  expect_exact(t, loop.values[0]);
  expect_exact(t, loop.values[1]);
}

static const hlo_module *with_routines(void (*build)(trial *)) {
  trial *t = trial_create(1, "routines");
  hlo_job_adopt(job, release_trial, t);
  build(t);
  return hlo_expand(job, trial_module(t), true);
}

JOB_TEST(expand, makes_routines_of_all_that_it_can) {
  const hlo_module *sorts = with_routines(sorts_floats_in_each_order);
  cr_expect_eq(count_ops(sorts, HLO_OP_TOPK), 5);
  cr_expect_eq(count_ops(sorts, HLO_OP_WHILE), 1, "less_than_half has no key");
  cr_expect_eq(count_ops(with_routines(sorts_integers_and_complex_payloads), HLO_OP_WHILE), 0);
  cr_expect_eq(count_ops(with_routines(sums_rows_of_each_type), HLO_OP_REDUCE), 0);
}

JOB_TEST(expand, leaves_a_sum_whose_padding_counts) {
  const hlo_module *add = binary(hlo_add, HLO_F32);
  hlo_window window = {.rank = 1, .sizes = (int64_t[]){100}, .low = (int64_t[]){99}};
  hlo_op *x = hlo_parameter(b, 0, HLO_F32, DIMS(100), NULL), *one = hlo_scalar_like(x, 1);
  const hlo_module *module = built(hlo_reduce_window(b, 1, &x, &one, add, &window));
  cr_expect_eq(hlo_expand(job, module, false), module);
}

// ---- Bits

EXPAND_TEST(bitcasts_between_widths) {
  expect_exact(t, hlo_bitcast_convert(any(t, HLO_S64, DIMS(5)), HLO_S8));
  expect_exact(t, hlo_bitcast_convert(any(t, HLO_F32, 0, NULL), HLO_U16));
  expect_exact(t, hlo_bitcast_convert(any(t, HLO_S8, DIMS(3, 4)), HLO_F32));
  expect_exact(t, hlo_bitcast_convert(any(t, HLO_F16, DIMS(4)), HLO_S64));
  expect_exact(t, hlo_bitcast_convert(any(t, HLO_U8, DIMS(0, 2)), HLO_BF16));
}

EXPAND_TEST(generates_random_bits) {
  // The counters carry on the way.
  const uint64_t words[] = {0x0123456789abcdef, UINT64_MAX - 2, 7};
  hlo_op *two = trial_parameter(t, HLO_U64, DIMS(2), words);
  hlo_op *three = trial_parameter(t, HLO_U64, DIMS(3), words);
  hlo_op *narrow = trial_parameter(t, HLO_U32, DIMS(4), words);
  expect_exact(t, hlo_rng_bit_generator(two, HLO_RNG_THREE_FRY, HLO_U32, DIMS(3, 7, 5)));
  expect_exact(t, hlo_rng_bit_generator(narrow, HLO_RNG_THREE_FRY, HLO_S8, DIMS(3, 2, 4)));
  expect_exact(t, hlo_rng_bit_generator(two, HLO_RNG_THREE_FRY, HLO_U64, 0, NULL));
  expect_exact(t, hlo_rng_bit_generator(three, HLO_RNG_PHILOX, HLO_F32, DIMS(3, 7)));
  expect_exact(t, hlo_rng_bit_generator(two, HLO_RNG_DEFAULT, HLO_S64, DIMS(9)));
  expect_exact(t, hlo_rng_bit_generator(three, HLO_RNG_PHILOX, HLO_U16, DIMS(0, 3)));
}

// ---- Linear algebra

EXPAND_TEST(transforms_any_length) {
  expect_near(t, hlo_fft(multiples(t, 0.1, HLO_C64, DIMS(2, 96)), HLO_FFT, DIMS(96)), 16);
  expect_near(t, hlo_fft(multiples(t, 0.1, HLO_C64, DIMS(37)), HLO_IFFT, DIMS(37)), 16);
  expect_near(t, hlo_fft(multiples(t, 0.1, HLO_C128, DIMS(262)), HLO_IFFT, DIMS(262)), 16);
  expect_near(t, hlo_fft(multiples(t, 0.1, HLO_C64, DIMS(2, 1, 3)), HLO_FFT, DIMS(2, 1, 3)), 16);
  expect_exact(t, hlo_fft(multiples(t, 1, HLO_C64, DIMS(0, 4)), HLO_FFT, DIMS(4)));
}

EXPAND_TEST(transforms_real_signals) {
  expect_near(t, hlo_fft(multiples(t, 0.1, HLO_F32, DIMS(2, 3, 7)), HLO_RFFT, DIMS(3, 7)), 16);
  hlo_op *half = multiples(t, 0.1, HLO_C64, DIMS(3, 4));
  expect_near(t, hlo_fft(half, HLO_IRFFT, DIMS(3, 6)), 16);
  expect_near(t, hlo_fft(half, HLO_IRFFT, DIMS(7)), 16);
}

// Each radix, rows that end inside a vector, and counts of rows that fill each width in part.
EXPAND_TEST(transforms_rows) {
  expect_near(t, hlo_fft(multiples(t, 0.1, HLO_C64, DIMS(19, 30)), HLO_IFFT, DIMS(30)), 16);
  expect_near(t, hlo_fft(multiples(t, 0.1, HLO_C128, DIMS(3, 9)), HLO_FFT, DIMS(9)), 16);
  expect_near(t, hlo_fft(multiples(t, 0.1, HLO_F32, DIMS(18, 1024)), HLO_RFFT, DIMS(1024)), 16);
  expect_near(t, hlo_fft(multiples(t, 0.1, HLO_F64, DIMS(10, 18)), HLO_RFFT, DIMS(10, 18)), 16);
  expect_near(t, hlo_fft(multiples(t, 0.1, HLO_C64, DIMS(8, 11)), HLO_IRFFT, DIMS(8, 20)), 16);
}

EXPAND_TEST(keeps_a_nan_to_its_own_row) {
  hlo_op *x = multiples(t, 0.1, HLO_F32, DIMS(3, 32));
  hlo_op *is_spoilt = hlo_eq(hlo_iota(t->b, HLO_S32, DIMS(3, 32), 0), hlo_scalar(t->b, HLO_S32, 1));
  x = hlo_fft(hlo_select(is_spoilt, hlo_scalar_like(x, NAN), x), HLO_RFFT, DIMS(32));
  expect_near(t, hlo_fft(x, HLO_IRFFT, DIMS(32)), 16);
}

JOB_TEST(expand, leaves_rows_to_the_fourier_routine) {
  const hlo_module *module = with_routines(transforms_rows);
  cr_expect_eq(count_ops(module, HLO_OP_FFT), 7);
  cr_expect_eq(count_ops(module, HLO_OP_DOT), 0);
}

// A dump of the CPU's passes may be read back and given to any backend.
EXPAND_TEST(transforms_packed_numbers) {
  hlo_op *x = multiples(t, 0.1, HLO_F32, DIMS(2, 16)), *y = multiples(t, 0.1, HLO_F64, DIMS(2, 6));
  hlo_op *signals[] = {x, y};
  for (int i = 0; i < 2; i++) {
    for (int64_t kind = HLO_RFFT; kind <= HLO_IRFFT; kind++) {
      hlo_ints attributes[] = {{1, &kind}, {1, (int64_t[]){i ? 6 : 16}}};
      signals[i] = hlo_draft_add((hlo_draft){job, t->b}, &(hlo_op){.opcode = HLO_OP_PACKED_FFT,
                                                                   .operand_count = 1,
                                                                   .operands = &signals[i],
                                                                   .attribute_count = 2,
                                                                   .attributes = attributes});
    }
    expect_near(t, signals[i], 16);
  }
}

// Two matrices with a heavy diagonal, and NaN in the triangle that is not to be read.
static hlo_op *triangles(trial *t, hlo_type type, int64_t n, bool lower, double second_diagonal) {
  hlo_type part = hlo_type_part(type);
  int parts = part == type ? 1 : 2;
  void *elements = trial_array(t, type, 2 * n * n);
  for (int64_t i = 0; i < 2 * n * n * parts; i++) {
    int64_t at = i / parts, row = at / n % n, column = at % n;
    double value = (sample_below(&t->random, 17) - 8) / 32.0;
    if (row == column) value = i % parts ? 0 : value + (at > n * n && row ? second_diagonal : 4);
    hlo_element_set(part, elements, i, (lower ? row < column : row > column) ? NAN : value);
  }
  return trial_parameter(t, type, DIMS(2, n, n), elements);
}

EXPAND_TEST(factors_one_triangle) {
  expect_near(t, hlo_cholesky(triangles(t, HLO_F32, 9, true, 3), true), 8);
  expect_near(t, hlo_cholesky(triangles(t, HLO_F32, 4, false, -1), false), 8);
  expect_near(t, hlo_cholesky(triangles(t, HLO_F16, 1, false, 3), false), 2);
  expect_near(t, hlo_cholesky(triangles(t, HLO_C64, 5, true, 3), true), 8);
  expect_near(t, hlo_cholesky(triangles(t, HLO_C128, 5, false, 3), false), 8);
}

EXPAND_TEST(solves_with_every_flag) {
  for (int flags = 0; flags < 12; flags++) {
    bool left = flags & 1, lower = flags & 2, unit = flags % 5 == 0;
    hlo_type type = flags < 4 ? HLO_F32 : HLO_C64;
    hlo_op *a = triangles(t, type, 5, lower, -2);
    hlo_op *right = multiples(t, 0.1, type, DIMS(2, left ? 5 : 3, left ? 3 : 5));
    expect_near(t, hlo_triangular_solve(a, right, left, lower, unit, flags / 4), 16);
  }
}

// ---- Failures

static void expand_in(hlo_job *inner, void *module) {
  hlo_expand(inner, module, false);
  hlo_expand(inner, module, true);
}

JOB_TEST(expand, survives_each_failed_allocation) {
  void (*const builds[])(trial *) = {maps_through_calls_tuples_and_loops,
                                     finds_the_top_k_in_total_order,
                                     selects_no_padding_and_scatters,
                                     sorts_integers_and_complex_payloads,
                                     finds_extremes_and_their_places,
                                     scans_in_blocks,
                                     sums_rows_of_each_type,
                                     generates_random_bits,
                                     transforms_any_length,
                                     transforms_real_signals,
                                     factors_one_triangle,
                                     solves_with_every_flag};
  for (int i = 0; i < HLO_COUNT(builds); i++) {
    trial *t = trial_create(1, "allocations");
    builds[i](t);
    void *module = (void *)trial_module(t);
    hlo_status status = HLO_OUT_OF_MEMORY;
    for (long count = 0; status == HLO_OUT_OF_MEMORY; count++) {
      fail_allocation_after(count);
      status = hlo_job_run(expand_in, module, NULL);
      fail_allocation_after(-1);
    }
    cr_expect_eq(status, HLO_OK);
    trial_destroy(t);
  }
}
