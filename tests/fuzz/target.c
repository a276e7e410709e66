#include "tests/fuzz/target.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Noreturn void report(const hlo_error *error) {
  (void)fprintf(stderr, "status %d: %s\n", (int)error->status, error->message);
  abort();
}

bool fuzz_succeeded(hlo_status status, const hlo_error *error) {
  if (status == HLO_INTERNAL || (status != HLO_OK && !*error->message)) report(error);
  return status == HLO_OK;
}

static void read_back(const char *text) {
  hlo_error error;
  hlo_module *again = NULL;
  (void)fuzz_succeeded(hlo_module_parse(text, strlen(text), NULL, &again, &error), &error);
  hlo_module_destroy(again);
}

// It stops before LLVM, which is slow and not instrumented.
static void lower(const hlo_module *module) {
  static hlo_client *client;
  hlo_error error;
  if (!client && hlo_client_create(HLO_BACKEND_CPU, NULL, &client, &error) != HLO_OK)
    report(&error);
  char *kernels = NULL;
  (void)fuzz_succeeded(hlo_dump(client, module, NULL, HLO_DUMP_KERNEL, &kernels, &error), &error);
  hlo_string_destroy(kernels);
}

void fuzz_use_module(hlo_module *module) {
  hlo_error error;
  char *text = NULL;
  if (fuzz_succeeded(hlo_module_to_text(module, &text, &error), &error)) read_back(text);
  hlo_string_destroy(text);
  lower(module);
  hlo_module_destroy(module);
}
