// The rules of pooling and scans: reduce-window and select-and-scatter.
#include "builder/state.h"
#include "client_lib/gradient/backward.h"
#include "fusion/expand/scan.h"

static const int64_t *list(const hlo_op *op, int attribute) { return op->attributes[attribute].at; }

hlo_window hlo_transposed_window(hlo_job *job, const hlo_op *op, const int64_t *operand_lengths,
                                 const int64_t *result_lengths) {
  int rank = op->attributes[HLO_WINDOW_SIZES].count;
  int64_t *low = HLO_NEW(job, int64_t, rank), *high = HLO_NEW(job, int64_t, rank);
  hlo_window w = {.rank = rank,
                  .sizes = list(op, HLO_WINDOW_SIZES),
                  .strides = list(op, HLO_WINDOW_BASE_DILATIONS),
                  .low = low,
                  .high = high,
                  .base_dilations = list(op, HLO_WINDOW_STRIDES),
                  .window_dilations = list(op, HLO_WINDOW_DILATIONS)};
  for (int i = 0; i < rank; i++) {
    int64_t before = list(op, HLO_WINDOW_LOW)[i];
    low[i] = hlo_dilated_length(w.sizes[i], w.window_dilations[i]) - 1 - before;
    high[i] = hlo_dilated_length(operand_lengths[i], w.strides[i]) + before -
              hlo_dilated_length(result_lengths[i], w.base_dilations[i]);
  }
  return w;
}

static void pull_back_sum(const hlo_turn *t) {
  hlo_draft d = t->to.d;
  const hlo_op *op = t->op;
  hlo_window window =
      hlo_transposed_window(d.job, op, op->operands[0]->shape->dims, op->shape->dims);
  hlo_op *zero = hlo_scalar_like(t->g, 0);
  hlo_give(t, 0, hlo_reduce_window(d.b, 1, &t->g, &zero, op->callees[0], &window));
}

// The first extreme of each window gets the gradient, unless the initial value beats it.
static void pull_back_extreme(const hlo_turn *t, hlo_direction keeps_earlier) {
  hlo_draft d = t->to.d, test = hlo_draft_begin(d.job, "keeps_earlier", NULL);
  hlo_op *y = t->op;
  hlo_type type = y->shape->type;
  hlo_op *earlier = hlo_parameter(test.b, 0, type, 0, NULL, NULL);
  hlo_op *later = hlo_parameter(test.b, 1, type, 0, NULL, NULL);
  const hlo_module *select =
      hlo_draft_finish(test, hlo_compare(earlier, later, keeps_earlier, false));
  hlo_window window = {.rank = y->shape->rank,
                       .sizes = list(y, HLO_WINDOW_SIZES),
                       .strides = list(y, HLO_WINDOW_STRIDES),
                       .low = list(y, HLO_WINDOW_LOW),
                       .high = list(y, HLO_WINDOW_HIGH)};
  hlo_op *g = hlo_masked(hlo_ne(y, y->operands[1]), t->g);
  hlo_give(t, 0,
           hlo_select_and_scatter(y->operands[0], g, hlo_scalar_like(g, 0), select,
                                  hlo_plain_combiner(d.job, HLO_OP_ADD, type), &window));
}

// Each round combines every element with the one at twice the last distance. The initial value is
// taken to make no difference when it is repeated.
static hlo_op *expand_by_doubling(hlo_draft d, const hlo_op *op) {
  int count = op->operand_count / 2, axis = hlo_scanned_axis(op);
  const hlo_shape *shape = op->operands[0]->shape;
  int64_t length = shape->dims[axis];
  bool is_forward = list(op, HLO_WINDOW_LOW)[axis] != 0;
  hlo_op **left = HLO_NEW(d.job, hlo_op *, count), **right = HLO_NEW(d.job, hlo_op *, count);
  for (int i = 0; i < count; i++)
    left[i] = hlo_broadcast(op->operands[count + i], shape->rank, shape->dims);
  hlo_op **initial = HLO_COPY(d.job, hlo_op *, left, count);
  hlo_op **x = HLO_COPY(d.job, hlo_op *, op->operands, count);
  for (int64_t distance = 1; distance < length; distance *= 2) {
    for (int i = 0; i < count; i++) {
      left[i] = hlo_slice_axis(d, x[i], axis, 0, length - distance);
      right[i] = hlo_slice_axis(d, x[i], axis, distance, length);
    }
    hlo_op **pairs = hlo_combine_arrays(d, op->callees[0], count, left, right);
    for (int i = 0; i < count; i++) {
      int64_t start = is_forward ? 0 : length - distance;
      hlo_op *parts[2] = {pairs[i], pairs[i]};
      parts[!is_forward] = hlo_slice_axis(d, x[i], axis, start, start + distance);
      x[i] = hlo_concatenate(d.b, 2, parts, axis);
    }
  }
  return hlo_as_result(d, count, hlo_combine_arrays(d, op->callees[0], count, initial, x));
}

