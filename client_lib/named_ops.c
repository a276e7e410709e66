// The op library by name: each function here turns attributes into the arguments of one call. The
// registry has checked their names and kinds. After a bad value the builder has an error, so the
// call that follows does nothing.
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "client_lib/library/support.h"
#include "client_lib/standard_ops.h"

typedef const hlo_named_call *call;

#define REFUSE(c, ...) hlo_builder_reject((c)->b, HLO_INVALID_ARGUMENT, __VA_ARGS__)

// ---- Reading operands and attributes

// NULL for an optional one that was left out.
static hlo_op *in(call c, int index) { return index < c->count ? c->operands[index] : NULL; }

static double real(call c, const char *name, double fallback) {
  return hlo_attributes_get_float(c->attributes, name, fallback);
}

static int64_t ranged(call c, const char *name, int64_t fallback, int64_t least, int64_t most) {
  int64_t value = hlo_attributes_get_int(c->attributes, name, fallback);
  if (value >= least && value <= most) return value;
  REFUSE(c, "'%s' cannot be %" PRId64, name, value);
  return fallback;
}

static bool flag(call c, const char *name) { return ranged(c, name, 0, 0, 1); }
static int axis(call c, int fallback) { return (int)ranged(c, "axis", fallback, INT_MIN, INT_MAX); }

static hlo_ints list(call c, const char *name) {
  hlo_ints values = {0};
  values.at = hlo_attributes_get_ints(c->attributes, name, &values.count);
  return values;
}

// The place of a string among `choices`, which end with NULL; 0 if it is absent.
static int choice(call c, const char *name, const char *const *choices) {
  const char *value = hlo_attributes_get_string(c->attributes, name, choices[0]);
  for (int i = 0; choices[i]; i++)
    if (!strcmp(value, choices[i])) return i;
  REFUSE(c, "'%s' cannot be \"%s\"", name, value);
  return 0;
}
#define CHOICE(c, name, ...) choice(c, name, (const char *const[]){__VA_ARGS__, NULL})

static hlo_type type(call c, const char *name, const char *fallback) {
  const char *text = hlo_attributes_get_string(c->attributes, name, fallback);
  hlo_type found = hlo_type_from_name(text);
  if (!found) REFUSE(c, "'%s' cannot be \"%s\"; types are named as in f32", name, text);
  return found;
}

static bool channels_first(call c) { return CHOICE(c, "data_format", "NHWC", "NCHW"); }

// From a list with `each` numbers for every axis of an image, copies number `which` of the height's
// and of the width's. The others must be `neutral`.
static void read_spatial(call c, const char *name, int each, int which, int neutral, int64_t *out) {
  hlo_ints values = list(c, name);
  if (!values.at) return;
  int height = channels_first(c) ? 2 : 1;
  bool valid = values.count == 4 * each;
  for (int d = 0; valid && d < 4; d++) {
    int64_t value = values.at[d * each + which];
    bool is_spatial = d == height || d == height + 1;
    if (is_spatial) out[d - height] = value;
    valid = is_spatial ? value >= neutral : value == neutral;
  }
  if (!valid)
    REFUSE(c, "'%s' needs %d numbers: %d for the batch and the channels, and no less for the rest",
           name, 4 * each, neutral);
}

static hlo_sliding sliding(call c) {
  enum { VALID, SAME, EXPLICIT };
  int padding = CHOICE(c, "padding", "VALID", "SAME", "EXPLICIT");
  hlo_sliding s = {.same = padding == SAME, .channels_first = channels_first(c)};
  read_spatial(c, "strides", 1, 0, 1, s.strides);
  read_spatial(c, "dilations", 1, 0, 1, s.dilations);
  if ((padding == EXPLICIT) != (list(c, "explicit_paddings").count > 0))
    REFUSE(c, "EXPLICIT padding and 'explicit_paddings' go together");
  if (padding == EXPLICIT) {
    read_spatial(c, "explicit_paddings", 2, 0, 0, s.low);
    read_spatial(c, "explicit_paddings", 2, 1, 0, s.high);
  }
  return s;
}

// ---- Element-wise ops

