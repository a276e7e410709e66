// Every collective, its gradient and its spellings, between the processes that mpirun starts.
//
// Usage: mpirun -n N collectives-mpi BACKEND...
#include <hlofuse/mpi/transport.h>
#include <pthread.h>

#include "examples/example.h"

enum { MOST_REPLICAS = 4, ROWS = 12, COLUMNS = 12, SIZE = ROWS * COLUMNS, LARGE = 20011 };
static int self, replicas, failures;
static hlo_client *client;

// Element i of a replica's operand. All sums of these are exact.
static float value(int replica, int i) { return (float)((i * 7 + replica * 13) % 29 + replica); }

// ---- One program holds many cases

typedef struct {
  hlo_builder *b;
  hlo_op *x, *large, *results[64];
  struct {
    const char *name;
    int64_t count;
    float *want;
  } cases[64];
  int count;
} program;

static program begin(void) {
  program p = {0};
  MUST(hlo_builder_create, "collectives", &p.b);
  p.x = hlo_parameter(p.b, 0, HLO_F32, INTS(ROWS, COLUMNS), NULL);
  p.large = hlo_parameter(p.b, 1, HLO_F32, INTS(LARGE), NULL);
  return p;
}

// Gives zeros, for the caller to replace with the elements that it expects.
static float *expect(program *p, const char *name, hlo_op *result) {
  if (!result) MUST(hlo_builder_status, p->b);
  int64_t count = hlo_shape_element_count(hlo_op_shape(result));
  p->results[p->count] = hlo_convert(result, HLO_F32);
  p->cases[p->count].name = name;
  p->cases[p->count].count = count;
  return p->cases[p->count++].want = calloc((size_t)count + 1, sizeof(float));
}

static void finish(program *p) {
  static float input[LARGE];
  void *got[64];
  for (int i = 0; i < LARGE; i++) input[i] = value(self, i);
  for (int k = 0; k < p->count; k++) got[k] = calloc((size_t)p->cases[k].count + 1, sizeof(float));
  hlo_executable *executable;
  MUST(hlo_builder_compile, p->b, hlo_tuple(p->b, p->count, p->results), client, NULL, &executable);
  for (int run = 0; run < 2; run++)
    MUST(hlo_execute, executable, 2, (const void *[]){input, input}, p->count, got);
  for (int k = 0; k < p->count; k++) {
    const float *have = got[k], *want = p->cases[k].want;
    int i = 0;
    while (i < p->cases[k].count && have[i] == want[i]) i++;
    if (i < p->cases[k].count) {
      warnx("replica %d, case %d, %s: element %d is %g, not %g", self, k, p->cases[k].name, i,
            have[i], want[i]);
      failures++;
    }
    free(got[k]);
    free(p->cases[k].want);
  }
  hlo_executable_destroy(executable);
  hlo_builder_destroy(p->b);
}

// ---- The builder's ops

typedef struct {
  hlo_groups groups;
  const int64_t *members;  // of this replica's group
  int size, place;
} division;

static division divide(int size, const int64_t *order, bool is_listed) {
  int at = 0;
  while (order[at] != self) at++;
  hlo_groups groups = {is_listed ? replicas / size : 0, size, order};
  return (division){groups, order + at - at % size, size, at % size};
}

static float sum_over(division d, int i) {
  float sum = 0;
  for (int k = 0; k < d.size; k++) sum += value((int)d.members[k], i);
  return sum;
}

static hlo_module *sum, *maximum, *first_odd;

// Associative, but not commutative.
static hlo_op *pick_first_odd(hlo_op *a, hlo_op *b) {
  return hlo_select(hlo_ne(hlo_rem(a, hlo_scalar_like(a, 2)), hlo_scalar_like(a, 0)), a, b);
}

static void add_reductions(program *p, division d, hlo_op *x, int count) {
  float *want = expect(p, "sum", hlo_all_reduce(x, sum, &d.groups));
  for (int i = 0; i < count; i++) want[i] = sum_over(d, i);
  want = expect(p, "first odd", hlo_all_reduce(x, first_odd, &d.groups));
  for (int i = 0; i < count; i++)
    for (int k = 0; k < d.size && (int)want[i] % 2 == 0; k++) want[i] = value((int)d.members[k], i);
}

