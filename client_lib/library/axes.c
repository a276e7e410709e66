// Ops that add, remove, cut or index one axis and leave the others alone.
#include "client_lib/library/support.h"

hlo_op *hlo_squeeze(hlo_op *x, int count, const int64_t *axes) {
  uint64_t set = 0;
  if (!hlo_takes_axes("squeeze", x, count, axes, &set)) return NULL;
  int64_t dims[HLO_MAX_RANK];
  int rank = 0;
  for (int d = 0; d < hlo_op_rank(x); d++) {
    int64_t length = hlo_op_dims(x)[d];
    bool named = set >> d & 1;
    if (named && length != 1 && count != HLO_ALL_AXES)
      return HLO_REFUSE(x, "squeeze: axis %d of %s does not have length 1", d, HLO_OP_TEXT(x));
    if (!named || length != 1) dims[rank++] = length;
  }
  return hlo_reshape(x, rank, dims);
}

hlo_op *hlo_expand_dims(hlo_op *x, int axis) {
  if (!hlo_takes("expand-dims", HLO_ANY_TYPE, x)) return NULL;
  int rank = hlo_op_rank(x) + 1;
  if (axis < -rank || axis >= rank)
    return HLO_REFUSE(x, "expand-dims: cannot add axis %d to %s", axis, HLO_OP_TEXT(x));
  if (axis < 0) axis += rank;
  int64_t dims[HLO_MAX_RANK + 1];
  for (int d = 0; d < rank; d++) dims[d] = d == axis ? 1 : hlo_op_dims(x)[d - (d > axis)];
  return hlo_reshape(x, rank, dims);
}

hlo_op *hlo_slice_in_dim(hlo_op *x, int axis, int64_t start, int64_t limit) {
  if (!hlo_takes_axis("slice-in-dim", x, &axis)) return NULL;
  int64_t starts[HLO_MAX_RANK] = {0}, limits[HLO_MAX_RANK];
  int rank = copy_dims(x, limits);
  starts[axis] = start;
  limits[axis] = limit;
  return hlo_slice(x, rank, starts, limits, NULL);
}

hlo_op *hlo_update_in_dim(hlo_op *x, hlo_op *update, int axis, hlo_op *start) {
  if (!hlo_takes_axis("update-in-dim", x, &axis)) return NULL;
  hlo_op *starts[HLO_MAX_RANK], *zero = hlo_scalar_like(start, 0);
  for (int d = 0; d < hlo_op_rank(x); d++) starts[d] = d == axis ? start : zero;
  return hlo_dynamic_update_slice(x, update, hlo_op_rank(x), starts);
}

hlo_op *hlo_take(hlo_op *x, hlo_op *indices, int axis) {
  if (!hlo_takes_axis("take", x, &axis)) return NULL;
  int64_t sizes[HLO_MAX_RANK], others[HLO_MAX_RANK];
  int rank = copy_dims(x, sizes), added = hlo_op_rank(indices);
  if (!sizes[axis]) return HLO_REFUSE(x, "take: axis %d of %s is empty", axis, HLO_OP_TEXT(x));
  sizes[axis] = 1;
  for (int d = 0; d < rank - 1; d++) others[d] = d < axis ? d : d + added;
  hlo_indexing indexing = {.window_dims = {rank - 1, others},
                           .collapsed_dims = HLO_ONE(axis),
                           .index_map = HLO_ONE(axis),
                           .index_vector_dim = added};
  return hlo_gather(x, indices, &indexing, rank, sizes);
}

hlo_op *hlo_one_hot(hlo_op *indices, int64_t depth, hlo_type type) {
  if (!hlo_takes("one-hot", HLO_INTEGERS, indices)) return NULL;
  if (depth < 0) return HLO_REFUSE(indices, "one-hot: the depth is negative");
  // In the indices' own type, the places might wrap round.
  bool small = hlo_type_size(hlo_op_type(indices)) <= 4 && depth <= INT32_MAX;
  hlo_op *column = hlo_expand_dims(as_type(indices, small ? HLO_S32 : HLO_S64), -1);
  hlo_op *places = hlo_iota(hlo_op_builder(column), hlo_op_type(column), 1, &depth, 0);
  return as_type(hlo_eq(column, places), type);
}
