// What a loop does in each trip: no copy and no kernel that it could do without.
#include "tests/support/passes.h"

typedef hlo_op *next_array(hlo_op *i, hlo_op *x);

// for (i = 0; i < trips; i++) x = next(i, x), from x = 0, 1, 2, ... along the last dimension.
static const hlo_module *loop_of(next_array *next, int trips, int rank, const int64_t *dims) {
  const hlo_module *callees[2];
  for (int callee = 0;; callee++) {
    hlo_op *zero = hlo_scalar(b, HLO_S32, 0);
    hlo_op *state = hlo_tuple(b, OPS(zero, hlo_iota(b, HLO_S32, rank, dims, rank - 1)));
    if (callee == 2)
      return built(hlo_get_tuple_element(hlo_while(state, callees[0], callees[1]), 1));
    state = hlo_parameter_of_shape(b, 0, state->shape, NULL);
    hlo_op *i = hlo_get_tuple_element(state, 0), *x = hlo_get_tuple_element(state, 1);
    callees[callee] = built(callee == HLO_WHILE_CONDITION
                                ? hlo_lt(i, hlo_scalar_like(i, trips))
                                : hlo_tuple(b, OPS(hlo_add(i, hlo_scalar_like(i, 1)), next(i, x))));
  }
}

typedef struct trip {
  int64_t kernels, written;  // the second counts elements
} trip;

static trip one_trip(const hlo_module *module) {
  const hlo_module *fused =
      hlo_fused_module(job, module, &(hlo_device){0}, &(hlo_options){.fusion = true});
  const hlo_program *program = hlo_plan(job, alike(module, fused), false);
  const hlo_program_step *loop = program->steps.at;
  while (loop->kind != HLO_STEP_WHILE) loop++;
  hlo_steps body = loop->blocks[HLO_WHILE_BODY];
  trip t = {.kernels = body.count};
  for (int i = 0; i < body.count; i++) {
    const hlo_module *callee = program->launches.at[body.at[i].launch].fusion->callees[0];
    int updated = hlo_updated_count(callee->root);
    int update = callee->root->opcode == HLO_OP_SCATTER ? updated + 1 : 1;
    for (int k = 0; k < hlo_result_count(callee); k++)
      t.written += (updated ? callee->root->operands[update + k] : hlo_result(callee, k))
                       ->shape->element_count;
  }
  return t;
}

static hlo_op *part_of(hlo_op *x, int64_t start, int64_t limit) {
  return hlo_slice(x, DIMS(start), &limit, NULL);
}

// x[i + 1] = 3 * x[i]
static hlo_op *one_element(hlo_op *i, hlo_op *x) {
  hlo_op *old = hlo_dynamic_slice(x, OPS(i), (int64_t[]){1});
  return hlo_dynamic_update_slice(x, hlo_mul(old, hlo_scalar_like(i, 3)),
                                  OPS(hlo_add(i, hlo_scalar_like(i, 1))));
}

JOB_TEST(in_place, writes_one_element_of_a_long_array) {
  cr_expect_leq(one_trip(loop_of(one_element, 3, DIMS(200000))).written, 8);
}

static hlo_op *overlapping(hlo_op *i, hlo_op *x) {
  return hlo_dynamic_update_slice(x, part_of(x, 0, 3), OPS(hlo_scalar_like(i, 1)));
}

JOB_TEST(in_place, copies_only_the_window_that_overlaps_its_source) {
  cr_expect_eq(one_trip(loop_of(overlapping, 3, DIMS(1000))).written, 2 * 3);
}

static hlo_op *swapped(hlo_op *i, hlo_op *x) {
  hlo_op *first = hlo_dynamic_update_slice(x, part_of(x, 7, 9), OPS(hlo_scalar_like(i, 0)));
  return hlo_dynamic_update_slice(first, part_of(x, 0, 2), OPS(hlo_scalar_like(i, 7)));
}

JOB_TEST(in_place, swaps_two_windows_without_copying_the_rest) {
  cr_expect_leq(one_trip(loop_of(swapped, 3, DIMS(1000))).written, 4 * 2);
}

