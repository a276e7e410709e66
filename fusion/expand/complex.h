// Complex numbers as pairs of real ops. Like the builder's own functions, all of these take NULL
// ops after an error, and then give NULL.
#ifndef HLO_FUSION_EXPAND_COMPLEX_H
#define HLO_FUSION_EXPAND_COMPLEX_H

#include "hlo/graph.h"

// Two arrays of one shape, both f32 or both f64.
typedef struct hlo_pair {
  hlo_op *re, *im;
} hlo_pair;

static inline hlo_pair hlo_pair_select(hlo_op *condition, hlo_pair yes, hlo_pair no) {
  return (hlo_pair){hlo_select(condition, yes.re, no.re), hlo_select(condition, yes.im, no.im)};
}

// The order is lexicographic.
hlo_op *hlo_pair_compare(hlo_pair a, hlo_pair b, hlo_direction direction);
hlo_op *hlo_pair_abs(hlo_pair z);

// The arithmetic or the function that an element-wise op stands for, or NULL if there is none.
typedef hlo_pair hlo_pair_unary(hlo_pair z);
typedef hlo_pair hlo_pair_binary(hlo_pair a, hlo_pair b);
extern hlo_pair_unary *const hlo_pair_unaries[HLO_OPCODE_COUNT];
extern hlo_pair_binary *const hlo_pair_binaries[HLO_OPCODE_COUNT];

#endif
