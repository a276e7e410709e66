// A custom call, as the readers of program text and the library's own ops build it.
#ifndef HLO_BUILDER_CUSTOM_CALL_H
#define HLO_BUILDER_CUSTOM_CALL_H

#include "builder/builder.h"
#include "hlo/custom.h"

// hlo_custom_call with shapes for the results, which it copies. It always gives a tuple.
hlo_op *hlo_builder_custom_call(hlo_builder *b, const hlo_custom_target *target, int operand_count,
                                hlo_op *const *operands, int result_count,
                                const hlo_shape *const *results);

#endif
