// Ops that combine or order elements. See builder.h for the conventions.
#ifndef HLOFUSE_REDUCTION_H
#define HLOFUSE_REDUCTION_H

#include "hlofuse/builder.h"

#ifdef __cplusplus
extern "C" {
#endif

// Each list has `rank` entries. Except for the sizes it may be NULL, which changes nothing.
typedef struct hlo_window {
  int rank;
  const int64_t *sizes, *strides;
  const int64_t *low, *high;                         // padding, after dilation; may be negative
  const int64_t *base_dilations, *window_dilations;  // 1 leaves no holes
  const int64_t *reversal;                           // 0 or 1; for convolutions only
} hlo_window;

// A module of two scalars of `type`, from a builder function such as hlo_add or hlo_lt: a combiner
// or a comparator for the ops below. Free it with hlo_module_destroy.
HLO_API HLO_MUST_USE hlo_status hlo_combiner_create(hlo_op *(*combine)(hlo_op *lhs, hlo_op *rhs),
                                                    hlo_type type, hlo_module **out,
                                                    hlo_error *error);

// The `count` inputs have the same dimensions, and a scalar initial value each. The combiner takes
// scalars, (accumulators..., elements...), and gives the new accumulators. Its types may be wider
// than the inputs', and are the results'.
HLO_API hlo_op *hlo_reduce(hlo_builder *b, int count, hlo_op *const *inputs, hlo_op *const *initial,
                           const hlo_module *combiner, int dimension_count,
                           const int64_t *dimensions);
HLO_API hlo_op *hlo_reduce_window(hlo_builder *b, int count, hlo_op *const *inputs,
                                  hlo_op *const *initial, const hlo_module *combiner,
                                  const hlo_window *window);
// In each window of x, keeps the earlier of two elements while select(earlier, later) holds. The
// result starts as `initial`, and `scatter` combines that window's element of `source` into it at
// the place kept. The window has no dilations.
HLO_API hlo_op *hlo_select_and_scatter(hlo_op *x, hlo_op *source, hlo_op *initial,
                                       const hlo_module *select, const hlo_module *scatter,
                                       const hlo_window *window);

// Applies a function of `count` scalars to inputs of the same dimensions.
HLO_API hlo_op *hlo_map_elements(hlo_builder *b, int count, hlo_op *const *inputs,
                                 const hlo_module *function);
// Sorts the inputs together. The comparator takes two scalars of the first input, two of the second
// and so on, and says whether the former go first. A negative dimension counts from the end.
HLO_API hlo_op *hlo_sort(hlo_builder *b, int count, hlo_op *const *inputs,
                         const hlo_module *comparator, int dimension, bool is_stable);
// The k largest or smallest along the last dimension, in order, and their s32 indices. Of equal
// elements the earlier goes first.
HLO_API hlo_op *hlo_topk(hlo_op *x, int64_t k, bool largest);

// Batch normalisation of floats, built from other ops. `scale`, `offset`, `mean` and `variance` are
// vectors along x's dimension `feature`.
HLO_API hlo_op *hlo_batch_norm_inference(hlo_op *x, hlo_op *scale, hlo_op *offset, hlo_op *mean,
                                         hlo_op *variance, double epsilon, int feature);
// Gives the result, and the batch's mean and variance.
HLO_API hlo_op *hlo_batch_norm_training(hlo_op *x, hlo_op *scale, hlo_op *offset, double epsilon,
                                        int feature);
// Gives the gradients by x, the scale and the offset, from the one by the result.
HLO_API hlo_op *hlo_batch_norm_grad(hlo_op *x, hlo_op *scale, hlo_op *mean, hlo_op *variance,
                                    hlo_op *gradient, double epsilon, int feature);

#ifdef __cplusplus
}
#endif
#endif