static void add_movements(program *p, division d) {
  int rows = ROWS / d.size, columns = COLUMNS / d.size, wide = COLUMNS * d.size;
  float *want = expect(p, "gather", hlo_all_gather(p->x, 1, &d.groups));
  for (int i = 0; i < ROWS * wide; i++)
    want[i] = value((int)d.members[i % wide / COLUMNS], i / wide * COLUMNS + i % COLUMNS);
  want = expect(p, "scatter", hlo_reduce_scatter(p->x, NULL, 1, &d.groups));
  for (int i = 0; i < ROWS * columns; i++)
    want[i] = sum_over(d, i / columns * COLUMNS + d.place * columns + i % columns);
  want = expect(p, "all to all", hlo_all_to_all(p->x, 0, 1, &d.groups));
  for (int i = 0; i < SIZE; i++)
    want[i] = value((int)d.members[i % wide / COLUMNS],
                    (d.place * rows + i / wide) * COLUMNS + i % COLUMNS);
  want = expect(p, "broadcast", hlo_collective_broadcast(p->x, &d.groups));
  for (int i = 0; i < SIZE; i++) want[i] = value((int)d.members[0], i);
}

// The gradient by x of the sum, over all replicas, of y times the replica's number plus 1.
static hlo_op *weighted_gradient(program *p, hlo_op *y) {
  hlo_op *weight = hlo_add(hlo_convert(hlo_replica_id(p->b), HLO_F32), hlo_scalar_like(y, 1));
  hlo_op *gradient = NULL;
  hlo_gradient(hlo_reduce_sum(hlo_mul(y, weight), HLO_ALL_AXES, NULL, false), 1, &p->x, &gradient);
  return gradient;
}

static void add_gradients(program *p, division d) {
  float total = 0;
  for (int k = 0; k < d.size; k++) total += (float)d.members[k] + 1;
  const hlo_groups *g = &d.groups;
  float *of_sum = expect(p, "d sum", weighted_gradient(p, hlo_all_reduce(p->x, sum, g)));
  float *of_max = expect(p, "d max", weighted_gradient(p, hlo_all_reduce(p->x, maximum, g)));
  float *of_gather = expect(p, "d gather", weighted_gradient(p, hlo_all_gather(p->x, 0, g)));
  float *of_scatter =
      expect(p, "d scatter", weighted_gradient(p, hlo_reduce_scatter(p->x, sum, 0, g)));
  float *of_swap = expect(p, "d swap", weighted_gradient(p, hlo_all_to_all(p->x, 0, 1, g)));
  float *of_broadcast =
      expect(p, "d broadcast", weighted_gradient(p, hlo_collective_broadcast(p->x, g)));
  for (int i = 0; i < SIZE; i++) {
    int above = 0, equal = 0;
    for (int k = 0; k < d.size; k++) {
      above += value((int)d.members[k], i) > value(self, i);
      equal += value((int)d.members[k], i) == value(self, i);
    }
    of_sum[i] = of_gather[i] = total;
    of_max[i] = above ? 0 : total / (float)equal;
    int64_t receiver = d.members[i / (SIZE / d.size)];
    of_scatter[i] = of_swap[i] = (float)receiver + 1;
    of_broadcast[i] = d.place ? 0 : total;
  }
}

static void test_groups(division d) {
  program p = begin();
  add_reductions(&p, d, p.x, SIZE);
  add_reductions(&p, d, p.large, LARGE);
  add_movements(&p, d);
  add_gradients(&p, d);
  finish(&p);
}

static void test_types_and_outsiders(division all) {
  program p = begin();
  int64_t pairs[2 * MOST_REPLICAS];
  for (int i = 0; i < 2 * replicas; i++) pairs[i] = i / 2 + i % 2;
  hlo_op *shifted = hlo_collective_permute(p.x, replicas - 1, pairs);
  float *shift = expect(&p, "shift", shifted);
  float *back = expect(&p, "d shift", weighted_gradient(&p, shifted));
  hlo_groups two = {1, 2, (int64_t[]){1, 0}};
  float *some = expect(&p, "broadcast to some", hlo_collective_broadcast(p.x, &two));
  float *narrow = expect(&p, "u8", hlo_all_reduce(hlo_convert(p.x, HLO_U8), NULL, NULL));
  float *half = expect(&p, "bf16", hlo_all_reduce(hlo_convert(p.x, HLO_BF16), NULL, NULL));
  float *parts =
      expect(&p, "c64", hlo_imag(hlo_all_reduce(hlo_complex(hlo_neg(p.x), p.x), NULL, NULL)));
  float *twice =
      expect(&p, "two rounds", hlo_all_reduce(hlo_all_reduce(p.x, NULL, NULL), NULL, NULL));
  expect(&p, "empty", hlo_all_gather(hlo_iota(p.b, HLO_F32, INTS(0, 3), 0), 1, &all.groups));
  hlo_op *none = hlo_slice_in_dim(p.x, 0, 0, 0);
  expect(&p, "d empty gather", weighted_gradient(&p, hlo_all_gather(none, 0, &all.groups)));
  expect(&p, "d empty swap", weighted_gradient(&p, hlo_all_to_all(none, 0, 0, &all.groups)));
  for (int i = 0; i < SIZE; i++) {
    shift[i] = self ? value(self - 1, i) : 0;
    back[i] = self + 1 < replicas ? (float)self + 2 : 0;
    some[i] = self < 2 ? value(1, i) : 0;
    narrow[i] = half[i] = parts[i] = sum_over(all, i);
    twice[i] = (float)replicas * sum_over(all, i);
  }
  finish(&p);
}