// For each window, a row with the row-major positions of its elements in the padded operand.
static hlo_op *window_positions(hlo_draft d, const hlo_op *op, const hlo_shape *padded) {
  const hlo_shape *y = hlo_first_array(op->shape);
  const int64_t *sizes = list(op, HLO_WINDOW_SIZES);
  hlo_op *starts = hlo_scalar(d.b, HLO_S64, 0), *offsets = starts;
  int64_t pitch = 1, size = 1;
  for (int i = y->rank - 1; i >= 0; pitch *= padded->dims[i--]) {
    double stride = (double)list(op, HLO_WINDOW_STRIDES)[i] * (double)pitch;
    double dilation = (double)list(op, HLO_WINDOW_DILATIONS)[i] * (double)pitch;
    hlo_op *start = hlo_iota(d.b, HLO_S64, y->rank, y->dims, i);
    starts = hlo_add(starts, hlo_mul(start, hlo_scalar_like(start, stride)));
    hlo_op *offset = hlo_iota(d.b, HLO_S64, y->rank, sizes, i);
    offsets = hlo_add(offsets, hlo_mul(offset, hlo_scalar_like(offset, dilation)));
    size *= sizes[i];
  }
  starts = hlo_reshape(starts, HLO_INTS(y->element_count, 1));
  return hlo_add(starts, hlo_reshape(offsets, 1, &size));
}

// Any reduce-window is a reduce of a copy of each window.
static hlo_op *expand_by_copying(hlo_draft d, const hlo_op *op) {
  int count = op->operand_count / 2, rank = op->operands[0]->shape->rank;
  int64_t holes[HLO_MAX_RANK];
  for (int i = 0; i < rank; i++) holes[i] = list(op, HLO_WINDOW_BASE_DILATIONS)[i] - 1;
  hlo_indexing indexing = {
      .collapsed_dims = {HLO_INTS(0)}, .index_map = {HLO_INTS(0)}, .index_vector_dim = 2};
  hlo_op **rows = HLO_NEW(d.job, hlo_op *, count), *const *initial = op->operands + count;
  for (int i = 0; i < count; i++) {
    hlo_op *x = hlo_built(d, hlo_pad(op->operands[i], initial[i], rank, list(op, HLO_WINDOW_LOW),
                                     list(op, HLO_WINDOW_HIGH), holes));
    hlo_op *positions = window_positions(d, op, x->shape);
    rows[i] =
        hlo_gather(hlo_reshape(x, 1, &x->shape->element_count), positions, &indexing, HLO_INTS(1));
  }
  hlo_op **results =
      hlo_split_leaves(d, hlo_reduce(d.b, count, rows, initial, op->callees[0], HLO_INTS(1)));
  for (int i = 0; i < count; i++)
    results[i] = hlo_reshape_like(results[i], hlo_first_array(op->shape));
  return hlo_as_result(d, count, results);
}

static bool is_dilated(const hlo_op *op) {
  for (int i = 0; i < op->operands[0]->shape->rank; i++)
    if (list(op, HLO_WINDOW_BASE_DILATIONS)[i] > 1 || list(op, HLO_WINDOW_DILATIONS)[i] > 1)
      return true;
  return false;
}

void hlo_backward_reduce_window(const hlo_turn *t) {
  const hlo_op *op = t->op;
  hlo_opcode opcode = hlo_combining_opcode(op->callees[0]);
  bool is_plain = true;  // no initial value wants a gradient
  for (int i = op->operand_count / 2; i < op->operand_count; i++) is_plain &= !hlo_wants(t, i);
  if (is_plain && opcode == HLO_OP_ADD)
    pull_back_sum(t);
  else if (is_plain && hlo_scanned_axis(op) >= 0)
    hlo_pull_back_expanded(t, expand_by_doubling);
  else if (is_plain && (opcode == HLO_OP_MAX || opcode == HLO_OP_MIN) && !is_dilated(op) &&
           hlo_type_in(op->shape->type, HLO_FLOATS))
    pull_back_extreme(t, opcode == HLO_OP_MAX ? HLO_GE : HLO_LE);
  else
    hlo_pull_back_expanded(t, expand_by_copying);
}

void hlo_backward_select_and_scatter(const hlo_turn *t) {
  hlo_pull_back_expanded(t, hlo_expand_select_and_scatter);
}
