// The attributes and callees of each op, under the names that XLA's HLO text gives them.
#include "hlo/attributes.h"

// clang-format off
#define WORDS(...) {__VA_ARGS__, NULL}
static const char *const flags[] = WORDS("false", "true");
static const char *const directions[] = WORDS("EQ", "NE", "LT", "LE", "GT", "GE");
static const char *const orders[] = WORDS("FLOAT", "TOTALORDER");
static const char *const precisions[] = WORDS("default", "high", "highest");
static const char *const generators[] = WORDS("rng_default", "rng_three_fry", "rng_philox");
static const char *const transforms[] = WORDS("FFT", "IFFT", "RFFT", "IRFFT");
static const char *const transpositions[] = WORDS("NO_TRANSPOSE", "TRANSPOSE", "ADJOINT");
static const char *const algorithms[] = WORDS(
    "unset", "dot_any_f8_any_f8_f32", "dot_any_f8_any_f8_f32_fast_accum",
    "dot_f16_f16_f16", "dot_f16_f16_f32", "dot_bf16_bf16_bf16",
    "dot_bf16_bf16_f32", "dot_bf16_bf16_f32_x3", "dot_bf16_bf16_f32_x6",
    "dot_tf32_tf32_f32", "dot_tf32_tf32_f32_x3", "dot_f32_f32_f32",
    "dot_f64_f64_f64", "dot_bf16_bf16_f32_x9");

#define NUMBER(key)           {.name = (key), .form = HLO_AS_NUMBER}
#define LIST(key)             {.name = (key), .form = HLO_AS_LIST}
#define WORD(key, list)       {.name = (key), .form = HLO_AS_WORD, .words = (list)}
#define MAYBE(key, as, list)  {.name = (key), .form = (as), .words = (list), .optional = true}
#define MAYBE_LIST(key)       MAYBE(key, HLO_AS_LIST, NULL)
#define FLAG(key)             MAYBE(key, HLO_AS_WORD, flags)
#define PRECISION             MAYBE("operand_precision", HLO_AS_WORDS, precisions)
#define GROUP(key, as)        {.name = (key), .form = (as)}
#define PART(key)             {.name = (key), .form = HLO_AS_PART}
#define WINDOW                GROUP("window", HLO_AS_WINDOW), PART("stride"), PART("low padding"), \
                              PART("high padding"), PART("lhs_dilate"), PART("rhs_dilate"), \
                              PART("rhs_reversal")
#define ATTRIBUTES(...) \
  .attribute_count = HLO_COUNT(((const hlo_attribute_info[]){__VA_ARGS__})), \
  .attributes = (const hlo_attribute_info[]){__VA_ARGS__}
#define REPLICAS              GROUP("replica_groups", HLO_AS_GROUPS)
#define APPLIES .callee_count = 1, .callees = {"to_apply"}

const hlo_window_field hlo_window_fields[HLO_WINDOW_FIELD_COUNT] = {
  {"size",         HLO_WINDOW_SIZES,          1, -1},
  {"stride",       HLO_WINDOW_STRIDES,        1, 1},
  {"pad",          HLO_WINDOW_LOW,            2, 0},
  {"lhs_dilate",   HLO_WINDOW_BASE_DILATIONS, 1, 1},
  {"rhs_dilate",   HLO_WINDOW_DILATIONS,      1, 1},
  {"rhs_reversal", HLO_WINDOW_REVERSAL,       1, 0},
};

