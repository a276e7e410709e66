// The op library's checks of operands and axes.
#include "client_lib/library/support.h"

#include <inttypes.h>

bool hlo_takes(const char *name, unsigned types, hlo_op *x) {
  if (!hlo_builder_accepts(hlo_op_builder(x), name, 1, &x)) return false;
  return hlo_type_in(hlo_op_type(x), types) ||
         HLO_REFUSE(x, "%s: does not take %s", name, HLO_OP_TEXT(x));
}

bool hlo_takes_pair(const char *name, unsigned types, hlo_op *x, hlo_op *y) {
  if (!hlo_builder_accepts(hlo_op_builder(x ? x : y), name, 2, (hlo_op *[]){x, y}) ||
      !hlo_takes(name, types, x))
    return false;
  return hlo_op_type(x) == hlo_op_type(y) || HLO_REFUSE(x, "%s: %s and %s differ in element type",
                                                        name, HLO_OP_TEXT(x), HLO_OP_TEXT(y));
}

bool hlo_takes_axes(const char *name, hlo_op *x, int count, const int64_t *axes, uint64_t *set) {
  if (!hlo_takes(name, HLO_ANY_TYPE, x)) return false;
  int rank = hlo_op_rank(x);
  *set = count == HLO_ALL_AXES ? (UINT64_C(1) << rank) - 1 : 0;
  if (count < HLO_ALL_AXES || (count > 0 && !axes))
    return HLO_REFUSE(x, "%s: no list of %d axes", name, count);
  for (int i = 0; i < count; i++) {
    if (axes[i] < -rank || axes[i] >= rank)
      return HLO_REFUSE(x, "%s: %s has no axis %" PRId64, name, HLO_OP_TEXT(x), axes[i]);
    uint64_t bit = UINT64_C(1) << (axes[i] < 0 ? axes[i] + rank : axes[i]);
    if (*set & bit) return HLO_REFUSE(x, "%s: axis %" PRId64 " is repeated", name, axes[i]);
    *set |= bit;
  }
  return true;
}

bool hlo_takes_axis(const char *name, hlo_op *x, int *axis) {
  if (!hlo_takes_axes(name, x, 1, &(int64_t){*axis}, &(uint64_t){0})) return false;
  if (*axis < 0) *axis += hlo_op_rank(x);
  return true;
}
