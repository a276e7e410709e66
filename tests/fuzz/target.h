// What the fuzz targets share. Each is one function, which libFuzzer or replay.c calls.
#ifndef HLO_TESTS_FUZZ_TARGET_H
#define HLO_TESTS_FUZZ_TARGET_H

#include "hlofuse/hlofuse.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// Returns whether a call succeeded. Aborts on a failure that is the library's own or has no cause.
bool fuzz_succeeded(hlo_status status, const hlo_error *error);

// Prints the module, reads that back, lowers it to kernels, and destroys it.
void fuzz_use_module(hlo_module *module);

#endif
