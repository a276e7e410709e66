// Math functions in the kernel IR, for f32 and f64.
#ifndef HLO_FUSION_KERNEL_MATH_H
#define HLO_FUSION_KERNEL_MATH_H

#include "fusion/kernel/ir.h"
#include "hlo/graph.h"

// A call of the function for an op with the trait HLO_APPROXIMATE.
hlo_value *hlo_math_call(hlo_opcode opcode, hlo_value *const *operands);

#endif
