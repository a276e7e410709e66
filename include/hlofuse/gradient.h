// Reverse-mode differentiation, as builder calls. See builder.h for the conventions.
//
// A gradient is made of ordinary ops in the same builder, so it fuses with the rest and can be
// differentiated again. By a complex z it is d/d(real z) + i d/d(imag z): the way uphill.
#ifndef HLOFUSE_GRADIENT_H
#define HLOFUSE_GRADIENT_H

#include "hlofuse/builder.h"

#ifdef __cplusplus
extern "C" {
#endif

// Writes the gradient of y, a float scalar, by each of the `count` xs; or after any error, NULLs.
// An x is any op that is float or complex, or a tuple with such arrays. Its gradient has its shape,
// with zeros for what y does not depend on and for a tuple's other arrays. An op between an x and y
// that cannot be differentiated is HLO_UNSUPPORTED, with its name.
HLO_API void hlo_gradient(hlo_op *y, int count, hlo_op *const *xs, hlo_op **gradients);
// The same for a y of any shape, from `seed`, the gradient by y: a vector-Jacobian product.
HLO_API void hlo_gradient_from(hlo_op *y, hlo_op *seed, int count, hlo_op *const *xs,
                               hlo_op **gradients);

// Gives x, which gradients then treat as a constant.
HLO_API hlo_op *hlo_stop_gradient(hlo_op *x);

// From `seed`, the gradient by y, writes the gradient by each x. The ops are stand-ins in a builder
// of the rule's own, which also takes its errors. A gradient that it leaves NULL is an error to ask
// for.
typedef void (*hlo_gradient_rule)(void *context, hlo_op *const *xs, hlo_op *y, hlo_op *seed,
                                  hlo_op **gradients);

// Gives y, which gradients then treat as a function of the xs alone, with this rule. The rule is
// called once, before this returns.
HLO_API hlo_op *hlo_custom_gradient(hlo_op *y, int count, hlo_op *const *xs, hlo_gradient_rule rule,
                                    void *context);

#ifdef __cplusplus
}
#endif
#endif