static hlo_op *activated(call c, hlo_op *x) {
  return hlo_activate(x, CHOICE(c, "activation", "NONE", "RELU", "RELU1", "RELU6"));
}

static hlo_op *add(call c) { return activated(c, hlo_add(in(c, 0), in(c, 1))); }
static hlo_op *sub(call c) { return activated(c, hlo_sub(in(c, 0), in(c, 1))); }
static hlo_op *mul(call c) { return activated(c, hlo_mul(in(c, 0), in(c, 1))); }
static hlo_op *divide(call c) { return activated(c, hlo_div(in(c, 0), in(c, 1))); }
static hlo_op *select_v2(call c) { return hlo_select(in(c, 0), in(c, 1), in(c, 2)); }
static hlo_op *capped_relu(call c) { return hlo_capped_relu(in(c, 0), real(c, "cap", 0)); }
static hlo_op *leaky_relu(call c) { return hlo_leaky_relu(in(c, 0), real(c, "alpha", 0.2)); }
static hlo_op *gelu(call c) { return hlo_gelu(in(c, 0), flag(c, "approximate")); }

static hlo_op *add_n(call c) {
  hlo_op *sum = widened(in(c, 0));
  for (int i = 1; sum && i < c->count; i++) {
    const hlo_shape *first = hlo_op_shape(in(c, 0)), *next = hlo_op_shape(in(c, i));
    if (!hlo_shape_equal(first, next))
      return REFUSE(c, "%s and %s differ", HLO_SHAPE_TEXT(first), HLO_SHAPE_TEXT(next));
    sum = hlo_add(sum, widened(in(c, i)));
  }
  return narrowed(sum, in(c, 0));
}

// ---- Reductions and normalisation

static hlo_op *reduced(call c, hlo_op *(*reduce)(hlo_op *, int, const int64_t *, bool)) {
  hlo_ints axes = list(c, "axis");
  return reduce(in(c, 0), axes.count, axes.at, flag(c, "keep_dims"));
}

static hlo_op *sum(call c) { return reduced(c, hlo_reduce_sum); }
static hlo_op *mean(call c) { return reduced(c, hlo_reduce_mean); }
static hlo_op *max(call c) { return reduced(c, hlo_reduce_max); }
static hlo_op *min(call c) { return reduced(c, hlo_reduce_min); }
static hlo_type place_type(call c) { return type(c, "output_type", "s64"); }
static hlo_op *argmax(call c) { return hlo_argmax(in(c, 0), axis(c, 0), place_type(c)); }
static hlo_op *argmin(call c) { return hlo_argmin(in(c, 0), axis(c, 0), place_type(c)); }
static hlo_op *softmax(call c) { return hlo_softmax(in(c, 0), axis(c, -1)); }
static hlo_op *log_softmax(call c) { return hlo_log_softmax(in(c, 0), axis(c, -1)); }

static hlo_op *cumsum(call c) {
  return hlo_cumsum(in(c, 0), axis(c, 0), flag(c, "exclusive"), flag(c, "reverse"));
}

static hlo_op *layer_norm(call c) {
  return hlo_layer_norm(in(c, 0), in(c, 1), in(c, 2), axis(c, -1), real(c, "epsilon", 1e-5));
}

static int channel_axis(call c) { return channels_first(c) ? 1 : hlo_op_rank(in(c, 0)) - 1; }

static hlo_op *batch_norm(call c) {
  return hlo_batch_norm_inference(in(c, 0), in(c, 1), in(c, 2), in(c, 3), in(c, 4),
                                  real(c, "epsilon", 1e-5), channel_axis(c));
}

static hlo_op *batch_norm_training(call c) {
  return hlo_batch_norm_training(in(c, 0), in(c, 1), in(c, 2), real(c, "epsilon", 1e-5),
                                 channel_axis(c));
}

// ---- Dense layers

static hlo_op *bias_add(call c) { return hlo_bias_add(in(c, 0), in(c, 1), channel_axis(c)); }
static hlo_op *scale(call c) { return hlo_scale(in(c, 0), in(c, 1), in(c, 2), axis(c, 1)); }

