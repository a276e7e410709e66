#include "tests/support/backends.h"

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

#ifdef HLOFUSE_OPENCL
// LeakSanitizer asks for this. PoCL never frees the LLVM passes that it builds kernels with.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
HLO_API const char *__lsan_default_suppressions(void) { return "leak:libpocl\n"; }
// NOLINTNEXTLINE(bugprone-reserved-identifier)
HLO_API const char *__lsan_default_options(void) { return "print_suppressions=0"; }
#endif