// ---- A loop that passes arrays round a ring

enum { TRIPS = 3, COUNTER = 0, PASSED, TOTAL };

static hlo_op *is_unfinished(hlo_op *state) {
  hlo_op *counter = hlo_get_tuple_element(state, COUNTER);
  return hlo_lt(counter, hlo_scalar_like(counter, TRIPS));
}

// Each replica but the first adds up the squares of what it holds.
static hlo_op *pass_on(hlo_op *state) {
  hlo_builder *b = hlo_op_builder(state);
  int64_t ring[2 * MOST_REPLICAS];
  for (int i = 0; i < 2 * replicas; i++) ring[i] = (i / 2 + i % 2) % replicas;
  hlo_op *next[3];
  for (int i = 0; i < 3; i++) next[i] = hlo_get_tuple_element(state, i);
  hlo_op *added = hlo_add(next[TOTAL], hlo_mul(next[PASSED], next[PASSED]));
  next[TOTAL] = hlo_select(hlo_convert(hlo_replica_id(b), HLO_PRED), added, next[TOTAL]);
  next[PASSED] = hlo_collective_permute(next[PASSED], replicas, ring);
  next[COUNTER] = hlo_add(next[COUNTER], hlo_scalar(b, HLO_S32, 1));
  return hlo_tuple(b, 3, next);
}

static hlo_module *module_of(hlo_op *(*function)(hlo_op *), const hlo_op *like) {
  hlo_builder *b;
  hlo_module *module;
  MUST(hlo_builder_create, NULL, &b);
  MUST(hlo_builder_finish, b, function(hlo_parameter_of_shape(b, 0, hlo_op_shape(like), NULL)),
       &module);
  hlo_builder_destroy(b);
  return module;
}

static void test_gradient_of_a_ring(void) {
  program p = begin();
  hlo_op *state =
      hlo_tuple(p.b, 3, (hlo_op *[]){hlo_scalar(p.b, HLO_S32, 0), p.x, hlo_stop_gradient(p.x)});
  hlo_module *condition = module_of(is_unfinished, state), *body = module_of(pass_on, state);
  hlo_op *total = hlo_get_tuple_element(hlo_while(state, condition, body), TOTAL);
  float *want = expect(&p, "d ring", weighted_gradient(&p, total));
  for (int trip = 0; trip < TRIPS; trip++) {
    int holder = (self + trip) % replicas;
    for (int i = 0; holder && i < SIZE; i++) want[i] += 2 * value(self, i) * (float)(holder + 1);
  }
  hlo_module_destroy(condition);
  hlo_module_destroy(body);
  finish(&p);
}

// ---- Program text

static float *expect_of_text(program *p, const char *name, const char *text) {
  hlo_module *module;
  MUST(hlo_module_parse, text, strlen(text), name, &module);
  float *want = expect(p, name, hlo_call(p->b, module, 1, &p->x));
  hlo_module_destroy(module);
  return want;
}

#define MATRIX "tensor<12x12xf32>"
static const char loop_in_stablehlo[] =
    "func.func @main(%x: " MATRIX ") -> " MATRIX
    " {\n"
    "  %zero = stablehlo.constant dense<0> : tensor<i32>\n"
    "  %r:2 = stablehlo.while(%i = %zero, %v = %x) : tensor<i32>, " MATRIX
    " cond {\n"
    "    %three = stablehlo.constant dense<3> : tensor<i32>\n"
    "    %more = stablehlo.compare LT, %i, %three : (tensor<i32>, tensor<i32>) -> tensor<i1>\n"
    "    stablehlo.return %more : tensor<i1>\n"
    "  } do {\n"
    "    %one = stablehlo.constant dense<1> : tensor<i32>\n"
    "    %next = stablehlo.add %i, %one : tensor<i32>\n"
    "    %sum = \"stablehlo.all_reduce\"(%v) ({ ^bb0(%a: tensor<f32>, %b: tensor<f32>):\n"
    "      %c = stablehlo.add %a, %b : tensor<f32>\n"
    "      stablehlo.return %c : tensor<f32>\n"
    "    }) {replica_groups = dense<> : tensor<0x0xi64>} : " MATRIX
    "\n"
    "    stablehlo.return %next, %sum : tensor<i32>, " MATRIX
    "\n"
    "  }\n"
    "  return %r#1 : " MATRIX "\n}\n";

