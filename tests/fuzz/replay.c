// Stands in for libFuzzer with any compiler: gives a target each file that is named.
#include <stdio.h>

#include "tests/fuzz/target.h"

int main(int argc, char **argv) {
  static uint8_t bytes[1 << 20];
  for (int i = 1; i < argc; i++) {
    puts(argv[i]);
    FILE *file = fopen(argv[i], "rbe");
    if (!file) return 1;
    size_t size = fread(bytes, 1, sizeof bytes, file);
    (void)fclose(file);
    LLVMFuzzerTestOneInput(bytes, size);
  }
  return argc < 2;
}
