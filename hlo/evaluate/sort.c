// Sort and top-k, by a stable merge sort of positions.
#include <string.h>

#include "hlo/evaluate/step.h"

typedef struct {
  const hlo_step *step;
  hlo_scalar_call comparator;  // zero for top-k
  int64_t *order, *spare;      // each as long as a row
} sorter;

static sorter sorter_of(hlo_step *s, int64_t length) {
  return (sorter){.step = s,
                  .order = HLO_SCRATCH(s, int64_t, length),
                  .spare = HLO_SCRATCH(s, int64_t, length)};
}

static bool goes_before(const sorter *sort, int64_t a, int64_t b) {
  const hlo_step *s = sort->step;
  if (!sort->comparator.arguments) {
    hlo_type type = s->op->operands[0]->shape->type;
    int64_t x = hlo_order_key(type, hlo_element_load(type, s->operands[0], a));
    int64_t y = hlo_order_key(type, hlo_element_load(type, s->operands[0], b));
    return hlo_op_number(s->op, HLO_TOPK_LARGEST) ? x > y : x < y;
  }
  for (int k = 0; k < s->op->operand_count; k++) {
    hlo_put(sort->comparator.arguments[2 * k], hlo_operand_at(s, k, a));
    hlo_put(sort->comparator.arguments[2 * k + 1], hlo_operand_at(s, k, b));
  }
  return hlo_scalar_call_holds(&sort->comparator);
}

static void merge_sort(const sorter *sort, int64_t *order, int64_t count) {
  if (count < 2) return;
  int64_t half = count / 2;
  merge_sort(sort, order, half);
  merge_sort(sort, order + half, count - half);
  memcpy(sort->spare, order, (size_t)half * sizeof *order);
  for (int64_t left = 0, right = half, out = 0; left < half; out++) {
    bool overtakes = right < count && goes_before(sort, order[right], sort->spare[left]);
    order[out] = overtakes ? order[right++] : sort->spare[left++];
  }
}

static void sort_row(const sorter *sort, int64_t first, int64_t stride, int64_t length) {
  for (int64_t i = 0; i < length; i++) sort->order[i] = first + i * stride;
  merge_sort(sort, sort->order, length);
}

void hlo_evaluate_sort(hlo_step *s) {
  const hlo_shape *shape = hlo_step_shape(s, 0);
  int64_t dimension = hlo_op_number(s->op, HLO_SORT_DIMENSION);
  int64_t length = shape->dims[dimension], stride = hlo_index_stride(shape, dimension);
  sorter sort = sorter_of(s, length);
  sort.comparator = hlo_scalar_call_of(s, 0);
  for (int64_t row = 0; row < shape->element_count / length; row++) {
    int64_t first = row / stride * stride * length + row % stride;
    sort_row(&sort, first, stride, length);
    for (int k = 0; k < s->op->operand_count; k++)
      for (int64_t i = 0; i < length; i++)
        hlo_put(hlo_result_at(s, k, first + i * stride), hlo_operand_at(s, k, sort.order[i]));
  }
}

void hlo_evaluate_topk(hlo_step *s) {
  const hlo_shape *input = s->op->operands[0]->shape;
  int64_t length = input->dims[input->rank - 1], k = hlo_op_number(s->op, HLO_TOPK_K);
  sorter sort = sorter_of(s, length);
  for (int64_t row = 0; row < input->element_count / length; row++) {
    sort_row(&sort, row * length, 1, length);
    for (int64_t i = 0; i < k; i++) {
      hlo_put(hlo_result_at(s, 0, row * k + i), hlo_operand_at(s, 0, sort.order[i]));
      hlo_element_store(HLO_S32, s->results[1], row * k + i, (uint64_t)(sort.order[i] % length));
    }
  }
}
