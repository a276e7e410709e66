// Sums, means, extremes and their places, and running sums.
#include <math.h>

#include "client_lib/library/support.h"

hlo_op *hlo_combine_windows(hlo_op *x, hlo_binary_builder combine, double initial,
                            const hlo_window *window) {
  hlo_module *combiner = hlo_builder_combiner(x, combine);
  hlo_op *start = hlo_scalar_like(x, initial);
  hlo_op *result = hlo_reduce_window(hlo_op_builder(x), 1, &x, &start, combiner, window);
  hlo_module_destroy(combiner);
  return result;
}

// `axes` has a bit for each axis to reduce.
static hlo_op *combine_axes(hlo_op *x, hlo_binary_builder combine, double initial, uint64_t axes,
                            bool keep_dims) {
  int64_t dims[HLO_MAX_RANK], reduced[HLO_MAX_RANK];
  int rank = copy_dims(x, dims), count = 0;
  for (int d = 0; d < rank; d++) {
    if (!(axes >> d & 1)) continue;
    reduced[count++] = d;
    dims[d] = 1;
  }
  hlo_module *combiner = hlo_builder_combiner(x, combine);
  hlo_op *start = hlo_scalar_like(x, initial);
  hlo_op *result = hlo_reduce(hlo_op_builder(x), 1, &x, &start, combiner, count, reduced);
  hlo_module_destroy(combiner);
  return keep_dims ? hlo_reshape(result, rank, dims) : result;
}

// The set of axes that a list names, if x has one of `types`.
static bool check(const char *name, unsigned types, hlo_op *x, int count, const int64_t *axes,
                  uint64_t *set) {
  return hlo_takes(name, types, x) && hlo_takes_axes(name, x, count, axes, set);
}

hlo_op *hlo_reduce_sum(hlo_op *x, int count, const int64_t *axes, bool keep_dims) {
  uint64_t set = 0;
  if (!check("reduce-sum", HLO_ARITHMETIC, x, count, axes, &set)) return NULL;
  return combine_axes(x, hlo_add, 0, set, keep_dims);
}

hlo_op *hlo_reduce_max(hlo_op *x, int count, const int64_t *axes, bool keep_dims) {
  uint64_t set = 0;
  if (!check("reduce-max", HLO_NUMBERS, x, count, axes, &set)) return NULL;
  return combine_axes(x, hlo_max, -INFINITY, set, keep_dims);
}

hlo_op *hlo_reduce_min(hlo_op *x, int count, const int64_t *axes, bool keep_dims) {
  uint64_t set = 0;
  if (!check("reduce-min", HLO_NUMBERS, x, count, axes, &set)) return NULL;
  return combine_axes(x, hlo_min, INFINITY, set, keep_dims);
}

// The sum and its divisor are wide, since either may overflow a narrow type.
hlo_op *hlo_reduce_mean(hlo_op *x, int count, const int64_t *axes, bool keep_dims) {
  uint64_t set = 0;
  if (!check("reduce-mean", HLO_NUMBERS, x, count, axes, &set)) return NULL;
  hlo_type type = hlo_op_type(x);
  hlo_op *wide = hlo_type_in(type, HLO_FLOATS)
                     ? widened(x)
                     : as_type(x, hlo_type_in(type, HLO_SIGNED) ? HLO_S64 : HLO_U64);
  double terms = 1;
  for (int d = 0; d < hlo_op_rank(x); d++)
    if (set >> d & 1) terms *= (double)hlo_op_dims(x)[d];
  return narrowed(with_scalar(hlo_div, combine_axes(wide, hlo_add, 0, set, keep_dims), terms), x);
}

static hlo_op *place_of(const char *name, hlo_op *x, int axis, hlo_type type, bool greatest) {
  if (!hlo_takes(name, HLO_NUMBERS, x) || !hlo_takes_axis(name, x, &axis)) return NULL;
  int64_t length = hlo_op_dims(x)[axis];
  if (!length) return HLO_REFUSE(x, "%s: axis %d of %s is empty", name, axis, HLO_OP_TEXT(x));
  if (type != HLO_S64 && (type != HLO_S32 || length > INT32_MAX))
    return HLO_REFUSE(x, "%s: a place in %s is an s64%s", name, HLO_OP_TEXT(x),
                      length > INT32_MAX ? "" : " or an s32");
  int64_t along = axis;
  hlo_op *misses = hlo_ne(x, (greatest ? hlo_reduce_max : hlo_reduce_min)(x, 1, &along, true));
  misses = hlo_and(misses, hlo_eq(x, x));
  hlo_op *places = hlo_iota(hlo_op_builder(x), type, hlo_op_rank(x), hlo_op_dims(x), axis);
  return hlo_reduce_min(replaced(places, misses, INFINITY), 1, &along, false);
}

hlo_op *hlo_argmax(hlo_op *x, int axis, hlo_type type) {
  return place_of("argmax", x, axis, type, true);
}

hlo_op *hlo_argmin(hlo_op *x, int axis, hlo_type type) {
  return place_of("argmin", x, axis, type, false);
}

hlo_op *hlo_cumsum(hlo_op *x, int axis, bool exclusive, bool reverse) {
  if (!hlo_takes("cumsum", HLO_ARITHMETIC, x) || !hlo_takes_axis("cumsum", x, &axis)) return NULL;
  int rank = hlo_op_rank(x);
  int64_t length = hlo_op_dims(x)[axis];
  if (!length) return x;
  int64_t sizes[HLO_MAX_RANK], low[HLO_MAX_RANK] = {0}, high[HLO_MAX_RANK] = {0};
  int64_t *behind = reverse ? &high[axis] : &low[axis], *ahead = reverse ? &low[axis] : &high[axis];
  if (exclusive) {  // by a shift, since subtracting each element again would cancel
    *behind = 1;
    *ahead = -1;
    x = hlo_pad(x, hlo_scalar_like(x, 0), rank, low, high, NULL);
  }
  for (int d = 0; d < rank; d++) sizes[d] = d == axis ? length : 1;
  *behind = length - 1;
  *ahead = 0;
  hlo_window window = {.rank = rank, .sizes = sizes, .low = low, .high = high};
  return hlo_combine_windows(x, hlo_add, 0, &window);
}
