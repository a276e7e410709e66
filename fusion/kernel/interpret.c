// Runs the kernel IR one element at a time, with the bits that compiled kernels give.
#include "fusion/kernel/interpret.h"

#include <assert.h>
#include <math.h>
#include <string.h>

// Inlined into a loop for each primitive, so that choosing one costs nothing per element.
#define INLINE static inline __attribute__((always_inline))

// ---- Bits and numbers

INLINE float single_from_bits(uint64_t bits) {
  float x;
  memcpy(&x, &(uint32_t){(uint32_t)bits}, sizeof x);
  return x;
}

INLINE uint64_t single_bits(float x) {
  uint32_t bits;
  memcpy(&bits, &x, sizeof bits);
  return bits;
}

INLINE double float_from_bits(hlo_type type, uint64_t bits) {
  if (type == HLO_F32) return single_from_bits(bits);
  double x;
  memcpy(&x, &bits, sizeof x);
  return x;
}

INLINE uint64_t float_bits(hlo_type type, double x) {
  if (type == HLO_F32) return single_bits((float)x);
  uint64_t bits;
  memcpy(&bits, &x, sizeof bits);
  return bits;
}

// What is needed of a type for each element, looked up beforehand.
typedef struct format {
  hlo_type type;
  bool is_signed;
  int spare_bits;  // of the 64 that hold it
} format;

static format format_of(hlo_type type) {
  return (format){type, hlo_ir_is_signed(type), 64 - hlo_ir_width(type)};
}

INLINE uint64_t wrap(format to, uint64_t bits) {
  bits <<= to.spare_bits;
  return to.is_signed ? (uint64_t)((int64_t)bits >> to.spare_bits) : bits >> to.spare_bits;
}

// ---- Primitives

static double scale(double x, double n) {
  return isnan(n) ? n : ldexp(x, n < -4096 ? -4096 : n > 4096 ? 4096 : (int)n);
}

static double mantissa(double x) {
  if (x < 0) return NAN;
  if (x == 0 || isinf(x)) return 1;
  double fraction = frexp(x, &(int){0});
  return fraction < 0.75 ? 2 * fraction : fraction;
}

static uint64_t convert(format from, format to, uint64_t a) {
  if (hlo_ir_is_float(from.type)) {
    double x = float_from_bits(from.type, a);
    if (hlo_ir_is_float(to.type)) return float_bits(to.type, x);
    if (to.type == HLO_PRED) return x != 0;
    if (!(x >= -0x1p63 && x < 0x1p64)) return 0;
    return wrap(to, x < 0 ? (uint64_t)(int64_t)x : (uint64_t)x);
  }
  // Going to f32 by way of a double would round twice.
  if (to.type == HLO_F32) return single_bits(from.is_signed ? (float)(int64_t)a : (float)a);
  if (to.type == HLO_F64)
    return float_bits(HLO_F64, from.is_signed ? (double)(int64_t)a : (double)a);
  return to.type == HLO_PRED ? a != 0 : wrap(to, a);
}

static uint64_t from_f16(uint64_t a) {
  return float_bits(HLO_F32, hlo_element_get(HLO_F16, &(uint16_t){(uint16_t)a}, 0));
}

static uint64_t to_f16(uint64_t a) {
  uint16_t half;
  hlo_element_set(HLO_F16, &half, 0, single_from_bits(a));
  return half;
}

// A double has over twice an f32's digits, so of these only FMA could go wrong by rounding twice.
INLINE uint64_t on_floats(hlo_primitive primitive, hlo_type type, uint64_t a, uint64_t b,
                          uint64_t c) {
  double x = float_from_bits(type, a), y = float_from_bits(type, b);
  uint64_t sign = float_bits(type, -0.0);
  switch (primitive) {
    case HLO_IR_ADD: return float_bits(type, x + y);
    case HLO_IR_SUB: return float_bits(type, x - y);
    case HLO_IR_MUL: return float_bits(type, x * y);
    case HLO_IR_DIV: return float_bits(type, x / y);
    case HLO_IR_REM: return float_bits(type, fmod(x, y));
    case HLO_IR_MIN: return x < y ? a : b;
    case HLO_IR_MAX: return x > y ? a : b;
    case HLO_IR_FMA:
      if (type == HLO_F64) return float_bits(type, fma(x, y, float_from_bits(type, c)));
      return single_bits(fmaf(single_from_bits(a), single_from_bits(b), single_from_bits(c)));
    case HLO_IR_NEG: return a ^ sign;
    case HLO_IR_ABS: return a & ~sign;
    case HLO_IR_COPYSIGN: return (a & ~sign) | (b & sign);
    case HLO_IR_SQRT: return float_bits(type, sqrt(x));
    case HLO_IR_FLOOR: return float_bits(type, floor(x));
    case HLO_IR_CEIL: return float_bits(type, ceil(x));
    case HLO_IR_TRUNC: return float_bits(type, trunc(x));
    case HLO_IR_RINT: return float_bits(type, rint(x));
    case HLO_IR_EQ: return x == y;
    case HLO_IR_NE: return x != y;
    case HLO_IR_LT: return x < y;
    case HLO_IR_LE: return x <= y;
    case HLO_IR_SCALE: return float_bits(type, scale(x, y));
    case HLO_IR_EXPONENT: return float_bits(type, logb(x));
    case HLO_IR_MANTISSA: return float_bits(type, mantissa(x));
    default: assert(!"not a primitive on floats"); return 0;
  }
}

