#include "tests/support/backends.h"

#include <stdlib.h>

int backend_extra_stride(void) {
  const char *text = getenv("HLOFUSE_TEST_STRIDE");
  long stride = text ? strtol(text, NULL, 10) : 1;
  return stride > 1 && stride <= 1000 ? (int)stride : 1;
}

bool backend_takes(const backend *on, int number) {
  int stride = on->stride * backend_extra_stride();
  return stride <= 1 || number % stride == 0;
}

hlo_executable *backend_compile(const backend *on, const hlo_module *module) {
  hlo_options *options = NULL;
  ASSERT_SUCCEEDS(hlo_options_create(&options, &error));
  hlo_options_set_vector_bits(options, on->vector_bits);
  hlo_options_set_threads(options, on->threads);
  hlo_options_set_fusion(options, !on->unfused);

  hlo_client *client = NULL;
  hlo_executable *executable = NULL;
  ASSERT_SUCCEEDS(hlo_client_create(on->kind, options, &client, &error));
  ASSERT_SUCCEEDS(hlo_compile(client, module, options, &executable, &error));
  hlo_client_destroy(client);
  hlo_options_destroy(options);
  return executable;
}