static hlo_op *matmul(call c) {
  return hlo_matmul(in(c, 0), in(c, 1), flag(c, "transpose_a"), flag(c, "transpose_b"));
}

static hlo_op *gemm(call c) {
  return hlo_gemm(in(c, 0), in(c, 1), in(c, 2), real(c, "alpha", 1), real(c, "beta", 1),
                  flag(c, "transpose_a"), flag(c, "transpose_b"));
}

static hlo_op *fully_connected(call c) {
  return activated(c, hlo_fully_connected(in(c, 0), in(c, 1), in(c, 2)));
}

// ---- Images

static hlo_op *conv2d(call c) {
  hlo_sliding s = sliding(c);
  return hlo_conv2d(in(c, 0), in(c, 1), &s);
}

static hlo_op *depthwise_conv2d(call c) {
  hlo_sliding s = sliding(c);
  return hlo_depthwise_conv2d(in(c, 0), in(c, 1), &s);
}

// The filter comes first.
static hlo_op *conv2d_backprop_input(call c) {
  hlo_sliding s = sliding(c);
  hlo_ints dims = list(c, "input_sizes");
  if (dims.count != 4) return REFUSE(c, "'input_sizes' needs 4 numbers");
  const int64_t *spatial = dims.at + (s.channels_first ? 2 : 1);
  hlo_op *y = hlo_conv2d_transpose(in(c, 1), in(c, 0), spatial[0], spatial[1], &s);
  if (y && !hlo_shape_same_dims(hlo_op_shape(y), &(hlo_shape){.rank = 4, .dims = dims.at}))
    return REFUSE(c, "'input_sizes' differs from the result, %s", HLO_SHAPE_TEXT(hlo_op_shape(y)));
  return y;
}

static hlo_op *pooled(call c, hlo_op *(*pool)(hlo_op *, int64_t, int64_t, const hlo_sliding *)) {
  hlo_sliding s = sliding(c);
  int64_t sizes[2] = {0};
  read_spatial(c, "ksize", 1, 0, 1, sizes);
  return pool(in(c, 0), sizes[0], sizes[1], &s);
}

static hlo_op *max_pool(call c) { return pooled(c, hlo_max_pool); }
static hlo_op *average_pool(call c) { return pooled(c, hlo_average_pool); }

static hlo_op *resized(call c, hlo_op *(*resize)(hlo_op *, int, const int64_t *, hlo_resize_grid)) {
  hlo_ints size = list(c, "size");
  bool corners = flag(c, "align_corners"), centres = flag(c, "half_pixel_centers");
  if (corners && centres) return REFUSE(c, "takes only one of its two ways to align");
  if (hlo_op_rank(in(c, 0)) != 4 || size.count != 2)
    return REFUSE(c, "needs images of rank 4 and a 'size' of 2 numbers");
  const int64_t *dims = hlo_op_dims(in(c, 0));
  hlo_resize_grid otherwise = centres ? HLO_GRID_HALF_PIXEL : HLO_GRID_ASYMMETRIC;
  return resize(in(c, 0), 4, (int64_t[]){dims[0], size.at[0], size.at[1], dims[3]},
                corners ? HLO_GRID_ALIGN_CORNERS : otherwise);
}

static hlo_op *resize_nearest(call c) { return resized(c, hlo_resize_nearest); }
static hlo_op *resize_bilinear(call c) { return resized(c, hlo_resize_linear); }

// ---- Axes and random numbers

static hlo_op *squeeze(call c) {
  hlo_ints axes = list(c, "squeeze_dims");
  return hlo_squeeze(in(c, 0), axes.count ? axes.count : HLO_ALL_AXES, axes.at);
}

static hlo_op *expand_dims(call c) { return hlo_expand_dims(in(c, 0), axis(c, 0)); }
static hlo_op *gather(call c) { return hlo_take(in(c, 0), in(c, 1), axis(c, 0)); }
static hlo_op *dropout(call c) { return hlo_dropout(in(c, 0), in(c, 1), real(c, "rate", 0)); }

static hlo_op *one_hot(call c) {
  return hlo_one_hot(in(c, 0), ranged(c, "depth", 0, 0, INT64_MAX), type(c, "dtype", "f32"));
}

