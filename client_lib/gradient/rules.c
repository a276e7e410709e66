// Which rule each op has.
#include "client_lib/gradient/backward.h"

// For an op that is constant between its steps, or that has no float operand or result.
static void flat(const hlo_turn *t) { (void)t; }

static void refuse(const hlo_turn *t) {
  hlo_refuse(t, "; give it a rule with hlo_custom_gradient");
}

hlo_backward_rule *hlo_backward_rule_of(hlo_opcode opcode) {
  // clang-format off
  switch (opcode) {
    case HLO_OP_PARAMETER: case HLO_OP_CONSTANT: case HLO_OP_IOTA: case HLO_OP_AFTER_ALL:
    case HLO_OP_REPLICA_ID:
    case HLO_OP_RNG_BIT_GENERATOR: case HLO_OP_COMPARE: case HLO_OP_IS_FINITE:
    case HLO_OP_AND: case HLO_OP_OR: case HLO_OP_XOR: case HLO_OP_NOT: case HLO_OP_POPCNT:
    case HLO_OP_CLZ: case HLO_OP_SHIFT_LEFT: case HLO_OP_SHIFT_RIGHT_ARITHMETIC:
    case HLO_OP_SHIFT_RIGHT_LOGICAL:
    case HLO_OP_FLOOR: case HLO_OP_CEIL: case HLO_OP_RINT: case HLO_OP_ROUND:
      return flat;

    case HLO_OP_CONVERT: case HLO_OP_REDUCE_PRECISION: case HLO_OP_NEG: case HLO_OP_SQRT:
    case HLO_OP_RSQRT: case HLO_OP_CBRT: case HLO_OP_EXP: case HLO_OP_EXPM1: case HLO_OP_LOG:
    case HLO_OP_LOG1P: case HLO_OP_LOG2: case HLO_OP_LOG10: case HLO_OP_SIGMOID: case HLO_OP_ERF:
    case HLO_OP_ERFC: case HLO_OP_ERF_INV: case HLO_OP_SIN: case HLO_OP_COS: case HLO_OP_TAN:
    case HLO_OP_ASIN: case HLO_OP_ACOS: case HLO_OP_ATAN: case HLO_OP_SINH: case HLO_OP_COSH:
    case HLO_OP_TANH: case HLO_OP_ASINH: case HLO_OP_ACOSH: case HLO_OP_ATANH: case HLO_OP_LGAMMA:
    case HLO_OP_DIGAMMA: case HLO_OP_BESSEL_I1E:
      return hlo_backward_unary;
    case HLO_OP_ADD: case HLO_OP_SUB: case HLO_OP_MUL: case HLO_OP_DIV: case HLO_OP_REM:
    case HLO_OP_POW: case HLO_OP_ATAN2: case HLO_OP_NEXT_AFTER: case HLO_OP_POLYGAMMA:
    case HLO_OP_ZETA:
      return hlo_backward_binary;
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

    case HLO_OP_LOOKUP: return refuse;
    default: return NULL;
  }
  // clang-format on
}
