// Loops, branches and tokens. See builder.h for the conventions.
#ifndef HLOFUSE_CONTROL_H
#define HLOFUSE_CONTROL_H

#include "hlofuse/builder.h"

#ifdef __cplusplus
extern "C" {
#endif

// Replaces the state, an array or a tuple, by body(state) while condition(state), a pred, holds.
HLO_API hlo_op *hlo_while(hlo_op *state, const hlo_module *condition, const hlo_module *body);
// Gives branches[i](operands[i]). With a scalar pred, true picks the first of two. With a scalar
// s32, an index out of range picks the last.
HLO_API hlo_op *hlo_conditional(hlo_op *index, int count, const hlo_module *const *branches,
                                hlo_op *const *operands);
// Gives x. The compiler treats it as x.
HLO_API hlo_op *hlo_opt_barrier(hlo_op *x);

// Side effects happen in the order in which they were built, so tokens only flow through a program.
HLO_API hlo_op *hlo_create_token(hlo_builder *b);
HLO_API hlo_op *hlo_after_all(hlo_builder *b, int count, hlo_op *const *tokens);

#ifdef __cplusplus
}
#endif
#endif
