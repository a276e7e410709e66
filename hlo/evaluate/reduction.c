// Map, the reductions and select-and-scatter. Each applies its callee in row-major order.
#include "hlo/evaluate/step.h"

void hlo_evaluate_map(hlo_step *s) {
  hlo_scalar_call function = hlo_scalar_call_of(s, 0);
  for (int64_t i = 0; i < s->op->shape->element_count; i++) {
    for (int k = 0; k < s->op->operand_count; k++)
      hlo_put(function.arguments[k], hlo_operand_at(s, k, i));
    hlo_scalar_call_run(&function);
    hlo_put(hlo_result_at(s, 0, i), function.results[0]);
  }
}

// ---- One result of a reduction

typedef struct {
  const hlo_step *step;
  int count;                 // of inputs
  hlo_scalar_call combiner;  // its first arguments are the running results
  // A plain sum or product of floats runs in `total` instead, and is rounded once.
  bool is_sum, is_product;
  hlo_wide total;
} accumulator;

static accumulator accumulator_of(hlo_step *s) {
  const hlo_op *lone = hlo_reorderable_op(s->op->callees[0]);
  bool rounds = lone && hlo_type_in(lone->shape->type, HLO_INEXACT);
  return (accumulator){.step = s,
                       .count = s->op->operand_count / 2,
                       .combiner = hlo_scalar_call_of(s, 0),
                       .is_sum = rounds && lone->opcode == HLO_OP_ADD,
                       .is_product = rounds && lone->opcode == HLO_OP_MUL};
}

// Input k's element at a position, or at -1 its initial value.
static hlo_cell input_at(const accumulator *a, int k, int64_t position) {
  return position < 0 ? hlo_operand_at(a->step, a->count + k, 0)
                      : hlo_operand_at(a->step, k, position);
}

static void begin(accumulator *a) {
  for (int k = 0; k < a->count; k++) hlo_put(a->combiner.arguments[k], input_at(a, k, -1));
  a->total = hlo_widen(a->combiner.arguments[0]);
}

static void include(accumulator *a, int64_t position) {
  hlo_cell *elements = a->combiner.arguments + a->count;
  for (int k = 0; k < a->count; k++) hlo_put(elements[k], input_at(a, k, position));
  if (a->is_sum)
    a->total += hlo_widen(elements[0]);
  else if (a->is_product && hlo_type_in(elements[0].type, HLO_COMPLEX))
    a->total *= hlo_widen(elements[0]);
  else if (a->is_product)  // a complex product could turn NaN into infinity, or lose a zero's sign
    a->total = creall(a->total) * creall(hlo_widen(elements[0]));
  else
    hlo_scalar_call_accumulate(&a->combiner, a->count);
}

static void finish(const accumulator *a, int64_t position) {
  if (a->is_sum || a->is_product) hlo_put_wide(a->combiner.arguments[0], a->total);
  for (int k = 0; k < a->count; k++)
    hlo_put(hlo_result_at(a->step, k, position), a->combiner.arguments[k]);
}

void hlo_evaluate_reduce(hlo_step *s) {
  const hlo_shape *input = s->op->operands[0]->shape;
  int64_t kept_dims[HLO_MAX_RANK], reduced_dims[HLO_MAX_RANK];
  hlo_ints kept = {.at = kept_dims}, reduced = {.at = reduced_dims};
  for (int d = 0; d < input->rank; d++) {
    if (hlo_ints_contain(s->op->attributes[HLO_REDUCE_DIMENSIONS], d))
      reduced_dims[reduced.count++] = d;
    else
      kept_dims[kept.count++] = d;
  }
  accumulator a = accumulator_of(s);
  hlo_index index = {0};
  for (int64_t i = 0; i < hlo_step_shape(s, 0)->element_count; i++) {
    begin(&a);
    for (bool more = input->element_count; more;
         more = hlo_index_advance_along(&index, input, reduced))
      include(&a, hlo_index_position(input, &index));
    finish(&a, i);
    hlo_index_advance_along(&index, input, kept);
  }
}

// ---- Windows

// The first operand's position under a tap, or -1 in the padding and the holes.
static int64_t tap_position(const hlo_step *s, const hlo_index *window, const hlo_index *tap) {
  const hlo_shape *input = s->op->operands[0]->shape;
  hlo_index index;
  for (int d = 0; d < input->rank; d++)
    index.at[d] = hlo_window_coordinate(s, d, window->at[d], tap->at[d]);
  return hlo_index_position(input, &index);
}

static bool next_tap(const hlo_step *s, hlo_index *tap) {
  hlo_ints sizes = s->op->attributes[HLO_WINDOW_SIZES];
  return hlo_index_advance(tap, sizes.count, sizes.at);
}

void hlo_evaluate_reduce_window(hlo_step *s) {
  const hlo_shape *shape = hlo_step_shape(s, 0);
  accumulator a = accumulator_of(s);
  for (int64_t i = 0; i < shape->element_count; i++) {
    hlo_index window = hlo_index_at(shape, i), tap = {0};
    begin(&a);
    do include(&a, tap_position(s, &window, &tap));
    while (next_tap(s, &tap));
    finish(&a, i);
  }
}

// Padding is never selected, so a window that holds nothing else gives -1.
static int64_t selected_position(const hlo_step *s, const hlo_scalar_call *select,
                                 const hlo_index *window) {
  int64_t selected = -1;
  hlo_index tap = {0};
  do {
    int64_t position = tap_position(s, window, &tap);
    if (position < 0) continue;
    hlo_put(select->arguments[1], hlo_operand_at(s, 0, position));
    if (selected >= 0 && hlo_scalar_call_holds(select)) continue;
    hlo_put(select->arguments[0], select->arguments[1]);
    selected = position;
  } while (next_tap(s, &tap));
  return selected;
}

void hlo_evaluate_select_and_scatter(hlo_step *s) {
  for (int64_t i = 0; i < s->op->shape->element_count; i++)
    hlo_put(hlo_result_at(s, 0, i), hlo_operand_at(s, 2, 0));
  hlo_scalar_call select = hlo_scalar_call_of(s, HLO_SELECT_CALLEE);
  hlo_scalar_call scatter = hlo_scalar_call_of(s, HLO_SCATTER_CALLEE);
  const hlo_shape *source = s->op->operands[1]->shape;
  for (int64_t i = 0; i < source->element_count; i++) {
    hlo_index window = hlo_index_at(source, i);
    int64_t target = selected_position(s, &select, &window);
    if (target < 0) continue;
    hlo_put(scatter.arguments[0], hlo_result_at(s, 0, target));
    hlo_put(scatter.arguments[1], hlo_operand_at(s, 1, i));
    hlo_scalar_call_run(&scatter);
    hlo_put(hlo_result_at(s, 0, target), scatter.results[0]);
  }
}
