// The op library: activations, layers and array helpers, built from the builder's ops, so that they
// fuse and differentiate like any others. See builder.h for the conventions.
//
// A negative axis counts from the end. f16 and bf16 are computed in f32 and rounded once. Only an
// operand that is called optional may be NULL. docs/library.md gives the corner cases.
#ifndef HLOFUSE_LIBRARY_H
#define HLOFUSE_LIBRARY_H

#include "hlofuse/builder.h"

#ifdef __cplusplus
extern "C" {
#endif

// ---- Activations

// For integers and floats. They keep a NaN, and their slope at a kink is 0.
HLO_API hlo_op *hlo_relu(hlo_op *x);
HLO_API hlo_op *hlo_relu1(hlo_op *x);  // clamps to [-1, 1]
HLO_API hlo_op *hlo_relu6(hlo_op *x);
HLO_API hlo_op *hlo_capped_relu(hlo_op *x, double cap);  // min(max(x, 0), cap)

// NNAPI's fused activations, with its numbers.
typedef enum hlo_activation {
  HLO_ACTIVATION_NONE = 0,
  HLO_ACTIVATION_RELU = 1,
  HLO_ACTIVATION_RELU1 = 2,
  HLO_ACTIVATION_RELU6 = 3
} hlo_activation;

// hlo_activate(hlo_add(x, y), activation) is NNAPI's ADD, and one kernel.
HLO_API hlo_op *hlo_activate(hlo_op *x, hlo_activation activation);

// For floats.
HLO_API hlo_op *hlo_leaky_relu(hlo_op *x, double slope);  // any finite slope
HLO_API hlo_op *hlo_elu(hlo_op *x);
HLO_API hlo_op *hlo_selu(hlo_op *x);
HLO_API hlo_op *hlo_gelu(hlo_op *x, bool approximate);  // the approximation is the one with tanh
HLO_API hlo_op *hlo_silu(hlo_op *x);
HLO_API hlo_op *hlo_softplus(hlo_op *x);
HLO_API hlo_op *hlo_hard_swish(hlo_op *x);

// ---- Arithmetic, which broadcasts

// For integers.
HLO_API hlo_op *hlo_saturating_add(hlo_op *lhs, hlo_op *rhs);
HLO_API hlo_op *hlo_saturating_sub(hlo_op *lhs, hlo_op *rhs);
// For integers and floats. The last two are Python's // and %.
HLO_API hlo_op *hlo_squared_difference(hlo_op *lhs, hlo_op *rhs);
HLO_API hlo_op *hlo_floor_div(hlo_op *lhs, hlo_op *rhs);
HLO_API hlo_op *hlo_floor_mod(hlo_op *lhs, hlo_op *rhs);
// For floats; they give a pred.
HLO_API hlo_op *hlo_is_nan(hlo_op *x);
HLO_API hlo_op *hlo_is_inf(hlo_op *x);

// ---- Reductions

// As a count of axes, with a NULL list.
enum { HLO_ALL_AXES = -1 };

// With `keep_dims` the axes stay, with length 1.
HLO_API hlo_op *hlo_reduce_sum(hlo_op *x, int count, const int64_t *axes, bool keep_dims);
HLO_API hlo_op *hlo_reduce_mean(hlo_op *x, int count, const int64_t *axes, bool keep_dims);
HLO_API hlo_op *hlo_reduce_max(hlo_op *x, int count, const int64_t *axes, bool keep_dims);
HLO_API hlo_op *hlo_reduce_min(hlo_op *x, int count, const int64_t *axes, bool keep_dims);
// The place of the first NaN, or else of the first extreme, as HLO_S32 or HLO_S64.
HLO_API hlo_op *hlo_argmax(hlo_op *x, int axis, hlo_type type);
HLO_API hlo_op *hlo_argmin(hlo_op *x, int axis, hlo_type type);
// An `exclusive` sum leaves out its own element, and a `reverse` one starts from the end.
HLO_API hlo_op *hlo_cumsum(hlo_op *x, int axis, bool exclusive, bool reverse);

// ---- Normalisation, of floats

HLO_API hlo_op *hlo_softmax(hlo_op *x, int axis);
HLO_API hlo_op *hlo_log_softmax(hlo_op *x, int axis);
// Minus the log-softmax of each row of `logits` at its integer label; NaN if that is out of range.
HLO_API hlo_op *hlo_cross_entropy(hlo_op *logits, hlo_op *labels);
// Normalises over `axis` and all after it. `scale` and `offset` are optional, and broadcast.
HLO_API hlo_op *hlo_layer_norm(hlo_op *x, hlo_op *scale, hlo_op *offset, int axis, double epsilon);

// ---- Dense layers

// `bias` has x's dimensions from `axis` on, or the first few of them.
HLO_API hlo_op *hlo_bias_add(hlo_op *x, hlo_op *bias, int axis);
// x * scale + bias, each placed as above. The bias is optional.
HLO_API hlo_op *hlo_scale(hlo_op *x, hlo_op *scale, hlo_op *bias, int axis);
// Multiplies the matrices in the last two dimensions; the others broadcast.
HLO_API hlo_op *hlo_matmul(hlo_op *lhs, hlo_op *rhs, bool transpose_lhs, bool transpose_rhs);
// alpha * matmul + beta * addend, for floats. The addend is optional, broadcasts, and is not read
// if beta is 0.
HLO_API hlo_op *hlo_gemm(hlo_op *lhs, hlo_op *rhs, hlo_op *addend, double alpha, double beta,
                         bool transpose_lhs, bool transpose_rhs);
// From x [..., inputs], weights [outputs, inputs] and an optional bias [outputs].
HLO_API hlo_op *hlo_fully_connected(hlo_op *x, hlo_op *weights, hlo_op *bias);

// ---- Images

// How a window slides over images. Zeroed or NULL, it takes every place where it fits.
typedef struct hlo_sliding {
  int64_t strides[2], dilations[2];  // down and across; 0 means 1
  int64_t low[2], high[2];           // padding
  bool same;                         // instead, pads so that the result is ceil(length / stride)
  bool channels_first;               // [batch, channels, height, width]; else channels are last
} hlo_sliding;

// The filter is [height, width, inputs, outputs]. With fewer inputs than x has channels, the
// channels are convolved in groups.
HLO_API hlo_op *hlo_conv2d(hlo_op *x, hlo_op *filter, const hlo_sliding *sliding);
// The filter is [height, width, channels, multiplier].
HLO_API hlo_op *hlo_depthwise_conv2d(hlo_op *x, hlo_op *filter, const hlo_sliding *sliding);
// The transpose of hlo_conv2d on images of that height and width, with the same filter and sliding.
HLO_API hlo_op *hlo_conv2d_transpose(hlo_op *x, hlo_op *filter, int64_t height, int64_t width,
                                     const hlo_sliding *sliding);
// Over windows of that height and width. Padding takes no part, in a mean's divisor either.
HLO_API hlo_op *hlo_max_pool(hlo_op *x, int64_t height, int64_t width, const hlo_sliding *sliding);
HLO_API hlo_op *hlo_average_pool(hlo_op *x, int64_t height, int64_t width,
                                 const hlo_sliding *sliding);

// What lines up when an axis is resized.
typedef enum hlo_resize_grid {
  HLO_GRID_HALF_PIXEL = 0,     // the outer edges of the end elements
  HLO_GRID_ALIGN_CORNERS = 1,  // their centres
  HLO_GRID_ASYMMETRIC = 2      // element i comes from i * old length / new length
} hlo_resize_grid;

// These give x new lengths, along any of its axes. The second takes floats, and does not antialias.
HLO_API hlo_op *hlo_resize_nearest(hlo_op *x, int rank, const int64_t *dims, hlo_resize_grid grid);
HLO_API hlo_op *hlo_resize_linear(hlo_op *x, int rank, const int64_t *dims, hlo_resize_grid grid);

// ---- Along one axis

// Removes axes of length 1; with HLO_ALL_AXES, all such.
HLO_API hlo_op *hlo_squeeze(hlo_op *x, int count, const int64_t *axes);
// Adds an axis of length 1, which is `axis` of the result.
HLO_API hlo_op *hlo_expand_dims(hlo_op *x, int axis);
HLO_API hlo_op *hlo_slice_in_dim(hlo_op *x, int axis, int64_t start, int64_t limit);
// Writes `update` over x from the integer scalar `start`, which is clamped so that it fits.
HLO_API hlo_op *hlo_update_in_dim(hlo_op *x, hlo_op *update, int axis, hlo_op *start);
// Replaces the axis by the dimensions of the integer `indices`, which are clamped.
HLO_API hlo_op *hlo_take(hlo_op *x, hlo_op *indices, int axis);
// Adds a last axis of length `depth`. An index out of range gives all zeros.
HLO_API hlo_op *hlo_one_hot(hlo_op *indices, int64_t depth, hlo_type type);

// ---- Random numbers
//
// A key is an integer scalar. One key always gives the same numbers, and others give unrelated
// ones.

// A new key, a u64, from a key and an integer scalar such as a step or a layer's number.
HLO_API hlo_op *hlo_random_fold_in(hlo_op *key, hlo_op *data);
// Floats in [0, 1).
HLO_API hlo_op *hlo_random_uniform(hlo_op *key, hlo_type type, int rank, const int64_t *dims);
// Finite floats with mean 0 and variance 1.
HLO_API hlo_op *hlo_random_normal(hlo_op *key, hlo_type type, int rank, const int64_t *dims);
// Zeroes each element with probability `rate`, and divides the others by 1 - rate.
HLO_API hlo_op *hlo_dropout(hlo_op *x, hlo_op *key, double rate);

#ifdef __cplusplus
}
#endif
#endif
