// The routines for Fourier transforms of rows, and the plan that the compiler makes for them.
#ifndef HLO_CPU_EMITTER_RUNTIME_FOURIER_H
#define HLO_CPU_EMITTER_RUNTIME_FOURIER_H

#include <stdbool.h>

#include "cpu_emitter/runtime/routines.h"

// It stands in the place of an hlo_rows. A row is real numbers, of which a complex one takes two.
// A real signal is transformed as half as many complex points, so that rows never mix.
typedef struct hlo_fourier_plan {
  hlo_rows rows;  // none is shorter than a vector
  int64_t points;
  int32_t vector_bytes;  // 16, or on x86-64 32 or 64
  bool is_real, is_inverse;
  // Two tables follow: the parts of exp(-pi i k / points) for each k below 2 * points, and then
  // an int32_t for each k up to `points`, which is where the butterflies look for input k.
} hlo_fourier_plan;

// The radix of the last butterflies of a transform, whose length has no prime factor above 5.
static inline int hlo_fourier_radix(int64_t points) {
  return points % 4 == 0 ? 4 : points % 2 == 0 ? 2 : points % 3 == 0 ? 3 : 5;
}

// They need this much of the thread's own workspace, and none for each task.
static inline int64_t hlo_fourier_workspace_bytes(int64_t points, int vector_bytes) {
  return 2 * (points + 1) * vector_bytes;
}

#endif
