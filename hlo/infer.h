// The shape rules, which the builder and the verifier share.
#ifndef HLO_HLO_INFER_H
#define HLO_HLO_INFER_H

#include "hlo/graph.h"

// Checks an op's operands and attributes, and gives the shape of its result: one that already
// exists, or a new one in `arena`. op->shape is read only for what the operands leave open. The
// opcode must be valid and no operand NULL; the caller adds the op's name to the message.
hlo_status hlo_infer_shape(hlo_arena *arena, const hlo_op *op, const hlo_shape **out,
                           hlo_error *error);

#endif
