// What each op computes, one element at a time.
#include <math.h>

#include "hlo/element.h"
#include "hlo/evaluate.h"

// ---- Floats
//
// Every type is computed in double and rounded once. For add, multiply, divide and sqrt, a double
// has enough spare bits that this gives a narrower type's correctly rounded result.

// A libm function, in a type wider than the op's.
#define WIDE(function, ...) (type == HLO_F64 ? function##l(__VA_ARGS__) : function(__VA_ARGS__))

static long double approximate(hlo_opcode opcode, hlo_type type, double x, double y) {
  switch (opcode) {
    case HLO_OP_POW: return WIDE(pow, x, y);
    case HLO_OP_ATAN2: return WIDE(atan2, x, y);
    case HLO_OP_RSQRT: return 1 / WIDE(sqrt, x);
    case HLO_OP_CBRT: return WIDE(cbrt, x);
    case HLO_OP_EXP: return WIDE(exp, x);
    case HLO_OP_EXPM1: return WIDE(expm1, x);
    case HLO_OP_LOG: return WIDE(log, x);
    case HLO_OP_LOG1P: return WIDE(log1p, x);
    case HLO_OP_LOG2: return WIDE(log2, x);
    case HLO_OP_LOG10: return WIDE(log10, x);
    case HLO_OP_SIGMOID: return 1 / (1 + WIDE(exp, -x));
    case HLO_OP_ERF: return WIDE(erf, x);
    case HLO_OP_SIN: return WIDE(sin, x);
    case HLO_OP_COS: return WIDE(cos, x);
    case HLO_OP_TAN: return WIDE(tan, x);
    case HLO_OP_ASIN: return WIDE(asin, x);
    case HLO_OP_ACOS: return WIDE(acos, x);
    case HLO_OP_ATAN: return WIDE(atan, x);
    case HLO_OP_SINH: return WIDE(sinh, x);
    case HLO_OP_COSH: return WIDE(cosh, x);
    case HLO_OP_TANH: return WIDE(tanh, x);
    case HLO_OP_ASINH: return WIDE(asinh, x);
    case HLO_OP_ACOSH: return WIDE(acosh, x);
    case HLO_OP_ATANH: return WIDE(atanh, x);
    default: return NAN;
  }
}

static double maximum(double x, double y) {
  if (isnan(x) || isnan(y)) return x + y;
  return x > y || (x == y && !signbit(x)) ? x : y;
}

static double compute_float(hlo_opcode opcode, hlo_type type, double x, double y) {
  switch (opcode) {
    case HLO_OP_ADD: return x + y;
    case HLO_OP_SUB: return x - y;
    case HLO_OP_MUL: return x * y;
    case HLO_OP_DIV: return x / y;
    case HLO_OP_REM: return fmod(x, y);
    case HLO_OP_MAX: return maximum(x, y);
    case HLO_OP_MIN: return -maximum(-x, -y);
    case HLO_OP_NEG: return -x;
    case HLO_OP_ABS: return fabs(x);
    case HLO_OP_SIGN: return isnan(x) || x == 0 ? x : copysign(1, x);
    case HLO_OP_FLOOR: return floor(x);
    case HLO_OP_CEIL: return ceil(x);
    case HLO_OP_RINT: return rint(x);
    case HLO_OP_ROUND: return round(x);
    case HLO_OP_SQRT: return sqrt(x);
    default: return (double)approximate(opcode, type, x, y);
  }
}

// ---- Integers and pred, in 64 bits that wrap

static bool is_negative(hlo_type type, uint64_t x) {
  return hlo_type_in(type, HLO_SIGNED) && (int64_t)x < 0;
}

static bool is_less(hlo_type type, uint64_t x, uint64_t y) {
  return hlo_type_in(type, HLO_SIGNED) ? (int64_t)x < (int64_t)y : x < y;
}

static uint64_t magnitude(hlo_type type, uint64_t x) { return is_negative(type, x) ? -x : x; }

// The value of x's bits as an unsigned number.
static uint64_t raw_bits(hlo_type type, uint64_t x) {
  return x & UINT64_MAX >> (64 - 8 * hlo_type_size(type));
}

static bool top_bit(hlo_type type, uint64_t x) { return x >> (8 * hlo_type_size(type) - 1) & 1; }

static uint64_t divide(hlo_type type, uint64_t x, uint64_t y) {
  if (y == 0) return UINT64_MAX;
  uint64_t quotient = magnitude(type, x) / magnitude(type, y);
  return is_negative(type, x) != is_negative(type, y) ? -quotient : quotient;
}

static uint64_t power(hlo_type type, uint64_t base, uint64_t exponent) {
  if (is_negative(type, exponent) && magnitude(type, base) != 1) return 0;
  uint64_t result = 1;
  for (; exponent; exponent >>= 1, base *= base)
    if (exponent & 1) result *= base;
  return result;
}

static uint64_t shift_right(hlo_type type, uint64_t x, uint64_t amount) {
  return amount < 64 ? raw_bits(type, x) >> amount : 0;
}

