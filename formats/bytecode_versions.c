// The versions of VHLO's ops. Bytecode stores an op's attributes without their names, in the
// alphabetical order of those, and flat where StableHLO has a structure.
#include <ctype.h>

#include "formats/bytecode.h"

#define ACCURACY "result_accuracy "
#define ALL_GATHER "all_gather_dim channel_id replica_groups use_global_device_ids "
#define ALL_REDUCE "channel_id replica_groups use_global_device_ids "
#define ALL_TO_ALL "channel_id concat_dimension replica_groups split_count split_dimension "
#define BATCH_NORM "epsilon feature_index "
#define COMPOSITE "composite_attributes decomposition name version "

// An op's first version needs no row if it has no attribute.
// clang-format off
static const hlo_vhlo_version versions[] = {
    {"all_gather_v1",            ALL_GATHER, {0}},
    {"all_gather_v2",            ALL_GATHER, {0}},
    {"all_reduce_v1",            ALL_REDUCE, {0}},
    {"all_reduce_v2",            ALL_REDUCE, {0}},
    {"all_to_all_v1",            ALL_TO_ALL, {0}},
    {"all_to_all_v2",            ALL_TO_ALL, {0}},
    {"batch_norm_grad_v1",       BATCH_NORM, {0}},
    {"batch_norm_inference_v1",  BATCH_NORM, {0}},
    {"batch_norm_training_v1",   BATCH_NORM, {0}},
    {"broadcast_in_dim_v1",      "broadcast_dimensions ", {0}},
    {"broadcast_v1",             "broadcast_sizes ", {0}},
    {"call_v1",                  "callee ", {0}},
    {"cbrt_v2",                  ACCURACY, {0}},
    {"cholesky_v1",              "lower ", {0}},
    {"collective_broadcast_v1",  "channel_id replica_groups ", {0}},
    {"collective_broadcast_v2",  "channel_id has_dynamic_root replica_groups ", {0}},
    {"collective_permute_v1",    "channel_id source_target_pairs ", {0}},
    {"compare_v1",               "compare_type comparison_direction ", {0}},
    {"composite_v1",             COMPOSITE, {0}},
    {"composite_v2",             COMPOSITE, {0}},
    {"concatenate_v1",           "dimension ", {0}},
    {"constant_v1",              "value ", {0}},
    {"convolution_v1",           "batch_group_count feature_group_count +input_batch_dimension "
                                 "+input_feature_dimension +input_spatial_dimensions "
                                 "+kernel_input_feature_dimension +kernel_output_feature_dimension "
                                 "+kernel_spatial_dimensions lhs_dilation +output_batch_dimension "
                                 "+output_feature_dimension +output_spatial_dimensions padding "
                                 "precision_config rhs_dilation window_reversal window_strides ",
                                 {"dimension_numbers = #stablehlo.conv<raw "}},
    {"cosine_v2",                ACCURACY, {0}},
    {"cross-replica-sum_v1",     "replica_groups ", {0}},
    {"custom_call_v1",           "api_version backend_config call_target_name called_computations "
                                 "has_side_effect operand_layouts output_operand_aliases "
                                 "result_layouts ", {0}},
    {"custom_call_v2",           "api_version backend_config call_target_name called_computations "
                                 "has_side_effect operand_layouts output_operand_aliases "
                                 "result_layouts result_tilings ", {0}},
    {"dot_general_v1",           "+lhs_batching_dimensions +lhs_contracting_dimensions "
                                 "precision_config +rhs_batching_dimensions "
                                 "+rhs_contracting_dimensions ",
                                 {"dot_dimension_numbers = #stablehlo.dot<"}},
    {"dot_general_v2",           "*accumulation_type *allow_imprecise_accumulation "
                                 "+lhs_batching_dimensions *lhs_component_count "
                                 "+lhs_contracting_dimensions *lhs_precision_type "
                                 "*num_primitive_operations precision_config "
                                 "+rhs_batching_dimensions *rhs_component_count "
                                 "+rhs_contracting_dimensions *rhs_precision_type ",
                                 {"dot_dimension_numbers = #stablehlo.dot<",
                                  "algorithm = #stablehlo.dot_algorithm<"}},
    {"dot_general_v3",           "*accumulation_type *allow_imprecise_accumulation "
                                 "block_scaling_config +lhs_batching_dimensions "
                                 "*lhs_component_count +lhs_contracting_dimensions "
                                 "*lhs_precision_type *num_primitive_operations precision_config "
                                 "+rhs_batching_dimensions *rhs_component_count "
                                 "+rhs_contracting_dimensions *rhs_precision_type sparsity_config ",
                                 {"dot_dimension_numbers = #stablehlo.dot<",
                                  "algorithm = #stablehlo.dot_algorithm<"}},
    {"dot_v1",                   "precision_config ", {0}},
    {"dynamic_slice_v1",         "slice_sizes ", {0}},
    {"exponential_minus_one_v2", ACCURACY, {0}},
    {"exponential_v2",           ACCURACY, {0}},
    {"fft_v1",                   "fft_length fft_type ", {0}},
    {"func_v1",                  "arg_attrs function_type res_attrs sym_name sym_visibility ", {0}},
    {"gather_v1",                "+collapsed_slice_dims +index_vector_dim indices_are_sorted "
                                 "+offset_dims slice_sizes +start_index_map ",
                                 {"dimension_numbers = #stablehlo.gather<"}},
    {"gather_v2",                "+collapsed_slice_dims +index_vector_dim indices_are_sorted "
                                 "+offset_dims +operand_batching_dims slice_sizes +start_index_map "
                                 "+start_indices_batching_dims ",
                                 {"dimension_numbers = #stablehlo.gather<"}},
    {"get_dimension_size_v1",    "dimension ", {0}},
    {"get_tuple_element_v1",     "index ", {0}},
    {"iota_v1",                  "iota_dimension ", {0}},
    {"log_plus_one_v2",          ACCURACY, {0}},
    {"log_v2",                   ACCURACY, {0}},
    {"logistic_v2",              ACCURACY, {0}},
    {"map_v1",                   "dimensions ", {0}},
    {"pad_v1",                   "edge_padding_high edge_padding_low interior_padding ", {0}},
    {"reduce_precision_v1",      "exponent_bits mantissa_bits ", {0}},
    {"reduce_scatter_v1",        "channel_id replica_groups scatter_dimension "
                                 "use_global_device_ids ", {0}},
    {"reduce_v1",                "dimensions ", {0}},
    {"reduce_window_v1",         "base_dilations padding window_dilations window_dimensions "
                                 "window_strides ", {0}},
    {"reverse_v1",               "dimensions ", {0}},
    {"rng_bit_generator_v1",     "rng_algorithm ", {0}},
    {"rsqrt_v2",                 ACCURACY, {0}},
    {"scatter_v1",               "+index_vector_dim indices_are_sorted +inserted_window_dims "
                                 "+scatter_dims_to_operand_dims unique_indices +update_window_dims ",
                                 {"scatter_dimension_numbers = #stablehlo.scatter<"}},
    {"scatter_v2",               "+index_vector_dim indices_are_sorted +input_batching_dims "
                                 "+inserted_window_dims +scatter_dims_to_operand_dims "
                                 "+scatter_indices_batching_dims unique_indices "
                                 "+update_window_dims ",
                                 {"scatter_dimension_numbers = #stablehlo.scatter<"}},
    {"select_and_scatter_v1",    "padding window_dimensions window_strides ", {0}},
    {"sine_v2",                  ACCURACY, {0}},
    {"slice_v1",                 "limit_indices start_indices strides ", {0}},
    {"sort_v1",                  "dimension is_stable ", {0}},
    {"sqrt_v2",                  ACCURACY, {0}},
    {"tan_v2",                   ACCURACY, {0}},
    {"tanh_v2",                  ACCURACY, {0}},
    {"torch_index_select_v1",    "batch_dims dim ", {0}},
    {"transpose_v1",             "permutation ", {0}},
    {"triangular_solve_v1",      "left_side lower transpose_a unit_diagonal ", {0}},
};
// clang-format on

static char *plain_name(hlo_job *job, hlo_token dialect, hlo_token name) {
  char *joined = hlo_format(job, "%.*s.%.*s", HLO_TOKEN_TEXT(dialect), HLO_TOKEN_TEXT(name));
  for (char *c = joined; *c; c++)
    if (!isalnum((unsigned char)*c) && !strchr("_.-", *c)) *c = '?';
  return joined;
}

// A version that we do not know keeps its suffix, so the text's reader refuses it by that name.
hlo_bytecode_op hlo_bytecode_find_op(hlo_job *job, hlo_token dialect, hlo_token name) {
  hlo_bytecode_op op = {0};
  if (hlo_token_is(dialect, "vhlo")) {
    int suffix = (int)strlen("_v1");
    for (int i = 0; i < HLO_COUNT(versions) && !op.version; i++)
      if (*name.at == *versions[i].name && hlo_token_is(name, versions[i].name))
        op.version = &versions[i];
    if (op.version || (name.length > suffix && !memcmp(name.at + name.length - suffix, "_v1", 3)))
      name.length -= suffix;
    dialect = (hlo_token){"stablehlo", (int)strlen("stablehlo")};
  }
  op.name = plain_name(job, dialect, name);
  return op;
}
