// Loading, storing and converting single elements. Rounding is done in integer arithmetic, so it
// happens once, to nearest even, whatever mode the host has set.
#include "hlo/element.h"

#include <math.h>
#include <string.h>

typedef union {
  uint8_t u8;
  uint16_t u16;
  uint32_t u32;
  uint64_t u64;
  double f64;
} word;

uint64_t hlo_element_load(hlo_type type, const void *elements, int64_t index) {
  const char *bytes = elements;
  bool is_signed = hlo_type_in(type, HLO_SIGNED);
  word w;
  switch (hlo_type_size(type)) {
    case 1:
      memcpy(&w, bytes + index, 1);
      if (type == HLO_PRED) return w.u8 != 0;
      return is_signed ? (uint64_t)(int8_t)w.u8 : w.u8;
    case 2: memcpy(&w, bytes + 2 * index, 2); return is_signed ? (uint64_t)(int16_t)w.u16 : w.u16;
    case 4: memcpy(&w, bytes + 4 * index, 4); return is_signed ? (uint64_t)(int32_t)w.u32 : w.u32;
    default: memcpy(&w, bytes + 8 * index, 8); return w.u64;
  }
}

void hlo_element_store(hlo_type type, void *elements, int64_t index, uint64_t element) {
  char *bytes = elements;
  switch (hlo_type_size(type)) {
    case 1: memcpy(bytes + index, &(uint8_t){(uint8_t)element}, 1); break;
    case 2: memcpy(bytes + 2 * index, &(uint16_t){(uint16_t)element}, 2); break;
    case 4: memcpy(bytes + 4 * index, &(uint32_t){(uint32_t)element}, 4); break;
    default: memcpy(bytes + 8 * index, &element, 8); break;
  }
}

typedef struct {
  int fraction_bits, bias;
  uint64_t sign, infinity;
} float_format;

static const float_format formats[] = {
    [HLO_F16] = {10, 15, 0x8000, 0x7c00},
    [HLO_BF16] = {7, 127, 0x8000, 0x7f80},
    [HLO_F32] = {23, 127, 0x80000000, 0x7f800000},
    [HLO_F64] = {52, 1023, 0x8000000000000000, 0x7ff0000000000000},
};

// The bits of the float nearest to significand * 2^exponent.
static uint64_t round_magnitude(const float_format *to, uint64_t significand, int exponent) {
  if (!significand) return 0;
  int zeros = __builtin_clzll(significand);
  significand <<= zeros;
  // The leading bit is added onto the exponent field, which therefore starts one short.
  int field = exponent + 63 - zeros + to->bias - 1;
  int dropped = 63 - to->fraction_bits + (field < 0 ? -field : 0);
  if (dropped > 64) return 0;

  uint64_t kept = significand >> (dropped - 1) >> 1, rest = significand << (64 - dropped);
  uint64_t half = UINT64_C(1) << 63;
  kept += rest > half || (rest == half && (kept & 1));
  uint64_t bits = kept + (field < 0 ? 0 : (uint64_t)field << to->fraction_bits);
  return bits < to->infinity ? bits : to->infinity;
}

static uint64_t float_to_float(const float_format *from, const float_format *to, uint64_t bits) {
  uint64_t sign = bits & from->sign ? to->sign : 0, magnitude = bits & (from->sign - 1);
  if (magnitude == from->infinity) return sign | to->infinity;
  if (magnitude > from->infinity)
    return sign | to->infinity | UINT64_C(1) << (to->fraction_bits - 1);

  int field = (int)(magnitude >> from->fraction_bits);
  if (field == 0) field = 1;  // subnormals have the smallest exponent, and no leading bit
  uint64_t significand = magnitude - ((uint64_t)(field - 1) << from->fraction_bits);
  return sign | round_magnitude(to, significand, field - from->bias - from->fraction_bits);
}

static uint64_t integer_to_float(hlo_type from, const float_format *to, uint64_t integer) {
  bool negative = hlo_type_in(from, HLO_SIGNED) && (int64_t)integer < 0;
  return negative ? to->sign | round_magnitude(to, -integer, 0) : round_magnitude(to, integer, 0);
}

static uint64_t saturate(hlo_type to, double value) {
  if (isnan(value)) return 0;
  bool is_signed = hlo_type_in(to, HLO_SIGNED);
  uint64_t largest = UINT64_MAX >> (64 - 8 * hlo_type_size(to) + is_signed);
  double limit = 2 * (double)((largest >> 1) + 1);  // a power of two, so exact
  if (value >= limit) return largest;
  if (value >= 0) return (uint64_t)value;
  if (!is_signed) return 0;
  return value <= -limit ? ~largest : (uint64_t)(int64_t)value;
}

uint64_t hlo_element_convert(hlo_type from, hlo_type to, uint64_t element) {
  if (from == to) return element;
  bool to_float = hlo_type_in(to, HLO_FLOATS);
  if (!hlo_type_in(from, HLO_FLOATS)) {
    if (to_float) return integer_to_float(from, &formats[to], element);
    return to == HLO_PRED ? element != 0 : element;
  }
  if (to == HLO_PRED) return (element & ~formats[from].sign) != 0;
  uint64_t bits = float_to_float(&formats[from], &formats[to_float ? to : HLO_F64], element);
  return to_float ? bits : saturate(to, (word){.u64 = bits}.f64);
}

double hlo_element_to_double(hlo_type type, uint64_t element) {
  return (word){.u64 = hlo_element_convert(type, HLO_F64, element)}.f64;
}

uint64_t hlo_element_from_double(hlo_type type, double value) {
  return hlo_element_convert(HLO_F64, type, (word){.f64 = value}.u64);
}

double hlo_element_get(hlo_type type, const void *elements, int64_t index) {
  if (!elements || !hlo_type_in(type, HLO_ANY_TYPE)) return 0;
  hlo_type part = hlo_type_part(type);
  return hlo_element_to_double(part,
                               hlo_element_load(part, elements, part == type ? index : 2 * index));
}

void hlo_element_set(hlo_type type, void *elements, int64_t index, double value) {
  if (!elements || !hlo_type_in(type, HLO_ANY_TYPE)) return;
  hlo_type part = hlo_type_part(type);
  hlo_element_store(part, elements, part == type ? index : 2 * index,
                    hlo_element_from_double(part, value));
  if (part != type) hlo_element_store(part, elements, 2 * index + 1, 0);
}
