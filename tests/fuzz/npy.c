// Fuzzes the .npy reader, through a file in memory. What it reads must survive being saved.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/fuzz/target.h"

static void save_and_compare(const char *path, const hlo_array *array) {
  const hlo_shape *shape = hlo_array_shape(array);
  hlo_array *again = NULL;
  if (hlo_npy_save(path, shape, hlo_array_data(array), NULL) != HLO_OK ||
      hlo_npy_load(path, &again, NULL) != HLO_OK ||
      hlo_shape_bytes(hlo_array_shape(again)) != hlo_shape_bytes(shape) ||
      memcmp(hlo_array_data(again), hlo_array_data(array), (size_t)hlo_shape_bytes(shape)) != 0)
    abort();
  hlo_array_destroy(again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  int file = memfd_create("npy", 0);
  if (file < 0 || write(file, data, size) != (ssize_t)size) abort();
  char path[32];
  (void)snprintf(path, sizeof path, "/proc/self/fd/%d", file);
  hlo_error error;
  hlo_array *array = NULL;
  if (fuzz_succeeded(hlo_npy_load(path, &array, &error), &error)) save_and_compare(path, array);
  hlo_array_destroy(array);
  close(file);
  return 0;
}
