// Calls a program that was compiled ahead of time, from C++.
#include <cstdio>

#include "halve.h"

int main() {
  const float x[] = {1, 3};
  float y[2];
  hlo_threads *threads = hlo_threads_create(2);
  hlo_status status = halve(threads, x, y, nullptr, nullptr);
  hlo_threads_destroy(threads);
  if (status == HLO_OK) std::printf("%g %g\n", y[0], y[1]);
  return status;
}
