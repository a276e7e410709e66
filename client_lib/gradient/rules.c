// Which rule each op has.
#include "client_lib/gradient/backward.h"

// For an op that is constant between its steps, or that has no float operand or result.
static void flat(const hlo_turn *t) { (void)t; }

static void refuse(const hlo_turn *t) {
  hlo_refuse(t, "; give it a rule with hlo_custom_gradient");
}

// An element-wise op needs no line in this file: its row in the op table says which rule it has.
static hlo_backward_rule *elementwise_rule(const hlo_op_info *info) {
  if (!(info->types & HLO_INEXACT)) return flat;
  if (info->operand_count == 1) return hlo_backward_unary;
  return info->operand_count == 2 ? hlo_backward_binary : refuse;
}

hlo_backward_rule *hlo_backward_rule_of(hlo_opcode opcode) {
  const hlo_op_info *info = &hlo_op_table[opcode];
  // clang-format off
  switch (opcode) {
    case HLO_OP_PARAMETER: case HLO_OP_CONSTANT: case HLO_OP_IOTA: case HLO_OP_AFTER_ALL:
    case HLO_OP_REPLICA_ID: case HLO_OP_RNG_BIT_GENERATOR: case HLO_OP_COMPARE:
    case HLO_OP_IS_FINITE: case HLO_OP_FLOOR: case HLO_OP_CEIL: case HLO_OP_RINT: case HLO_OP_ROUND:
      return flat;

    case HLO_OP_SELECT: case HLO_OP_CLAMP: case HLO_OP_MAX: case HLO_OP_MIN:
      return hlo_backward_choice;
    case HLO_OP_FMA: return hlo_backward_fma;
    case HLO_OP_COMPLEX: case HLO_OP_REAL: case HLO_OP_IMAG: case HLO_OP_ABS: case HLO_OP_SIGN:
      return hlo_backward_complex;

    case HLO_OP_BROADCAST: return hlo_backward_broadcast;
    case HLO_OP_RESHAPE: return hlo_backward_reshape;
    case HLO_OP_TRANSPOSE: return hlo_backward_transpose;
    case HLO_OP_REVERSE: return hlo_backward_reverse;
    case HLO_OP_SLICE: return hlo_backward_slice;
    case HLO_OP_PAD: return hlo_backward_pad;
    case HLO_OP_CONCATENATE: return hlo_backward_concatenate;
    case HLO_OP_DYNAMIC_SLICE: return hlo_backward_dynamic_slice;
    case HLO_OP_DYNAMIC_UPDATE_SLICE: return hlo_backward_dynamic_update_slice;
    case HLO_OP_BITCAST_CONVERT: return hlo_backward_bitcast;
    case HLO_OP_GATHER: return hlo_backward_gather;
    case HLO_OP_SCATTER: return hlo_backward_scatter;
    case HLO_OP_SORT: return hlo_backward_sort;
    case HLO_OP_TOPK: return hlo_backward_topk;

    case HLO_OP_REDUCE: return hlo_backward_reduce;
    case HLO_OP_REDUCE_WINDOW: return hlo_backward_reduce_window;
    case HLO_OP_SELECT_AND_SCATTER: return hlo_backward_select_and_scatter;
    case HLO_OP_DOT: return hlo_backward_dot;
    case HLO_OP_CONVOLUTION: return hlo_backward_convolution;
    case HLO_OP_FFT: return hlo_backward_fft;
    case HLO_OP_CHOLESKY: return hlo_backward_cholesky;
    case HLO_OP_TRIANGULAR_SOLVE: return hlo_backward_triangular_solve;

    case HLO_OP_TUPLE: case HLO_OP_OPT_BARRIER: return hlo_backward_tuple;
    case HLO_OP_GET_TUPLE_ELEMENT: return hlo_backward_element;
    case HLO_OP_CALL: case HLO_OP_CHAIN: case HLO_OP_FUSION: return hlo_backward_call;
    case HLO_OP_MAP: return hlo_backward_map;
    case HLO_OP_CONDITIONAL: return hlo_backward_conditional;
    case HLO_OP_WHILE: return hlo_backward_while;
    case HLO_OP_ALL_REDUCE: case HLO_OP_ALL_GATHER: case HLO_OP_REDUCE_SCATTER:
    case HLO_OP_ALL_TO_ALL: case HLO_OP_COLLECTIVE_PERMUTE: case HLO_OP_COLLECTIVE_BROADCAST:
      return hlo_backward_collective;
    case HLO_OP_CUSTOM_CALL: return hlo_backward_custom_call;

    case HLO_OP_LOOKUP: case HLO_OP_PACKED_FFT: return refuse;
    default: return info->traits & HLO_ELEMENTWISE ? elementwise_rule(info) : NULL;
  }
  // clang-format on
}
