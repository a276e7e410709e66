// Trains a small convolutional network to tell six noisy shapes apart, and tests it on new ones.
//
// Usage: classifier BACKEND [STEP.hlo], where the file gets the training step as HLO text.
//
// Built as classifier-mpi and started by mpirun, each process trains on its share of every batch.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "example.h"
#ifdef WITH_MPI
#include <hlofuse/mpi/transport.h>
#endif

enum { SIDE = 16, CLASSES = 6, BATCH = 32, STEPS = 100, TEST_BATCHES = 32 };
static const double learning_rate = 0.02, momentum = 0.9;
static int replica, replicas;

// ---- The data

static bool is_on_shape(int label, int x, int y) {
  const bool shapes[CLASSES] = {y == 0,  x == 0,           x == y,
                                x == -y, x == 0 || y == 0, abs(x) + abs(y) == 3};
  return abs(x) <= 3 && abs(y) <= 3 && shapes[label];
}

// Draws each shape at a random place, under noise as strong as the shape itself.
static void draw_batch(unsigned short random[3], hlo_buffer *images, hlo_buffer *labels) {
  float pixels[BATCH][SIDE][SIDE];
  int32_t classes[BATCH];
  for (int i = 0; i < BATCH; i++) {
    classes[i] = (int32_t)(nrand48(random) % CLASSES);
    int left = 3 + (int)(nrand48(random) % (SIDE - 6));
    int top = 3 + (int)(nrand48(random) % (SIDE - 6));
    for (int y = 0; y < SIDE; y++)
      for (int x = 0; x < SIDE; x++)
        pixels[i][y][x] = is_on_shape(classes[i], x - left, y - top) + erand48(random) - 0.5;
  }
  MUST(hlo_buffer_write, images, pixels[replica * BATCH / replicas], true);
  MUST(hlo_buffer_write, labels, &classes[replica * BATCH / replicas], true);
}

// ---- The network

enum { FILTER_1, BIAS_1, FILTER_2, BIAS_2, DENSE, BIAS_3, WEIGHTS };
static const struct {
  int fan_in, rank;  // a bias has no fan-in
  int64_t dims[4];
} layout[WEIGHTS] = {
    [FILTER_1] = {9, 4, {3, 3, 1, 16}},    [BIAS_1] = {0, 1, {16}},
    [FILTER_2] = {144, 4, {3, 3, 16, 32}}, [BIAS_2] = {0, 1, {32}},
    [DENSE] = {32, 2, {CLASSES, 32}},      [BIAS_3] = {0, 1, {CLASSES}},
};

// The programs' arguments. The state is each weight, and then the velocity of each.
enum { STATE = 2 * WEIGHTS, IMAGES = STATE, LABELS, ARGUMENTS };

static hlo_builder *begin(const char *name, hlo_op **arguments) {
  hlo_builder *b;
  MUST(hlo_builder_create, name, &b);
  for (int i = 0; i < STATE; i++)
    arguments[i] =
        hlo_parameter(b, i, HLO_F32, layout[i % WEIGHTS].rank, layout[i % WEIGHTS].dims, NULL);
  arguments[IMAGES] =
      hlo_parameter(b, IMAGES, HLO_F32, INTS(BATCH / replicas, SIDE, SIDE, 1), "images");
  arguments[LABELS] = hlo_parameter(b, LABELS, HLO_S32, INTS(BATCH / replicas), "labels");
  return b;
}

static hlo_op *block(hlo_op *x, hlo_op *filter, hlo_op *bias) {
  x = hlo_relu(hlo_add(hlo_conv2d(x, filter, &(hlo_sliding){.same = true}), bias));
  return hlo_max_pool(x, 2, 2, &(hlo_sliding){.strides = {2, 2}});
}

static hlo_op *logits(hlo_op *const *arguments) {
  hlo_op *x = block(arguments[IMAGES], arguments[FILTER_1], arguments[BIAS_1]);
  x = block(x, arguments[FILTER_2], arguments[BIAS_2]);
  x = hlo_reduce_max(x, INTS(1, 2), false);
  return hlo_fully_connected(x, arguments[DENSE], arguments[BIAS_3]);
}

static hlo_op *times(hlo_op *x, double factor) { return hlo_mul(x, hlo_scalar_like(x, factor)); }

static hlo_op *mean_of_replicas(hlo_op *x) {
  return replicas > 1 ? times(hlo_all_reduce(x, NULL, NULL), 1.0 / replicas) : x;
}

// ---- The programs

// Gives the first state: He's random weights, and zeros for the rest.
static hlo_executable *compile_start(hlo_client *client) {
  hlo_builder *b;
  MUST(hlo_builder_create, "start", &b);
  hlo_op *state[STATE];
  for (int i = 0; i < STATE; i++) {
    int rank = layout[i % WEIGHTS].rank, fan_in = i < WEIGHTS ? layout[i].fan_in : 0;
    const int64_t *dims = layout[i % WEIGHTS].dims;
    state[i] = fan_in ? times(hlo_random_normal(hlo_scalar(b, HLO_U64, i), HLO_F32, rank, dims),
                              sqrt(2.0 / fan_in))
                      : hlo_broadcast(hlo_scalar(b, HLO_F32, 0), rank, dims);
  }
  hlo_executable *start;
  MUST(hlo_builder_compile, b, hlo_tuple(b, STATE, state), client, NULL, &start);
  hlo_builder_destroy(b);
  return start;
}

