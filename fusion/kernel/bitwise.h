// Element-wise ops that are defined on the bits of their operands, in the kernel IR.
#ifndef HLO_FUSION_KERNEL_BITWISE_H
#define HLO_FUSION_KERNEL_BITWISE_H

#include "fusion/kernel/ir.h"

// Of an integer.
hlo_value *hlo_lower_popcnt(hlo_value *x);
hlo_value *hlo_lower_clz(hlo_value *x);
// Drops the low `count` bits of an unsigned integer, rounding to nearest with ties to even.
hlo_value *hlo_lower_round_off(hlo_value *bits, int count);

// Of floats of element type `type`, in their carrier type.
hlo_value *hlo_lower_next_after(hlo_type type, hlo_value *x, hlo_value *toward);
hlo_value *hlo_lower_reduce_precision(hlo_type type, hlo_value *x, int64_t exponent_bits,
                                      int64_t mantissa_bits);

#endif