static hlo_op *drawn(call c, hlo_op *(*draw)(hlo_op *, hlo_type, int, const int64_t *)) {
  hlo_ints dims = list(c, "shape");
  return draw(in(c, 0), type(c, "dtype", "f32"), dims.count, dims.at);
}

static hlo_op *random_uniform(call c) { return drawn(c, hlo_random_uniform); }
static hlo_op *random_normal(call c) { return drawn(c, hlo_random_normal); }

#define ACTIVATION "activation:string?"
#define REDUCTION "axis:ints keep_dims:int?"
#define FORMAT "data_format:string?"
#define TRANSPOSES "transpose_a:int? transpose_b:int?"
#define SLIDING "strides:ints padding:string explicit_paddings:ints? dilations:ints? " FORMAT
#define RESIZE "size:ints align_corners:int? half_pixel_centers:int?"

const hlo_named_op hlo_named_ops[] = {
    {"Add", 2, 2, add, ACTIVATION},
    {"AddN", 1, INT_MAX, add_n, ""},
    {"ArgMax", 1, 1, argmax, "axis:int output_type:string?"},
    {"ArgMin", 1, 1, argmin, "axis:int output_type:string?"},
    {"AvgPool", 1, 1, average_pool, "ksize:ints " SLIDING},
    {"BatchNorm", 5, 5, batch_norm, "epsilon:float? " FORMAT},
    {"BatchNormTraining", 3, 3, batch_norm_training, "epsilon:float? " FORMAT},
    {"BiasAdd", 2, 2, bias_add, FORMAT},
    {"CappedRelu", 1, 1, capped_relu, "cap:float"},
    {"Conv2D", 2, 2, conv2d, SLIDING},
    {"Conv2DBackpropInput", 2, 2, conv2d_backprop_input, "input_sizes:ints " SLIDING},
    {"Cumsum", 1, 1, cumsum, "axis:int exclusive:int? reverse:int?"},
    {"DepthwiseConv2dNative", 2, 2, depthwise_conv2d, SLIDING},
    {"Div", 2, 2, divide, ACTIVATION},
    {"Dropout", 2, 2, dropout, "rate:float"},
    {"ExpandDims", 1, 1, expand_dims, "axis:int"},
    {"FullyConnected", 2, 3, fully_connected, ACTIVATION},
    {"GatherV2", 2, 2, gather, "axis:int"},
    {"Gelu", 1, 1, gelu, "approximate:int?"},
    {"Gemm", 2, 3, gemm, "alpha:float? beta:float? " TRANSPOSES},
    {"LayerNorm", 1, 3, layer_norm, "axis:int? epsilon:float?"},
    {"LeakyRelu", 1, 1, leaky_relu, "alpha:float?"},
    {"LogSoftmax", 1, 1, log_softmax, "axis:int?"},
    {"MatMul", 2, 2, matmul, TRANSPOSES},
    {"Max", 1, 1, max, REDUCTION},
    {"MaxPool", 1, 1, max_pool, "ksize:ints " SLIDING},
    {"Mean", 1, 1, mean, REDUCTION},
    {"Min", 1, 1, min, REDUCTION},
    {"Mul", 2, 2, mul, ACTIVATION},
    {"OneHot", 1, 1, one_hot, "depth:int dtype:string?"},
    {"RandomStandardNormal", 1, 1, random_normal, "shape:ints dtype:string?"},
    {"RandomUniform", 1, 1, random_uniform, "shape:ints dtype:string?"},
    {"ResizeBilinear", 1, 1, resize_bilinear, RESIZE},
    {"ResizeNearestNeighbor", 1, 1, resize_nearest, RESIZE},
    {"Scale", 2, 3, scale, "axis:int?"},
    {"SelectV2", 3, 3, select_v2, ""},
    {"Softmax", 1, 1, softmax, "axis:int?"},
    {"Squeeze", 1, 1, squeeze, "squeeze_dims:ints?"},
    {"Sub", 2, 2, sub, ACTIVATION},
    {"Sum", 1, 1, sum, REDUCTION},
    {0},
};