// Gives the next state, in the memory of the old, and the loss.
static hlo_module *build_step(void) {
  hlo_op *arguments[ARGUMENTS], *gradients[WEIGHTS], *results[STATE + 1];
  hlo_builder *b = begin("step", arguments);
  hlo_op *loss = hlo_cross_entropy(logits(arguments), arguments[LABELS]);
  loss = hlo_reduce_mean(loss, HLO_ALL_AXES, NULL, false);
  results[STATE] = mean_of_replicas(loss);
  hlo_gradient(loss, WEIGHTS, arguments, gradients);
  for (int i = 0; i < WEIGHTS; i++) {
    hlo_op *velocity =
        hlo_add(times(arguments[WEIGHTS + i], momentum), mean_of_replicas(gradients[i]));
    results[i] = hlo_sub(arguments[i], times(velocity, learning_rate));
    results[WEIGHTS + i] = velocity;
  }
  for (int i = 0; i < STATE; i++) hlo_donate(arguments[i], i);
  hlo_module *step;
  MUST(hlo_builder_finish, b, hlo_tuple(b, STATE + 1, results), &step);
  hlo_builder_destroy(b);
  return step;
}

// Gives the share of a batch that the network gets right.
static hlo_executable *compile_test(hlo_client *client) {
  hlo_op *arguments[ARGUMENTS];
  hlo_builder *b = begin("test", arguments);
  hlo_op *right = hlo_eq(hlo_argmax(logits(arguments), -1, HLO_S32), arguments[LABELS]);
  hlo_op *share = hlo_reduce_mean(hlo_convert(right, HLO_F32), HLO_ALL_AXES, NULL, false);
  hlo_executable *test;
  MUST(hlo_builder_compile, b, mean_of_replicas(share), client, NULL, &test);
  hlo_builder_destroy(b);
  return test;
}

static void save(const hlo_module *module, const char *path) {
  char *text;
  MUST(hlo_module_to_text, module, &text);
  FILE *file = fopen(path, "w");
  if (!file || fputs(text, file) == EOF || fclose(file)) err(1, "%s", path);
  hlo_string_destroy(text);
}

static float read_scalar(const hlo_buffer *buffer) {
  float value;
  MUST(hlo_buffer_read, buffer, &value, true);
  return value;
}

int main(int argc, char **argv) {
  if (argc < 2 || argc > 3) errx(2, "usage: classifier BACKEND [STEP.hlo]");
  hlo_client *client = open_client(argv[1]);
#ifdef WITH_MPI
  MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &(int){0});
  MUST(hlo_client_use_mpi, client, MPI_COMM_WORLD);
#endif
  replica = hlo_client_replica(client);
  replicas = hlo_client_replica_count(client);
  if (BATCH % replicas) errx(2, "the number of processes must divide %d", BATCH);
  hlo_module *module = build_step();
  if (argc == 3 && !replica) save(module, argv[2]);
  hlo_executable *start = compile_start(client), *test = compile_test(client), *step;
  MUST(hlo_compile, client, module, NULL, &step);

  hlo_buffer *arguments[ARGUMENTS], *results[STATE + 1];
  for (int i = 0; i < ARGUMENTS; i++)
    MUST(hlo_buffer_create_from, client, hlo_module_parameter_shape(module, i), NULL,
         &arguments[i]);
  for (int i = 0; i < STATE; i++) results[i] = arguments[i];
  MUST(hlo_buffer_create, client, HLO_F32, 0, NULL, &results[STATE]);

  unsigned short random[3] = {1, 2, 3};
  MUST(hlo_execute_buffers, start, 0, NULL, STATE, results);
  for (int i = 1; i <= STEPS; i++) {
    draw_batch(random, arguments[IMAGES], arguments[LABELS]);
    MUST(hlo_execute_buffers, step, ARGUMENTS, arguments, STATE + 1, results);
    if (i % 25 == 0 && !replica) printf("step %3d: loss %.4f\n", i, read_scalar(results[STATE]));
  }

  double accuracy = 0;
  for (int i = 0; i < TEST_BATCHES; i++) {
    draw_batch(random, arguments[IMAGES], arguments[LABELS]);
    MUST(hlo_execute_buffers, test, ARGUMENTS, arguments, 1, &results[STATE]);
    accuracy += read_scalar(results[STATE]) / TEST_BATCHES;
  }
  if (!replica)
    printf("%.1f%% right on %d held-out samples\n", 100 * accuracy, BATCH * TEST_BATCHES);

  for (int i = 0; i < ARGUMENTS; i++) hlo_buffer_destroy(arguments[i]);
  hlo_buffer_destroy(results[STATE]);
  hlo_executable_destroy(start);
  hlo_executable_destroy(step);
  hlo_executable_destroy(test);
  hlo_module_destroy(module);
  hlo_client_destroy(client);
#ifdef WITH_MPI
  MPI_Finalize();
#endif
  return 0;
}