const hlo_signature hlo_signatures[HLO_OPCODE_COUNT] = {
  [HLO_OP_PARAMETER]          = {ATTRIBUTES(NUMBER("number"))},
  [HLO_OP_IOTA]               = {ATTRIBUTES(NUMBER("iota_dimension"))},
  [HLO_OP_BROADCAST]          = {ATTRIBUTES(LIST("dimensions"))},
  [HLO_OP_GET_TUPLE_ELEMENT]  = {ATTRIBUTES(NUMBER("index"))},
  [HLO_OP_CALL]               = {APPLIES},
  [HLO_OP_CHAIN]              = {.callee_count = 1, .callees = {"calls"}},
  [HLO_OP_FUSION]             = {.callee_count = 1, .callees = {"calls"}},
  [HLO_OP_COMPARE]            = {ATTRIBUTES(WORD("direction", directions),
                                            MAYBE("type", HLO_AS_WORD, orders))},
  [HLO_OP_REDUCE_PRECISION]   = {ATTRIBUTES(NUMBER("exponent_bits"), NUMBER("mantissa_bits"))},
  [HLO_OP_TRANSPOSE]          = {ATTRIBUTES(LIST("dimensions"))},
  [HLO_OP_SLICE]              = {ATTRIBUTES(GROUP("slice", HLO_AS_SLICE), PART("limits"),
                                            PART("strides"))},
  [HLO_OP_REVERSE]            = {ATTRIBUTES(LIST("dimensions"))},
  [HLO_OP_PAD]                = {ATTRIBUTES(GROUP("padding", HLO_AS_PADDING), PART("high padding"),
                                            PART("interior padding"))},
  [HLO_OP_CONCATENATE]        = {ATTRIBUTES(LIST("dimensions"))},
  [HLO_OP_DYNAMIC_SLICE]      = {ATTRIBUTES(LIST("dynamic_slice_sizes"))},
  [HLO_OP_GATHER]             = {ATTRIBUTES(LIST("offset_dims"), LIST("collapsed_slice_dims"),
                                            LIST("start_index_map"),
                                            MAYBE_LIST("operand_batching_dims"),
                                            MAYBE_LIST("start_indices_batching_dims"),
                                            NUMBER("index_vector_dim"), FLAG("indices_are_sorted"),
                                            LIST("slice_sizes"))},
  [HLO_OP_SCATTER]            = {ATTRIBUTES(LIST("update_window_dims"),
                                            LIST("inserted_window_dims"),
                                            LIST("scatter_dims_to_operand_dims"),
                                            MAYBE_LIST("input_batching_dims"),
                                            MAYBE_LIST("scatter_indices_batching_dims"),
                                            NUMBER("index_vector_dim"), FLAG("indices_are_sorted"),
                                            FLAG("unique_indices")), APPLIES},
  [HLO_OP_REDUCE]             = {ATTRIBUTES(LIST("dimensions")), APPLIES},
  [HLO_OP_REDUCE_WINDOW]      = {ATTRIBUTES(WINDOW), APPLIES},
  [HLO_OP_DOT]                = {ATTRIBUTES(MAYBE_LIST("lhs_batch_dims"),
                                            LIST("lhs_contracting_dims"),
                                            MAYBE_LIST("rhs_batch_dims"),
                                            LIST("rhs_contracting_dims"), PRECISION,
                                            MAYBE("algorithm", HLO_AS_WORD, algorithms))},
  [HLO_OP_CONVOLUTION]        = {ATTRIBUTES(WINDOW, GROUP("dim_labels", HLO_AS_LABELS),
                                            PART("kernel dimensions"), PART("output dimensions"),
                                            MAYBE("feature_group_count", HLO_AS_NUMBER, NULL),
                                            MAYBE("batch_group_count", HLO_AS_NUMBER, NULL),
                                            PRECISION)},
  [HLO_OP_WHILE]              = {.callee_count = 2, .callees = {"condition", "body"}},
  [HLO_OP_CONDITIONAL]        = {.callee_count = -1,
                                 .callees = {"true_computation", "false_computation"}},
  [HLO_OP_ALL_REDUCE]         = {ATTRIBUTES(REPLICAS), APPLIES},
  [HLO_OP_ALL_GATHER]         = {ATTRIBUTES(REPLICAS, LIST("dimensions"))},
  [HLO_OP_REDUCE_SCATTER]     = {ATTRIBUTES(REPLICAS, LIST("dimensions")), APPLIES},
  [HLO_OP_ALL_TO_ALL]         = {ATTRIBUTES(REPLICAS, LIST("dimensions"))},
  [HLO_OP_COLLECTIVE_PERMUTE] = {ATTRIBUTES(GROUP("source_target_pairs", HLO_AS_GROUPS))},
  [HLO_OP_COLLECTIVE_BROADCAST] = {ATTRIBUTES(REPLICAS)},
  [HLO_OP_SELECT_AND_SCATTER] = {ATTRIBUTES(WINDOW), .callee_count = 2,
                                 .callees = {"select", "scatter"}},
  [HLO_OP_MAP]                = {ATTRIBUTES(LIST("dimensions")), APPLIES},
  [HLO_OP_SORT]               = {ATTRIBUTES(LIST("dimensions"), FLAG("is_stable")), APPLIES},
  [HLO_OP_TOPK]               = {ATTRIBUTES(NUMBER("k"), WORD("largest", flags))},
  [HLO_OP_RNG_BIT_GENERATOR]  = {ATTRIBUTES(WORD("algorithm", generators))},
  [HLO_OP_FFT]                = {ATTRIBUTES(WORD("fft_type", transforms), LIST("fft_length"))},
  [HLO_OP_PACKED_FFT]         = {ATTRIBUTES(WORD("fft_type", transforms), LIST("fft_length"))},
  [HLO_OP_CHOLESKY]           = {ATTRIBUTES(FLAG("lower"))},
  [HLO_OP_TRIANGULAR_SOLVE]   = {ATTRIBUTES(FLAG("left_side"), FLAG("lower"), FLAG("unit_diagonal"),
                                            WORD("transpose_a", transpositions))},
};
// clang-format on