INLINE uint64_t on_integers(hlo_primitive primitive, format of, uint64_t a, uint64_t b) {
  int64_t x = (int64_t)a, y = (int64_t)b;
  bool less = of.is_signed ? x < y : a < b;
  switch (primitive) {
    case HLO_IR_ADD: return wrap(of, a + b);
    case HLO_IR_SUB: return wrap(of, a - b);
    case HLO_IR_MUL: return wrap(of, a * b);
    case HLO_IR_DIV:
      return !b ? 0 : !of.is_signed ? a / b : y == -1 ? wrap(of, -a) : (uint64_t)(x / y);
    case HLO_IR_REM: return !b ? 0 : !of.is_signed ? a % b : y == -1 ? 0 : (uint64_t)(x % y);
    case HLO_IR_MIN: return less ? a : b;
    case HLO_IR_MAX: return less ? b : a;
    case HLO_IR_AND: return a & b;
    case HLO_IR_OR: return a | b;
    case HLO_IR_XOR: return a ^ b;
    case HLO_IR_SHL: return wrap(of, a << (b & 63));
    case HLO_IR_SHR: return of.is_signed ? (uint64_t)(x >> (b & 63)) : a >> (b & 63);
    case HLO_IR_EQ: return a == b;
    case HLO_IR_NE: return a != b;
    case HLO_IR_LT: return less;
    case HLO_IR_LE: return less || a == b;
    default: assert(!"not a primitive on integers"); return 0;
  }
}

// `from` describes the first operand, and `to` the result.
INLINE uint64_t evaluate(hlo_primitive primitive, format from, format to, uint64_t a, uint64_t b,
                         uint64_t c) {
  switch (primitive) {
    case HLO_IR_SELECT: return a ? b : c;
    case HLO_IR_CONVERT: return convert(from, to, a);
    case HLO_IR_BITCAST: return wrap(to, a);
    case HLO_IR_FROM_F16: return from_f16(a);
    case HLO_IR_TO_F16: return to_f16(a);
    default:
      if (from.type == HLO_F32) return on_floats(primitive, HLO_F32, a, b, c);
      if (from.type == HLO_F64) return on_floats(primitive, HLO_F64, a, b, c);
      return on_integers(primitive, from, a, b);
  }
}

