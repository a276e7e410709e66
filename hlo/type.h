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
  HLO_ANY_TYPE = HLO_NUMBERS | 1 << HLO_PRED,
  HLO_ANY_SHAPE = HLO_ANY_TYPE | 1 << HLO_TUPLE,
};

static inline bool hlo_type_in(hlo_type type, unsigned set) {
  return (unsigned)type < 32 && (set >> type & 1);
}

#endif
