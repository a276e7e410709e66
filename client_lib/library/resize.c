// Resizing, an axis at a time. Source positions are exact fractions, so no rounding picks the wrong
// element.
#include <inttypes.h>

#include "client_lib/library/support.h"

// Element i of the result comes from (step * i + offset) / denominator.
typedef struct {
  int64_t step, offset, denominator;
} mapping;

static mapping map_axis(int64_t from, int64_t to, hlo_resize_grid grid) {
  if (grid == HLO_GRID_HALF_PIXEL) return (mapping){2 * from, from - to, 2 * to};
  if (grid == HLO_GRID_ASYMMETRIC) return (mapping){from, 0, to};
  return (mapping){2 * (from - 1), 0, to > 1 ? 2 * (to - 1) : 2};
}

static hlo_op *numerators(hlo_op *x, mapping m, int64_t length) {
  hlo_op *places = hlo_iota(hlo_op_builder(x), HLO_S64, 1, &length, 0);
  return with_scalar(hlo_add, with_scalar(hlo_mul, places, (double)m.step), (double)m.offset);
}

static hlo_op *nearest(hlo_op *x, int axis, int64_t length, hlo_resize_grid grid) {
  mapping m = map_axis(hlo_op_dims(x)[axis], length, grid);
  if (grid != HLO_GRID_ASYMMETRIC) m.offset += m.denominator / 2;
  return hlo_take(x, with_scalar(hlo_div, numerators(x, m, length), (double)m.denominator), axis);
}

static hlo_op *linear(hlo_op *x, int axis, int64_t length, hlo_resize_grid grid) {
  int64_t from = hlo_op_dims(x)[axis];
  mapping m = map_axis(from, length, grid);
  hlo_op *position = with_scalar(hlo_max, numerators(x, m, length), 0);
  hlo_op *place = with_scalar(hlo_div, position, (double)m.denominator);
  hlo_op *excess = with_scalar(hlo_rem, position, (double)m.denominator);
  excess = replaced(excess, with_scalar(hlo_ge, place, (double)(from - 1)), 0);
  hlo_op *weight = with_scalar(hlo_div, hlo_convert(excess, hlo_op_type(x)), (double)m.denominator);
  weight = hlo_align(weight, hlo_op_rank(x), 1, &(int64_t){axis});

  hlo_op *before = hlo_take(x, place, axis);
  hlo_op *after = hlo_mul(hlo_take(x, with_scalar(hlo_add, place, 1), axis), weight);
  hlo_op *blend = hlo_add(hlo_mul(before, hlo_sub(hlo_scalar_like(x, 1), weight)), after);
  return hlo_select(with_scalar(hlo_eq, weight, 0), before, blend);  // 0 * inf would be NaN
}

static hlo_op *resize(const char *name, hlo_op *x, int rank, const int64_t *dims,
                      hlo_resize_grid grid,
                      hlo_op *(*along)(hlo_op *, int, int64_t, hlo_resize_grid)) {
  if (rank != hlo_op_rank(x) || (rank && !dims))
    return HLO_REFUSE(x, "%s: needs %d lengths", name, hlo_op_rank(x));
  if ((unsigned)grid > HLO_GRID_ASYMMETRIC)
    return HLO_REFUSE(x, "%s: %d is not a grid", name, (int)grid);
  for (int d = 0; x && d < rank; d++) {
    int64_t from = hlo_op_dims(x)[d], to = dims[d];
    if (to == from) continue;
    if (!from || to < 0 || from > INT32_MAX || to > INT32_MAX)
      return HLO_REFUSE(x, "%s: cannot take axis %d from %" PRId64 " to %" PRId64, name, d, from,
                        to);
    x = along(x, d, to, grid);
  }
  return x;
}

hlo_op *hlo_resize_nearest(hlo_op *x, int rank, const int64_t *dims, hlo_resize_grid grid) {
  if (!hlo_takes("resize-nearest", HLO_ANY_TYPE, x)) return NULL;
  return resize("resize-nearest", x, rank, dims, grid, nearest);
}

hlo_op *hlo_resize_linear(hlo_op *x, int rank, const int64_t *dims, hlo_resize_grid grid) {
  if (!hlo_takes("resize-linear", HLO_FLOATS, x)) return NULL;
  return narrowed(resize("resize-linear", widened(x), rank, dims, grid, linear), x);
}