static void test_texts(division all) {
  char partitioned[1024];
  (void)snprintf(partitioned, sizeof partitioned,
                 "HloModule m, num_partitions=%d\n"
                 "sum { a = f32[] parameter(0)  b = f32[] parameter(1)  c = f32[] add(a, b) }\n"
                 "ENTRY main { x = f32[12,12] parameter(0)\n"
                 "  s = f32[12,12] all-reduce(x), channel_id=1, replica_groups=mesh['i'=%d] {'i'},"
                 "    use_global_device_ids=true, to_apply=sum\n"
                 "  same = f32[12,12] all-reduce(s), replica_groups={{0}}, to_apply=sum\n"
                 "  id = u32[] partition-id()  f = f32[] convert(id)\n"
                 "  all = f32[12,12] broadcast(f), dimensions={}  y = f32[12,12] add(same, all) }",
                 replicas, replicas);
  program p = begin();
  float *looped = expect_of_text(&p, "loop", loop_in_stablehlo);
  float *unwound = expect(&p, "d loop", weighted_gradient(&p, p.results[0]));
  float *parts = expect_of_text(&p, "partitions", partitioned);
  for (int i = 0; i < SIZE; i++) {
    looped[i] = sum_over(all, i) * (float)(replicas * replicas);
    unwound[i] = (float)(replicas * replicas * replicas * (replicas + 1)) / 2;
    parts[i] = sum_over(all, i) + (float)self;
  }
  finish(&p);
}

// ---- Calls that MPI forbids

static void expect_refusal(MPI_Comm communicator, const char *part) {
  hlo_error error = {0};
  if (hlo_client_use_mpi(client, communicator, &error) != HLO_INVALID_ARGUMENT ||
      !strstr(error.message, part))
    errx(1, "no refusal with '%s': %s", part, error.message);
}

static void *call_from_another_thread(void *unused) {
  expect_refusal(MPI_COMM_WORLD, "MPI_THREAD_SERIALIZED");
  return unused;
}

static void test_refusals(int thread_level) {
  pthread_t thread;
  if (thread_level < MPI_THREAD_SERIALIZED) {
    if (pthread_create(&thread, NULL, call_from_another_thread, NULL)) errx(2, "no thread");
    pthread_join(thread, NULL);
  }
  MPI_Comm half = MPI_COMM_NULL, between = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, self % 2, self, &half);
  MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - self % 2, 0, &between);
  expect_refusal(between, "one group");
  MPI_Comm_free(&between);
  MPI_Comm_free(&half);
}

int main(int argc, char **argv) {
  int thread_level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &thread_level);
  MUST(hlo_combiner_create, hlo_add, HLO_F32, &sum);
  MUST(hlo_combiner_create, hlo_max, HLO_F32, &maximum);
  MUST(hlo_combiner_create, pick_first_odd, HLO_F32, &first_odd);
  for (int i = 1; i < argc; i++) {
    client = open_client(argv[i]);
    MUST(hlo_client_use_mpi, client, MPI_COMM_WORLD);
    self = hlo_client_replica(client);
    replicas = hlo_client_replica_count(client);
    if (replicas < 2 || replicas > MOST_REPLICAS) errx(2, "this needs two to four processes");
    static const int64_t in_order[] = {0, 1, 2, 3}, mixed[][4] = {{1, 0}, {2, 0, 1}, {3, 1, 0, 2}};
    division all = divide(replicas, in_order, false);
    test_groups(all);
    test_groups(divide(replicas % 2 ? replicas : 2, mixed[replicas - 2], true));
    test_types_and_outsiders(all);
    test_gradient_of_a_ring();
    test_texts(all);
    test_refusals(thread_level);
    hlo_client_destroy(client);
  }
  hlo_module_destroy(sum);
  hlo_module_destroy(maximum);
  hlo_module_destroy(first_odd);
  MPI_Finalize();
  return failures > 0;
}
