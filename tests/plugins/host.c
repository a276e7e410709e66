// A host that loads the plugin in its first argument and runs Neg, Mish, Tanh on the backend of the
// number in its second. It prints the kernel count and the results, of the values and then the
// slopes.
#include <hlofuse/hlofuse.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 4 };

static void check(hlo_status status, const hlo_error *error) {
  if (status == HLO_OK) return;
  (void)fprintf(stderr, "%s\n", error->message);
  exit(1);
}

static void run(hlo_client *client, const hlo_registry *registry, bool differentiates) {
  hlo_error error;
  hlo_builder *b;
  check(hlo_builder_create(NULL, &b, &error), &error);
  hlo_op *x = hlo_parameter(b, 0, HLO_F32, 1, (int64_t[]){COUNT}, NULL);
  hlo_op *y = hlo_registry_compose(registry, x, 3, (const char *[]){"Neg", "Mish", "Tanh"});
  if (differentiates)
    hlo_gradient_from(y, hlo_broadcast(hlo_scalar_like(y, 1), 1, hlo_op_dims(y)), 1, &x, &y);
  hlo_module *module;
  hlo_executable *executable;
  check(hlo_builder_finish(b, y, &module, &error), &error);
  check(hlo_compile(client, module, NULL, &executable, &error), &error);
  float in[COUNT] = {-100, -0.5F, 0, 2}, out[COUNT];
  check(hlo_execute(executable, 1, (const void *[]){in}, 1, (void *[]){out}, &error), &error);
  printf("%d %g %g %g %g\n", hlo_executable_kernel_count(executable), out[0], out[1], out[2],
         out[3]);
  hlo_executable_destroy(executable);
  hlo_module_destroy(module);
  hlo_builder_destroy(b);
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  hlo_error error;
  hlo_registry *registry;
  hlo_client *client;
  check(hlo_registry_create(&registry, &error), &error);
  check(hlo_registry_load_plugin(registry, argv[1], &error), &error);
  check(hlo_client_create((hlo_backend)strtol(argv[2], NULL, 10), NULL, &client, &error), &error);
  run(client, registry, false);
  run(client, registry, true);
  hlo_client_destroy(client);
  hlo_registry_destroy(registry);
  return 0;
}
