// Compiles tanh(sqrt(relu(x))) into one loop, and runs it on the caller's own arrays.
#include <hlofuse/hlofuse.h>
#include <stdio.h>

int main(void) {
  float x[] = {-1, 0.25f, 1, 4}, y[4];
  hlo_error error;
  hlo_registry *registry = NULL;
  hlo_builder *b = NULL;
  hlo_module *module = NULL;
  hlo_client *client = NULL;
  hlo_executable *program = NULL;

  bool failed = hlo_registry_create(&registry, &error) || hlo_builder_create("first", &b, &error);
  if (!failed) {
    hlo_op *op = hlo_parameter(b, 0, HLO_F32, 1, (int64_t[]){4}, "x");
    op = hlo_registry_compose(registry, op, 3, (const char *[]){"Relu", "Sqrt", "Tanh"});
    failed = hlo_builder_finish(b, op, &module, &error) ||
             hlo_client_create(HLO_BACKEND_CPU, NULL, &client, &error) ||
             hlo_compile(client, module, NULL, &program, &error) ||
             hlo_execute(program, 1, (const void *[]){x}, 1, (void *[]){y}, &error);
  }
  if (failed)
    puts(error.message);
  else
    printf("%g %g %g %g\n", y[0], y[1], y[2], y[3]);  // 0 0.462117 0.761594 0.964028

  hlo_executable_destroy(program);
  hlo_client_destroy(client);
  hlo_module_destroy(module);
  hlo_builder_destroy(b);
  hlo_registry_destroy(registry);
  return failed;
}
