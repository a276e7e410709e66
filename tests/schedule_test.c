// Stages with hand-written schedules: reductions, rows and tiles go through the one lowering.
#ifdef HLOFUSE_CPU
#include <criterion/criterion.h>
#include <math.h>

#include "cpu_emitter/device.h"
#include "fusion/kernel/index.h"
#include "fusion/kernel/math.h"
#include "fusion/kernel/notation.h"

typedef struct trial {
  hlo_schedule (*make)(hlo_unit *unit);
  const void *inputs[2];
  void *output;
} trial;

static void lower_and_run(hlo_job *job, void *context) {
  trial *t = context;
  hlo_unit unit = {.job = job};
  hlo_schedule schedule = t->make(&unit);
  hlo_function *kernel = hlo_lower(&schedule);
  HLO_PUSH(job, unit.kernels, kernel);

  hlo_place places[3] = {{HLO_IN_ARGUMENT, 0}, {HLO_IN_ARGUMENT, 1}};
  places[kernel->input_count] = (hlo_place){HLO_IN_RESULT, 0};
  hlo_op fusion = {.callees = (const hlo_module *[]){&(hlo_module){.root = &(hlo_op){0}}}};
  hlo_program program = {0};
  HLO_PUSH(
      job, program.launches,
      (hlo_launch){.fusion = &fusion, .place_count = kernel->arguments.count, .places = places});
  HLO_PUSH(job, program.steps, (hlo_program_step){.kind = HLO_STEP_LAUNCH});
  hlo_device *cpu = hlo_cpu_open(job, &(hlo_options){.threads = 2}, &job->arena);
  void *code = hlo_cpu_load(cpu, &program, &unit, &job->arena);
  hlo_job_check(job, cpu->run_on_host(code, t->inputs, &t->output, NULL, job->error));
}

static void run(trial t) {
  hlo_error error;
  cr_assert_eq(hlo_job_run(lower_and_run, &t, &error), HLO_OK, "%s", error.message);
}

static void add_stage(hlo_schedule *schedule, val value, int parent, int depth, int loop_count,
                      const hlo_loop *loops) {
  hlo_job *job = value->function->unit->job;
  hlo_stage stage = {.parent = parent, .depth = depth};
  HLO_PUSH(job, stage.values, value);
  for (int i = 0; i < loop_count; i++) HLO_PUSH(job, stage.loops, loops[i]);
  HLO_PUSH(job, schedule->nests, stage);
}
#define STAGE(schedule, value, parent, depth, ...)                                  \
  add_stage(schedule, value, parent, depth, HLO_COUNT(((hlo_loop[]){__VA_ARGS__})), \
            (hlo_loop[]){__VA_ARGS__})
#define LOOP(axis_, step_, role_) {.axis = (axis_), .step = (step_), .role = HLO_##role_}

static val plus(val const *x) { return add(x[0], x[1]); }
static val larger(val const *x) { return greater(x[0], x[1]); }

static val reduce(val x, val axis, const char *name, hlo_definition *combine, double identity) {
  hlo_job *job = x->function->unit->job;
  const hlo_function *part = hlo_ir_define(name, combine, 2, (val[]){x, x});
  hlo_combiner combiner = {.count = 1,
                           .parts = HLO_COPY(job, const hlo_function *, (void *)&part, 1)};
  return hlo_stages_reduce(HLO_COPY(job, hlo_combiner, &combiner, 1), (val[]){x, num(x, identity)},
                           axis->axes);
}

static void fill(float *x, int count, int seed) {
  for (int i = 0; i < count; i++) x[i] = (float)((i * 37 + seed * 11) % 23 - 11);
}

enum { ROWS = 37, COLUMNS = 203 };

