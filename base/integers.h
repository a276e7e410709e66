// Arithmetic on sizes and counts.
#ifndef HLO_BASE_INTEGERS_H
#define HLO_BASE_INTEGERS_H

#include <stdint.h>

static inline int64_t hlo_least(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t hlo_greatest(int64_t a, int64_t b) { return a > b ? a : b; }

// Both need step > 0.
static inline int64_t hlo_ceil_div(int64_t x, int64_t step) { return x / step + (x % step > 0); }
static inline int64_t hlo_round_up(int64_t x, int64_t step) { return hlo_ceil_div(x, step) * step; }

#endif
