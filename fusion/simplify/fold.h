// Computing at compile time what a kernel would compute.
#ifndef HLO_FUSION_SIMPLIFY_FOLD_H
#define HLO_FUSION_SIMPLIFY_FOLD_H

#include "fusion/kernel/elementwise.h"

// Runs `function`, the hlo_elementwise_function of `op`, on dense arrays of `count` elements.
void hlo_fold_as_kernel(const hlo_function *function, const hlo_op *op, int64_t count,
                        const void *const *operands, void *result);

#endif