static uint64_t compute_integer(hlo_opcode opcode, hlo_type type, uint64_t x, uint64_t y) {
  switch (opcode) {
    case HLO_OP_ADD: return type == HLO_PRED ? x | y : x + y;
    case HLO_OP_SUB: return x - y;
    case HLO_OP_MUL: return x * y;
    case HLO_OP_DIV: return divide(type, x, y);
    case HLO_OP_REM: return x - y * divide(type, x, y);
    case HLO_OP_MAX: return is_less(type, x, y) ? y : x;
    case HLO_OP_MIN: return is_less(type, x, y) ? x : y;
    case HLO_OP_POW: return power(type, x, y);
    case HLO_OP_AND: return x & y;
    case HLO_OP_OR: return x | y;
    case HLO_OP_XOR: return x ^ y;
    case HLO_OP_SHIFT_LEFT: return y < 64 ? x << y : 0;
    case HLO_OP_SHIFT_RIGHT_LOGICAL: return shift_right(type, x, y);
    case HLO_OP_SHIFT_RIGHT_ARITHMETIC:
      return top_bit(type, x) ? ~shift_right(type, ~x, y) : shift_right(type, x, y);
    case HLO_OP_NOT: return type == HLO_PRED ? !x : ~x;
    case HLO_OP_NEG: return -x;
    case HLO_OP_ABS: return magnitude(type, x);
    case HLO_OP_SIGN: return is_negative(type, x) ? UINT64_MAX : x != 0;
    default: return 0;
  }
}

// ---- Any type

static uint64_t compute(hlo_opcode opcode, hlo_type type, uint64_t x, uint64_t y) {
  if (!hlo_type_in(type, HLO_FLOATS)) return compute_integer(opcode, type, x, y);
  return hlo_element_from_double(type, compute_float(opcode, type, hlo_element_to_double(type, x),
                                                     hlo_element_to_double(type, y)));
}

// A number that orders floats totally.
static int64_t order_key(hlo_type type, uint64_t x) {
  int64_t size = (int64_t)(raw_bits(type, x << 1) >> 1);
  return top_bit(type, x) ? ~size : size;
}

static bool compare(const hlo_op *op, hlo_type type, uint64_t x, uint64_t y) {
  bool less = is_less(type, x, y), equal = x == y, greater = is_less(type, y, x);
  if (hlo_type_in(type, HLO_FLOATS) && hlo_op_number(op, HLO_COMPARE_TOTAL_ORDER)) {
    less = order_key(type, x) < order_key(type, y);
    greater = !less && !equal;
  } else if (hlo_type_in(type, HLO_FLOATS)) {
    double a = hlo_element_to_double(type, x), b = hlo_element_to_double(type, y);
    less = a < b;
    equal = a == b;
    greater = a > b;
  }
  switch (hlo_op_number(op, HLO_COMPARE_DIRECTION)) {
    case HLO_EQ: return equal;
    case HLO_NE: return !equal;
    case HLO_LT: return less;
    case HLO_LE: return less || equal;
    case HLO_GT: return greater;
    default: return greater || equal;
  }
}

// An element-wise op's result, from one element of each operand.
static uint64_t combine(const hlo_op *op, const uint64_t x[3]) {
  hlo_type type = op->operands[0]->shape->type;
  switch (op->opcode) {
    case HLO_OP_CONVERT: return hlo_element_convert(type, op->shape->type, x[0]);
    case HLO_OP_COMPARE: return compare(op, type, x[0], x[1]);
    case HLO_OP_SELECT: return x[0] ? x[1] : x[2];
    case HLO_OP_CLAMP:
      return compute(HLO_OP_MIN, type, compute(HLO_OP_MAX, type, x[1], x[0]), x[2]);
    case HLO_OP_IS_FINITE: return isfinite(hlo_element_to_double(type, x[0])) != 0;
    default: return compute(op->opcode, type, x[0], x[1]);
  }
}

// The index along one dimension of the element at a row-major position.
static int64_t coordinate(const hlo_shape *shape, int64_t position, int64_t dimension) {
  for (int i = shape->rank - 1; i > dimension; i--) position /= shape->dims[i];
  return position % shape->dims[dimension];
}

static int64_t broadcast_source(const hlo_op *op, int64_t position) {
  const hlo_shape *from = op->operands[0]->shape;
  const int64_t *places = op->attributes[HLO_BROADCAST_DIMENSIONS].at;
  int64_t source = 0;
  for (int i = 0; i < from->rank; i++)
    if (from->dims[i] != 1)
      source = source * from->dims[i] + coordinate(op->shape, position, places[i]);
  return source;
}

static uint64_t element_at(const hlo_op *op, const void *const *operands, int64_t position) {
  hlo_type type = op->shape->type;
  switch (op->opcode) {
    case HLO_OP_CONSTANT: return hlo_element_load(type, op->literal, position);
    case HLO_OP_RESHAPE: return hlo_element_load(type, operands[0], position);
    case HLO_OP_BROADCAST:
      return hlo_element_load(type, operands[0], broadcast_source(op, position));
    case HLO_OP_IOTA: {
      int64_t index = coordinate(op->shape, position, hlo_op_number(op, HLO_IOTA_DIMENSION));
      return hlo_element_convert(HLO_S64, type, (uint64_t)index);
    }
    case HLO_OP_LOOKUP: {
      hlo_type key_type = op->operands[0]->shape->type;
      uint64_t key = raw_bits(key_type, hlo_element_load(key_type, operands[0], position));
      return hlo_element_load(type, operands[1], (int64_t)key);
    }
    default: {
      uint64_t x[3] = {0};
      for (int i = 0; i < op->operand_count; i++)
        x[i] = hlo_element_load(op->operands[i]->shape->type, operands[i], position);
      return combine(op, x);
    }
  }
}

void hlo_evaluate_op(const hlo_op *op, const void *const *operands, void *result) {
  for (int64_t i = 0; i < op->shape->element_count; i++)
    hlo_element_store(op->shape->type, result, i, element_at(op, operands, i));
}
