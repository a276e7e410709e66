// The names and sizes of element types.
#include "hlo/type.h"

#include <string.h>

static const struct {
  const char *name;
  int size;
} types[] = {
    [HLO_PRED] = {"pred", 1},  [HLO_S8] = {"s8", 1},       [HLO_S16] = {"s16", 2},
    [HLO_S32] = {"s32", 4},    [HLO_S64] = {"s64", 8},     [HLO_U8] = {"u8", 1},
    [HLO_U16] = {"u16", 2},    [HLO_U32] = {"u32", 4},     [HLO_U64] = {"u64", 8},
    [HLO_F16] = {"f16", 2},    [HLO_BF16] = {"bf16", 2},   [HLO_F32] = {"f32", 4},
    [HLO_F64] = {"f64", 8},    [HLO_TUPLE] = {"tuple", 0}, [HLO_C64] = {"c64", 8},
    [HLO_C128] = {"c128", 16}, [HLO_TOKEN] = {"token", 0},
};

const char *hlo_type_name(hlo_type type) {
  return hlo_type_in(type, HLO_ANY_SHAPE) ? types[type].name : "invalid";
}

hlo_type hlo_type_from_name(const char *name) {
  for (int type = HLO_PRED; name && type < HLO_TYPE_COUNT; type++)
    if (!strcmp(name, types[type].name)) return (hlo_type)type;
  return HLO_INVALID_TYPE;
}

int hlo_type_size(hlo_type type) { return hlo_type_in(type, HLO_ANY_SHAPE) ? types[type].size : 0; }
