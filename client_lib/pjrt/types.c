// PJRT's codes for element types.
#include "client_lib/pjrt/plugin.h"

// By code, each with its name in HLO text.
static const char *const names[] = {
    "invalid",    "pred",   "s8",       "s16",           "s32",
    "s64",        "u8",     "u16",      "u32",           "u64",
    "f16",        "f32",    "f64",      "bf16",          "c64",
    "c128",       "f8e5m2", "f8e4m3fn", "f8e4m3b11fnuz", "f8e5m2fnuz",
    "f8e4m3fnuz", "s4",     "u4",       "token",         "s2",
    "u2",         "f8e4m3", "f8e3m4",   "f8e8m0fnu",     "f4e2m1fn",
    "s1",         "u1"};
enum { NAME_COUNT = sizeof names / sizeof *names };

static const int codes[] = {[HLO_PRED] = 1,  [HLO_S8] = 2,   [HLO_S16] = 3,   [HLO_S32] = 4,
                            [HLO_S64] = 5,   [HLO_U8] = 6,   [HLO_U16] = 7,   [HLO_U32] = 8,
                            [HLO_U64] = 9,   [HLO_F16] = 10, [HLO_F32] = 11,  [HLO_F64] = 12,
                            [HLO_BF16] = 13, [HLO_C64] = 14, [HLO_C128] = 15, [HLO_TOKEN] = 23};

int pjrt_type_code(hlo_type type) { return codes[type]; }

pjrt_error *pjrt_read_type(int code, hlo_type *type) {
  if (code < 0 || code >= NAME_COUNT)
    return pjrt_fail(HLO_UNSUPPORTED, "PJRT's element type %d is not supported", code);
  *type = hlo_type_from_name(names[code]);
  if (*type != HLO_INVALID_TYPE) return NULL;
  return pjrt_fail(HLO_UNSUPPORTED, "the element type %s is not supported", names[code]);
}
