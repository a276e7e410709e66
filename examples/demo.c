// A chain of ops from the registry: its graph before and after composition, its results, and its
// time as one kernel against its time as a kernel for each op.
#include <hlofuse/hlofuse.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ELEMENTS = 1 << 22, SHOWN = 8, ROUNDS = 20 };

static void check(hlo_status status, const hlo_error *error) {
  if (status == HLO_OK) return;
  (void)fprintf(stderr, "demo: %s\n", error->message);
  exit(1);
}

static hlo_module *build_chain(void) {
  static const char *const names[] = {"Neg", "Relu6", "Sqrt", "Tanh", "Square", "Log1p"};
  hlo_error error;
  hlo_registry *registry;
  hlo_builder *b;
  check(hlo_registry_create(&registry, &error), &error);
  check(hlo_builder_create("demo", &b, &error), &error);
  hlo_op *x = hlo_parameter(b, 0, HLO_F32, 1, (int64_t[]){ELEMENTS}, "x");
  hlo_op *y = hlo_registry_compose(registry, x, sizeof names / sizeof *names, names);
  hlo_module *module;
  check(hlo_builder_finish(b, y, &module, &error), &error);
  hlo_builder_destroy(b);
  hlo_registry_destroy(registry);
  return module;
}

static void show(const char *title, hlo_client *client, const hlo_module *module,
                 hlo_dump_stage stage) {
  hlo_error error;
  char *text;
  check(hlo_dump(client, module, NULL, stage, &text, &error), &error);
  printf("== %s\n\n%s\n", title, text);
  hlo_string_destroy(text);
}

static double milliseconds(void) {
  struct timespec now;
  (void)timespec_get(&now, TIME_UTC);
  return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

// Compiles and runs the module, and returns its best time.
static double race(hlo_client *client, const hlo_module *module, bool fusion, const float *x,
                   float *y) {
  hlo_error error;
  hlo_options *options;
  hlo_executable *program;
  check(hlo_options_create(&options, &error), &error);
  hlo_options_set_fusion(options, fusion);
  check(hlo_compile(client, module, options, &program, &error), &error);
  double best = 0;
  for (int round = 0; round < ROUNDS; round++) {
    double start = milliseconds();
    check(hlo_execute(program, 1, (const void *[]){x}, 1, (void *[]){y}, &error), &error);
    double taken = milliseconds() - start;
    if (!round || taken < best) best = taken;
  }
  printf("%-8s %6.2f ms, kernels: %d\n", fusion ? "fused" : "unfused", best,
         hlo_executable_kernel_count(program));
  hlo_executable_destroy(program);
  hlo_options_destroy(options);
  return best;
}

static void show_values(const char *name, const float *values) {
  printf("%s =", name);
  for (int i = 0; i < SHOWN; i++) printf(" %8.5f", values[i]);
  printf(" ...\n");
}

int main(void) {
  static float x[ELEMENTS], y[ELEMENTS];
  for (int i = 0; i < ELEMENTS; i++) x[i] = 1 - (float)(i % 10);

  hlo_error error;
  hlo_client *client;
  check(hlo_client_create(HLO_BACKEND_CPU, NULL, &client, &error), &error);
  hlo_module *module = build_chain();
  show("The graph as built", client, module, HLO_DUMP_HLO);
  show("After composition", client, module, HLO_DUMP_COMPOSED);

  printf("== %d elements on %s\n\n", ELEMENTS, hlo_client_description(client));
  double unfused = race(client, module, false, x, y), fused = race(client, module, true, x, y);
  printf("Fusion is %.1f times as fast.\n\n", unfused / fused);
  show_values("x", x);
  show_values("y", y);

  hlo_module_destroy(module);
  hlo_client_destroy(client);
  return 0;
}
