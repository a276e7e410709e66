// Bitcasts that change the width, as shifts. The least significant part comes first.
#include "fusion/expand/expand.h"

static hlo_op *split(hlo_draft d, hlo_op *x, hlo_type narrow, const hlo_shape *like) {
  int last = like->rank - 1;
  hlo_op *place = hlo_iota(d.b, hlo_op_type(x), like->rank, like->dims, last);
  hlo_op *shift = hlo_mul(place, hlo_scalar_like(x, 8 * hlo_type_size(narrow)));
  int64_t *dims = HLO_COPY(d.job, int64_t, like->dims, like->rank);
  dims[last] = 1;
  return hlo_convert(hlo_shift_right_logical(hlo_reshape(x, like->rank, dims), shift), narrow);
}

static hlo_op *join(hlo_draft d, hlo_op *x, hlo_type wide, const hlo_shape *like) {
  int size = hlo_type_size(x->shape->type);
  hlo_op *whole = NULL;
  for (int i = 0; i * size < hlo_type_size(wide); i++) {
    hlo_op *part = hlo_convert(hlo_slice_axis(d, x, like->rank, i, i + 1), wide);
    whole = i ? hlo_or(whole, hlo_shift_left(part, hlo_scalar_like(part, 8 * size * i))) : part;
  }
  return hlo_reshape_like(whole, like);
}

static hlo_op *retype(hlo_op *x, hlo_type type) {
  return hlo_op_type(x) == type ? x : hlo_bitcast_convert(x, type);
}

hlo_op *hlo_reinterpret(hlo_draft d, hlo_op *x, const hlo_shape *shape) {
  hlo_type from = hlo_type_unsigned(hlo_built(d, x)->shape->type),
           to = hlo_type_unsigned(shape->type);
  x = hlo_built(d, retype(x, from));
  if (from != to) x = (hlo_type_size(from) > hlo_type_size(to) ? split : join)(d, x, to, shape);
  return retype(x, shape->type);
}

hlo_op *hlo_expand_bitcast(hlo_draft d, const hlo_op *op) {
  return hlo_reinterpret(d, op->operands[0], op->shape);
}
