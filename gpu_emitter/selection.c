// The routine that finds the least keys of short rows, in order. A work-group sorts whole rows in
// its common memory with a bitonic network, and ties go to the earlier place.
#include "fusion/kernel/index.h"
#include "fusion/kernel/items.h"
#include "fusion/kernel/notation.h"
#include "fusion/routine.h"
#include "gpu_emitter/emitter.h"

typedef struct selection {
  hlo_emitter e;
  int64_t rows, length, kept;
  int64_t padded, size;  // powers of two: the elements of one row, and of the rows of a group
  val item, first_row, keys, places;
} selection;

static val number(const selection *s, int64_t x) { return word(s->item, (uint64_t)x); }

static val load(selection *s, val array, val index) {
  return hlo_emit_load_at(&s->e, array, index, array->type);
}

// Begins a loop in which the items count to `count` together, and perhaps further.
static val begin_counting(const selection *s, int64_t count, val *position) {
  int items = s->item->function->item_count;
  val loop = hlo_ir_begin_loop(number(s, hlo_ceil_div(count, items)));
  *position = hlo_index_add(s->item, items, loop);
  return loop;
}

// Places past a row's end have the greatest key, and lose the tie.
static void fetch_rows(selection *s, val input) {
  val at = NULL, loop = begin_counting(s, s->size, &at), place = hlo_index_modulo(at, s->padded);
  val row = lesser(add(s->first_row, hlo_index_divide(at, s->padded)), number(s, s->rows - 1));
  val last = number(s, s->length - 1);
  val key = load(s, input, hlo_index_add(lesser(place, last), s->length, row));
  hlo_emit_store_at(&s->e, s->keys, at, choose(le(place, last), key, word(key, UINT64_MAX)));
  hlo_emit_store_at(&s->e, s->places, at, cast(place, HLO_U16));
  hlo_ir_end_loop(loop);
}

// Orders each element whose bit `half` is clear with the one whose place differs by `mask`.
static void exchange(selection *s, val half, val mask) {
  val pair = NULL, loop = begin_counting(s, s->size / 2, &pair), keys[2], places[2];
  pair = cast(pair, HLO_U32);
  val low = sub(add(pair, pair), bit_and(pair, sub(half, word(half, 1))));
  val at[] = {hlo_ir_index(low, s->size), hlo_ir_index(bit_xor(low, mask), s->size)};
  for (int i = 0; i < 2; i++) {
    keys[i] = load(s, s->keys, at[i]);
    places[i] = load(s, s->places, at[i]);
  }
  val stays = bit_or(lt(keys[0], keys[1]), bit_and(eq(keys[0], keys[1]), lt(places[0], places[1])));
  for (int i = 0; i < 2; i++) {
    hlo_emit_store_at(&s->e, s->keys, at[i], choose(stays, keys[i], keys[!i]));
    hlo_emit_store_at(&s->e, s->places, at[i], choose(stays, places[i], places[!i]));
  }
  hlo_ir_end_loop(loop);
}

// Two sorted runs merge by meeting back to front, and then at half the distance each time.
static void sort_rows(selection *s) {
  hlo_function *kernel = s->item->function;
  HLO_LIST(uint32_t) steps = {0};  // a half and a mask for each
  for (uint32_t run = 1; run < s->padded; run *= 2) {
    for (uint32_t half = run; half; half /= 2) {
      HLO_PUSH(kernel->unit->job, steps, half);
      HLO_PUSH(kernel->unit->job, steps, half == run ? 2 * run - 1 : half);
    }
  }
  val table = hlo_ir_make(
      kernel,
      &(hlo_value){
          .primitive = HLO_IR_TABLE, .type = HLO_U32, .size = steps.count, .data = steps.at});
  val step = hlo_ir_begin_loop(number(s, steps.count / 2)), entry = add(step, step);
  exchange(s, load(s, table, entry), load(s, table, add(entry, number(s, 1))));
  hlo_barrier(kernel);
  hlo_ir_end_loop(step);
}

static void write_rows(selection *s, val keys, val places) {
  int64_t most_rows = s->size / s->padded;
  val rows = lesser(sub(number(s, s->rows), s->first_row), number(s, most_rows));
  val at = NULL, loop = begin_counting(s, most_rows * s->kept, &at);
  val guard = hlo_begin_guard(hlo_index_add(sub(number(s, 0), at), s->kept, rows));
  val from = hlo_index_add(at, s->padded - s->kept, hlo_index_divide(at, s->kept));
  val to = hlo_index_add(at, s->kept, s->first_row);
  if (keys) hlo_emit_store_at(&s->e, keys, to, load(s, s->keys, from));
  hlo_emit_store_at(&s->e, places, to, cast(load(s, s->places, from), HLO_S32));
  hlo_ir_end_loop(guard);
  hlo_ir_end_loop(loop);
}

hlo_function *hlo_gpu_selection(hlo_unit *unit, const hlo_module *callee, int most_items) {
  const hlo_op *topk = hlo_main_op(callee);
  const hlo_shape *shape = topk->operands[0]->shape;
  selection s = {.length = shape->dims[shape->rank - 1], .kept = hlo_op_number(topk, HLO_TOPK_K)};
  s.rows = shape->element_count / s.length;
  for (s.padded = 2; s.padded < s.length;) s.padded *= 2;
  for (s.size = s.padded; s.size < 2 * (int64_t)most_items && s.size < s.rows * s.padded;)
    s.size *= 2;

  hlo_stages *buffers = hlo_stages_create(unit);
  hlo_function *kernel = buffers->graph;
  val input = hlo_stages_input(buffers, shape->type, shape->element_count);
  val keys =
      topk == callee->root ? hlo_stages_output_buffer(buffers, shape->type, s.rows * s.kept) : NULL;
  val places = hlo_stages_output_buffer(buffers, HLO_S32, s.rows * s.kept);
  kernel->item_count = hlo_covering_power(s.size / 2, most_items);
  kernel->task_count = hlo_ceil_div(s.rows, s.size / s.padded);

  const hlo_schedule plain = {0};
  const hlo_point point = {.lanes = 1, .lane_axis = -1};
  s.e = hlo_emitter_at(kernel, &plain, &point, NULL);
  s.item = hlo_item_number(kernel);
  val task = hlo_ir_make(
      kernel,
      &(hlo_value){.primitive = HLO_IR_TASK, .type = HLO_INDEX, .size = kernel->task_count});
  s.first_row = hlo_index_add(number(&s, 0), s.size / s.padded, task);
  s.keys = hlo_common_array(kernel, shape->type, s.size, 0);
  s.places = hlo_common_array(kernel, HLO_U16, s.size, 1);

  fetch_rows(&s, input);
  hlo_barrier(kernel);
  sort_rows(&s);
  write_rows(&s, keys, places);
  hlo_function_finish(kernel);
  return kernel;
}
