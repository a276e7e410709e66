// Runs the kernel IR one element at a time, with the bits that compiled kernels give.
#ifndef HLO_FUSION_KERNEL_INTERPRET_H
#define HLO_FUSION_KERNEL_INTERPRET_H

#include "fusion/kernel/ir.h"

// Operands and results are bits, held as a CONSTANT holds them.

// One arithmetic primitive: any from ADD to TO_F16 but AFFINE and EXTRACT. It never traps, even on
// operands that the primitive rules out.
uint64_t hlo_interpret_primitive(const hlo_value *value, const uint64_t *operands);

// A finished pure function, `count` times: results[i] = f(arguments[0][i], arguments[1][i], ...).
void hlo_interpret(const hlo_function *f, int64_t count, const uint64_t *const *arguments,
                   uint64_t *results);

#endif