// One arithmetic primitive on `count` elements of each operand.
static void evaluate_rows(const hlo_value *value, int count, const uint64_t *const *operands,
                          uint64_t *results) {
  format from = format_of(value->operands[0]->type), to = format_of(value->type);
  const uint64_t *a = operands[0];
  const uint64_t *b = value->operand_count > 1 ? operands[1] : a;
  const uint64_t *c = value->operand_count > 2 ? operands[2] : a;
  switch (value->primitive) {
#define HLO_PRIMITIVE(primitive, name)                                       \
  case HLO_IR_##primitive:                                                   \
    for (int i = 0; i < count; i++)                                          \
      results[i] = evaluate(HLO_IR_##primitive, from, to, a[i], b[i], c[i]); \
    break;
#include "fusion/kernel/primitives.def"
#undef HLO_PRIMITIVE
  }
}

uint64_t hlo_interpret_primitive(const hlo_value *value, const uint64_t *operands) {
  const uint64_t *rows[] = {operands, operands + 1, value->operand_count > 2 ? operands + 2 : NULL};
  uint64_t result = 0;
  evaluate_rows(value, 1, rows, &result);
  return result;
}

// ---- Functions

enum { LONGEST_BATCH = 128 };

// A row of elements for each value of a function. No function calls itself, so one frame serves
// all its calls.
typedef struct frame {
  const hlo_function *function;
  uint64_t **rows;         // by id
  struct frame **callees;  // by id
} frame;

typedef struct interpreter {
  hlo_job *job;
  int batch;
  hlo_map frames;  // by function
} interpreter;

static frame *frame_for(interpreter *in, const hlo_function *f) {
  void **slot = hlo_map_slot(in->job, &in->frames, (const void *)&f, sizeof f);
  if (*slot) return *slot;
  frame *made = *slot = HLO_NEW(in->job, frame, 1);
  *made = (frame){f, HLO_NEW(in->job, uint64_t *, f->values.count),
                  HLO_NEW(in->job, frame *, f->values.count)};
  for (int i = 0; i < f->body.values.count; i++) {
    const hlo_value *value = f->body.values.at[i];
    uint64_t *row = made->rows[value->id] = HLO_NEW(in->job, uint64_t, in->batch);
    if (value->callee) made->callees[value->id] = frame_for(in, value->callee);
    if (hlo_ir_is_constant(value))
      for (int j = 0; j < in->batch; j++) row[j] = value->bits;
  }
  return made;
}

static uint64_t *row_of(const frame *at, const hlo_value *value) { return at->rows[value->id]; }

static void pass_argument(const frame *to, int number, int count, const uint64_t *elements) {
  uint64_t *row = row_of(to, to->function->arguments.at[number]);
  if (row) memcpy(row, elements, (size_t)count * sizeof *row);
}

static const uint64_t *run(const frame *at, int count);

// Runs a CALL's or a RARE's callee, whose arguments are the last operands.
static const uint64_t *call(const frame *at, const hlo_value *value, int count) {
  const frame *callee = at->callees[value->id];
  int argument_count = value->callee->arguments.count;
  hlo_value *const *arguments = value->operands + value->operand_count - argument_count;
  for (int i = 0; i < argument_count; i++)
    pass_argument(callee, i, count, row_of(at, arguments[i]));
  return run(callee, count);
}

static void call_rarely(const frame *at, const hlo_value *value, int count, uint64_t *results) {
  const uint64_t *needed = row_of(at, value->operands[0]), *usual = row_of(at, value->operands[1]);
  const uint64_t *rare = NULL;
  for (int i = 0; i < count; i++) {
    if (needed[i] && !rare) rare = call(at, value, count);
    results[i] = needed[i] ? rare[i] : usual[i];
  }
}

static void read_table(const hlo_value *table, int count, const uint64_t *indices,
                       uint64_t *results) {
  assert(table->primitive == HLO_IR_TABLE);
  format of = format_of(table->type);
  for (int i = 0; i < count; i++) {
    uint64_t at = indices[i];
    assert(at < (uint64_t)table->size);
    switch (of.spare_bits) {
      case 56: results[i] = wrap(of, ((const uint8_t *)table->data)[at]); break;
      case 48: results[i] = wrap(of, ((const uint16_t *)table->data)[at]); break;
      case 32: results[i] = wrap(of, ((const uint32_t *)table->data)[at]); break;
      default: results[i] = ((const uint64_t *)table->data)[at];
    }
  }
}

// Returns the result's row, which lasts until the frame runs again.
static const uint64_t *run(const frame *at, int count) {
  const hlo_values *body = &at->function->body.values;
  for (int i = 0; i < body->count; i++) {
    const hlo_value *value = body->at[i];
    uint64_t *row = row_of(at, value);
    switch (value->primitive) {
      case HLO_IR_CONSTANT:
      case HLO_IR_ARGUMENT:
      case HLO_IR_TABLE: break;
      case HLO_IR_CALL: memcpy(row, call(at, value, count), (size_t)count * sizeof *row); break;
      case HLO_IR_RARE: call_rarely(at, value, count, row); break;
      case HLO_IR_READ:
        read_table(value->operands[0], count, row_of(at, value->operands[1]), row);
        break;
      default: {
        const uint64_t *operands[3] = {0};
        for (int j = 0; j < value->operand_count; j++) operands[j] = row_of(at, value->operands[j]);
        evaluate_rows(value, count, operands, row);
      }
    }
  }
  return row_of(at, at->function->result);
}

void hlo_interpret(const hlo_function *f, int64_t count, const uint64_t *const *arguments,
                   uint64_t *results) {
  if (count == 0) return;
  interpreter in = {f->unit->job, count < LONGEST_BATCH ? (int)count : LONGEST_BATCH, {0}};
  const frame *top = frame_for(&in, f);
  for (int64_t done = 0; done < count; done += in.batch) {
    int length = count - done < in.batch ? (int)(count - done) : in.batch;
    for (int i = 0; i < f->arguments.count; i++) pass_argument(top, i, length, arguments[i] + done);
    memcpy(results + done, run(top, length), (size_t)length * sizeof *results);
  }
}