// All passes over a row while it is in L1, with each exponential computed once.
static hlo_schedule softmax(hlo_unit *unit) {
  enum { I, J };
  hlo_stages *stages = hlo_stages_create(unit);
  val i = hlo_stages_axis(stages, ROWS), j = hlo_stages_axis(stages, COLUMNS);
  val at = hlo_index_add(j, COLUMNS, i);
  val x = hlo_ir_read(hlo_stages_input(stages, HLO_F32, (int64_t)ROWS * COLUMNS), at);
  val top = reduce(x, j, "larger", larger, -INFINITY);
  val exponential = hlo_math_call(HLO_OP_EXP, (val[]){sub(x, top)});
  val sum = reduce(exponential, j, "plus", plus, 0);
  hlo_stages_output(stages, (int64_t)ROWS * COLUMNS, at, quo(exponential, sum));
  hlo_function_finish(stages->graph);

  hlo_schedule s = {.stages = stages};
  STAGE(&s, top, 3, 2, LOOP(J, 32, SERIAL), LOOP(J, 16, UNROLLED), LOOP(J, 1, LANES));
  STAGE(&s, exponential, 3, 2, LOOP(J, 16, SERIAL), LOOP(J, 1, LANES));
  STAGE(&s, sum, 3, 2, LOOP(J, 64, SERIAL), LOOP(J, 16, SERIAL), LOOP(J, 1, LANES));
  STAGE(&s, stages->writes.at[0], 0, 0, LOOP(I, 4, TASKS), LOOP(I, 1, SERIAL), LOOP(J, 16, SERIAL),
        LOOP(J, 1, LANES));
  return s;
}

Test(schedule, a_softmax_keeps_its_row_in_local_memory) {
  static float x[ROWS][COLUMNS], y[ROWS][COLUMNS];
  fill((float *)x, ROWS * COLUMNS, 1);
  run((trial){softmax, {x}, y});
  for (int i = 0; i < ROWS; i++) {
    double sum = 0;
    for (int j = 0; j < COLUMNS; j++) sum += exp((double)x[i][j]);
    for (int j = 0; j < COLUMNS; j++) {
      double expected = exp((double)x[i][j]) / sum;
      cr_assert_float_eq(y[i][j], expected, 1e-6 * expected, "at %d, %d", i, j);
    }
  }
}

enum { HEIGHT = 53, WIDTH = 75, DEPTH = 90 };

// A packed panel of the right operand, 4 x 32 register tiles, sums in blocks, and a fused Relu.
static hlo_schedule matrix_product(hlo_unit *unit) {
  enum { M, N, K };
  hlo_stages *stages = hlo_stages_create(unit);
  val m = hlo_stages_axis(stages, HEIGHT), n = hlo_stages_axis(stages, WIDTH);
  val k = hlo_stages_axis(stages, DEPTH);
  val a = hlo_ir_read(hlo_stages_input(stages, HLO_F32, (int64_t)HEIGHT * DEPTH),
                      hlo_index_add(k, DEPTH, m));
  val b = hlo_ir_read(hlo_stages_input(stages, HLO_F32, (int64_t)DEPTH * WIDTH),
                      hlo_index_add(n, WIDTH, k));
  val sum = reduce(mul(a, b), k, "plus", plus, 0);
  hlo_stages_output(stages, (int64_t)HEIGHT * WIDTH, hlo_index_add(n, WIDTH, m),
                    greater(sum, num(sum, 0)));
  hlo_function_finish(stages->graph);

  hlo_schedule s = {.stages = stages};
  STAGE(&s, b, 2, 2, LOOP(K, 1, SERIAL), LOOP(N, 16, UNROLLED), LOOP(N, 1, LANES));
  STAGE(&s, sum, 2, 3, LOOP(K, 32, SERIAL), LOOP(K, 1, SERIAL), LOOP(M, 1, UNROLLED),
        LOOP(N, 16, UNROLLED), LOOP(N, 1, LANES));
  STAGE(&s, stages->writes.at[0], 0, 0, LOOP(M, 24, TASKS), LOOP(N, 32, TASKS),
        {.axis = M, .step = 4, .role = HLO_SERIAL, .peel = true}, LOOP(M, 1, UNROLLED),
        LOOP(N, 16, UNROLLED), LOOP(N, 1, LANES));
  return s;
}

Test(schedule, a_matrix_product_is_packed_and_tiled) {
  static float a[HEIGHT][DEPTH], b[DEPTH][WIDTH], c[HEIGHT][WIDTH];
  fill((float *)a, HEIGHT * DEPTH, 2);
  fill((float *)b, DEPTH * WIDTH, 3);
  run((trial){matrix_product, {a, b}, c});
  for (int m = 0; m < HEIGHT; m++) {
    for (int n = 0; n < WIDTH; n++) {
      float sum = 0;  // small whole numbers, so exact in any order
      for (int k = 0; k < DEPTH; k++) sum += a[m][k] * b[k][n];
      cr_assert_eq(c[m][n], fmaxf(sum, 0), "at %d, %d", m, n);
    }
  }
}
#endif
