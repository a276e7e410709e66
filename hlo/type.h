// Classes of element types.
#ifndef HLO_HLO_TYPE_H
#define HLO_HLO_TYPE_H

#include "hlofuse/core.h"

// Sets of types, as bit masks.
enum {
  HLO_SIGNED = 1 << HLO_S8 | 1 << HLO_S16 | 1 << HLO_S32 | 1 << HLO_S64,
  HLO_UNSIGNED = 1 << HLO_U8 | 1 << HLO_U16 | 1 << HLO_U32 | 1 << HLO_U64,
  HLO_INTEGERS = HLO_SIGNED | HLO_UNSIGNED,
  HLO_BITS = HLO_INTEGERS | 1 << HLO_PRED,
  HLO_HALVES = 1 << HLO_F16 | 1 << HLO_BF16,
  HLO_FLOATS = HLO_HALVES | 1 << HLO_F32 | 1 << HLO_F64,
  HLO_NUMBERS = HLO_INTEGERS | HLO_FLOATS,
  HLO_REAL_TYPES = HLO_NUMBERS | 1 << HLO_PRED,  // those whose elements hlo/element.h holds
  HLO_COMPLEX = 1 << HLO_C64 | 1 << HLO_C128,
  HLO_INEXACT = HLO_FLOATS | HLO_COMPLEX,
  HLO_ARITHMETIC = HLO_NUMBERS | HLO_COMPLEX,
  HLO_ANY_TYPE = HLO_REAL_TYPES | HLO_COMPLEX,  // of an array
  HLO_ANY_LEAF = HLO_ANY_TYPE | 1 << HLO_TOKEN,
  HLO_ANY_SHAPE = HLO_ANY_LEAF | 1 << HLO_TUPLE,
};

enum { HLO_TYPE_COUNT = HLO_TOKEN + 1 };

static inline bool hlo_type_in(hlo_type type, unsigned set) {
  return (unsigned)type < 32 && (set >> type & 1);
}

// The type of a complex number's parts; any other type is its own.
static inline hlo_type hlo_type_part(hlo_type type) {
  return type == HLO_C64 ? HLO_F32 : type == HLO_C128 ? HLO_F64 : type;
}

// The complex type with these parts, or HLO_INVALID_TYPE.
static inline hlo_type hlo_type_complex(hlo_type part) {
  return part == HLO_F32 ? HLO_C64 : part == HLO_F64 ? HLO_C128 : HLO_INVALID_TYPE;
}

// The type in which sums of this one are kept.
static inline hlo_type hlo_type_widened(hlo_type type) {
  return hlo_type_in(type, HLO_HALVES) ? HLO_F32 : type;
}

// The integer type of 1, 2, 4 or 8 bytes.
static inline hlo_type hlo_type_integer(int size, bool is_signed) {
  return (hlo_type)((is_signed ? HLO_S8 : HLO_U8) + __builtin_ctz((unsigned)size));
}

#endif