static const hlo_module *sum;

// x[1:3, 2:7] += 9
static hlo_op *added_to_a_block(hlo_op *i, hlo_op *x) {
  static const int32_t corner[] = {1, 2};
  hlo_op *nines = hlo_broadcast_in_dim(hlo_scalar_like(i, 9), DIMS(2, 5), 0, NULL);
  hlo_ints both = {DIMS(0, 1)};
  return hlo_scatter(b, 1, &x, hlo_constant(b, HLO_S32, DIMS(2), corner), &nines, sum,
                     &(hlo_indexing){.window_dims = both, .index_map = both}, false);
}

JOB_TEST(in_place, scatters_one_window_as_an_update) {
  hlo_op *old = hlo_parameter(b, 0, HLO_S32, 0, NULL, NULL);
  sum = built(hlo_add(old, hlo_parameter(b, 1, HLO_S32, 0, NULL, NULL)));
  const hlo_module *module = loop_of(added_to_a_block, 3, DIMS(20, 30));
  cr_expect_eq(one_trip(module).written, 10);
  const hlo_module *simple = hlo_simplify(job, module, false);
  const hlo_module *body = simple->root->operands[0]->callees[HLO_WHILE_BODY];
  cr_expect_eq(hlo_result(body, 1)->opcode, HLO_OP_DYNAMIC_UPDATE_SLICE);
}

static hlo_op *mirrored(hlo_op *i, hlo_op *x) {
  return hlo_add(hlo_reverse(x, DIMS(0)), hlo_scalar_like(i, 1));
}

// The planned body is two of the loop's trips.
JOB_TEST(in_place, swaps_state_that_is_read_out_of_step) {
  cr_expect_eq(one_trip(loop_of(mirrored, 7, DIMS(100))).written, 2 * 100);
}

static hlo_op *halves(hlo_op *i, hlo_op *x) {
  (void)i;
  hlo_op *low = part_of(x, 0, 16), *high = hlo_sub(part_of(x, 16, 32), low);
  return hlo_concatenate(b, OPS(hlo_add(low, high), high), 0);
}

JOB_TEST(in_place, carries_a_concatenate_as_its_parts) {
  trip t = one_trip(loop_of(halves, 5, DIMS(32)));
  cr_expect_eq(t.kernels, 1);
  cr_expect_eq(t.written, 32);
}

static hlo_op *midpoint_step(hlo_op *i, hlo_op *x) {
  return hlo_add(x, hlo_mul(i, halves(i, hlo_add(x, halves(i, x)))));
}

JOB_TEST(in_place, works_part_by_part_between_a_concatenate_and_its_slices) {
  const hlo_module *module = loop_of(midpoint_step, 5, DIMS(32));
  const hlo_module *composed =
      hlo_composed_module(job, module, &(hlo_device){0}, &(hlo_options){.fusion = true});
  hlo_op *const *loop = composed->ops;
  while ((*loop)->opcode != HLO_OP_WHILE) loop++;
  const hlo_module *body = (*loop)->callees[HLO_WHILE_BODY];
  cr_expect_eq(hlo_result_count(body), 3);
  for (int id = 0; id < body->op_count; id++)
    cr_expect_neq(body->ops[id]->opcode, HLO_OP_CONCATENATE);
  cr_expect_eq(one_trip(module).written, 1 + 32);
}

static hlo_op *plus_step(hlo_op *i, hlo_op *x) { return hlo_add(hlo_mul(x, x), i); }

JOB_TEST(in_place, writes_out_a_few_trips_over_a_large_array_as_one_kernel) {
  const hlo_module *module = loop_of(plus_step, 5, DIMS(10000));
  const hlo_module *fused =
      hlo_fused_module(job, module, &(hlo_device){0}, &(hlo_options){.fusion = true});
  const hlo_program *program = hlo_plan(job, alike(module, fused), false);
  cr_assert_eq(program->steps.count, 1);
  cr_expect_eq(program->steps.at[0].kind, HLO_STEP_LAUNCH);
}
