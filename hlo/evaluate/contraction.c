// Dot and convolution: sums of products.
#include "hlo/evaluate/step.h"

// Floats accumulate wide and are rounded once. For other results, the factors are converted to the
// result's type, and the sum wraps.
typedef struct {
  hlo_wide inexact;
  uint64_t integer;
} sum;

static uint64_t as_integer(hlo_type type, hlo_cell factor) {
  uint64_t room = 0;
  hlo_put((hlo_cell){type, &room}, factor);
  return hlo_element_load(type, &room, 0);
}

// The position -1 is a convolution's padding: a zero, which still makes NaN of an infinity.
static void add_product(const hlo_step *s, sum *total, int64_t lhs, int64_t rhs) {
  hlo_cell x = lhs < 0 ? (hlo_cell){HLO_U8, &(uint8_t){0}} : hlo_operand_at(s, 0, lhs);
  hlo_cell y = hlo_operand_at(s, 1, rhs);
  hlo_type type = s->op->shape->type;
  if (!hlo_type_in(type, HLO_INEXACT))
    total->integer += as_integer(type, x) * as_integer(type, y);
  else if (hlo_type_in(type, HLO_COMPLEX))
    total->inexact += hlo_widen(x) * hlo_widen(y);
  else
    total->inexact += creall(hlo_widen(x)) * creall(hlo_widen(y));
}

static void put_sum(const hlo_step *s, int64_t position, sum total) {
  hlo_cell result = hlo_result_at(s, 0, position);
  if (hlo_type_in(result.type, HLO_INEXACT))
    hlo_put_wide(result, total.inexact);
  else
    hlo_put(result, (hlo_cell){HLO_U64, &total.integer});
}

// ---- Dot

// An operand's index for the result's, with zeros along the contracted dimensions. Its free
// dimensions are the result's from *next on.
static hlo_index dot_index(const hlo_shape *shape, hlo_ints batch, hlo_ints contracting,
                           const hlo_index *result, int *next) {
  hlo_index index = {0};
  for (int i = 0; i < batch.count; i++) index.at[batch.at[i]] = result->at[i];
  for (int d = 0; d < shape->rank; d++)
    if (!hlo_ints_contain(batch, d) && !hlo_ints_contain(contracting, d))
      index.at[d] = result->at[(*next)++];
  return index;
}

void hlo_evaluate_dot(hlo_step *s) {
  const hlo_shape *lhs = s->op->operands[0]->shape, *rhs = s->op->operands[1]->shape;
  const hlo_ints *lists = s->op->attributes;
  hlo_ints along_lhs = lists[HLO_DOT_LHS_CONTRACTING], along_rhs = lists[HLO_DOT_RHS_CONTRACTING];
  for (int64_t i = 0; i < s->op->shape->element_count; i++) {
    hlo_index result = hlo_index_at(s->op->shape, i);
    int next = lists[HLO_DOT_LHS_BATCH].count;
    hlo_index x = dot_index(lhs, lists[HLO_DOT_LHS_BATCH], along_lhs, &result, &next);
    hlo_index y = dot_index(rhs, lists[HLO_DOT_RHS_BATCH], along_rhs, &result, &next);
    sum total = {0};
    for (bool more = lhs->element_count; more; more = hlo_index_advance_along(&x, lhs, along_lhs)) {
      add_product(s, &total, hlo_index_position(lhs, &x), hlo_index_position(rhs, &y));
      hlo_index_advance_along(&y, rhs, along_rhs);
    }
    put_sum(s, i, total);
  }
}

// ---- Convolution

static sum convolve_at(const hlo_step *s, const hlo_index *result) {
  const hlo_op *op = s->op;
  const hlo_shape *input = op->operands[0]->shape, *kernel = op->operands[1]->shape;
  const int64_t *of_input = hlo_step_list(s, HLO_CONVOLUTION_INPUT_DIMS);
  const int64_t *of_kernel = hlo_step_list(s, HLO_CONVOLUTION_KERNEL_DIMS);
  const int64_t *of_result = hlo_step_list(s, HLO_CONVOLUTION_OUTPUT_DIMS);

  // The output features are split evenly among the groups, of either kind.
  int64_t feature = result->at[of_result[1]], features = op->shape->dims[of_result[1]];
  int64_t feature_group = feature / (features / hlo_op_number(op, HLO_CONVOLUTION_FEATURE_GROUPS));
  int64_t batch_group = feature / (features / hlo_op_number(op, HLO_CONVOLUTION_BATCH_GROUPS));
  hlo_index x = {0}, tap = {0};
  x.at[of_input[0]] = batch_group * op->shape->dims[of_result[0]] + result->at[of_result[0]];
  tap.at[of_kernel[1]] = feature;

  sum total = {0};
  hlo_ints spatial = {.count = kernel->rank - 2, .at = of_kernel + 2};
  for (bool more = kernel->element_count; more;
       more = hlo_index_advance_along(&tap, kernel, spatial)) {
    for (int d = 0; d < spatial.count; d++) {
      int64_t k = tap.at[spatial.at[d]];
      if (hlo_step_list(s, HLO_WINDOW_REVERSAL)[d]) k = kernel->dims[spatial.at[d]] - 1 - k;
      x.at[of_input[2 + d]] = hlo_window_coordinate(s, d, result->at[of_result[2 + d]], k);
    }
    for (int64_t i = 0, count = kernel->dims[of_kernel[0]]; i < count; i++) {
      x.at[of_input[1]] = feature_group * count + i;
      tap.at[of_kernel[0]] = i;
      add_product(s, &total, hlo_index_position(input, &x), hlo_index_position(kernel, &tap));
    }
  }
  return total;
}

void hlo_evaluate_convolution(hlo_step *s) {
  for (int64_t i = 0; i < s->op->shape->element_count; i++) {
    hlo_index result = hlo_index_at(s->op->shape, i);
    put_sum(s, i, convolve_at(s, &result));
  }
}
