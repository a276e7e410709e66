// Cumulative sums of rows, in one pass. Four elements are scanned at a time inside a vector. Each
// block starts from zero and is added to the total before it, which is kept in a wider type, so
// that rounding error does not grow along a row.
#include <string.h>

#include "cpu_emitter/runtime/routines.h"

enum { LANES = 4, BLOCK = 64 };

// NOLINTBEGIN(bugprone-macro-parentheses)
#define RUNNING_SUM(name, element, wide)                                                     \
  void name(void *const *buffers, int64_t first, int64_t end, void *workspace) {             \
    (void)workspace;                                                                         \
    typedef element vector __attribute__((vector_size(LANES * sizeof(element))));            \
    const hlo_rows rows = *(const hlo_rows *)buffers[HLO_ROUTINE_ROWS];                      \
    const vector zero = {0};                                                                 \
    for (int64_t row = first * rows.per_task; row < hlo_rows_end(&rows, end); row++) {       \
      const element *in = (const element *)buffers[HLO_ROUTINE_OPERAND] + row * rows.length; \
      element *out = (element *)buffers[HLO_ROUTINE_RESULTS] + row * rows.length;            \
      wide total = 0;                                                                        \
      int64_t at = 0;                                                                        \
      while (rows.length - at >= LANES) {                                                    \
        int64_t stop = rows.length - at > BLOCK ? at + BLOCK : rows.length;                  \
        element before = (element)total;                                                     \
        vector in_block = zero;                                                              \
        for (; at + LANES <= stop; at += LANES) {                                            \
          vector x;                                                                          \
          memcpy(&x, in + at, sizeof x);                                                     \
          x += __builtin_shufflevector(zero, x, 3, 4, 5, 6);                                 \
          x += __builtin_shufflevector(zero, x, 2, 3, 4, 5);                                 \
          vector sums = x + in_block + before;                                               \
          in_block += __builtin_shufflevector(x, x, 3, 3, 3, 3);                             \
          memcpy(out + at, &sums, sizeof sums);                                              \
        }                                                                                    \
        total += in_block[0];                                                                \
      }                                                                                      \
      for (; at < rows.length; at++) out[at] = (element)(total += in[at]);                   \
    }                                                                                        \
  }
// NOLINTEND(bugprone-macro-parentheses)

RUNNING_SUM(hlo_running_sum_u32, uint32_t, uint32_t)
RUNNING_SUM(hlo_running_sum_u64, uint64_t, uint64_t)
RUNNING_SUM(hlo_running_sum_f32, float, double)
RUNNING_SUM(hlo_running_sum_f64, double, long double)
