#include "fusion/kernel/items.h"

#include "fusion/kernel/elementwise.h"
#include "fusion/kernel/index.h"
#include "fusion/kernel/notation.h"

// Shares that an item adds up between two barriers, and at the end, when all items do the same.
enum { SHARES_IN_A_STEP = 8, LAST_SHARES = 4 };

void hlo_barrier(hlo_function *kernel) {
  hlo_ir_make(kernel, &(hlo_value){.primitive = HLO_IR_BARRIER, .type = HLO_PRED});
}

static val item_place(hlo_function *kernel, int spacing, int64_t count, val guard) {
  if (count == 1 && !guard) return hlo_index_constant(kernel, 0);
  return hlo_ir_make(kernel, &(hlo_value){.primitive = HLO_IR_ITEM,
                                          .type = HLO_INDEX,
                                          .bits = (uint64_t)spacing,
                                          .size = count,
                                          .operand_count = guard != NULL,
                                          .operands = &guard});
}

val hlo_item_number(hlo_function *kernel) {
  return item_place(kernel, 1, kernel->item_count, NULL);
}

val hlo_begin_guard(val room) {
  return hlo_ir_begin_loop(lesser(greater(room, word(room, 0)), word(room, 1)));
}

val hlo_enter_items(hlo_loop loop, hlo_tile *tile) {
  hlo_function *kernel = tile->origin->function;
  int spacing = loop.spacing ? loop.spacing : 1;
  int64_t trips = hlo_ceil_div(tile->size, loop.step);
  int64_t places = loop.wraps ? trips : kernel->item_count / spacing;
  val room = hlo_index_add(tile->span, -loop.step, item_place(kernel, spacing, places, NULL));
  val guard = room->low > 0 ? NULL : hlo_begin_guard(room);
  // The position depends on the guard, so that no read is hoisted out of it.
  val place = item_place(kernel, spacing, hlo_least(trips, places), guard);
  val span = hlo_index_constant(kernel, loop.step);
  if (tile->span->multiple % loop.step)
    span = lesser(hlo_index_add(tile->span, -loop.step, place), span);
  *tile = (hlo_tile){hlo_index_add(tile->origin, loop.step, place), span, .size = loop.step};
  return guard;
}

val hlo_common_array(hlo_function *kernel, hlo_type type, int64_t size, uint64_t name) {
  return hlo_ir_make(
      kernel, &(hlo_value){.primitive = HLO_IR_COMMON, .type = type, .size = size, .bits = name});
}

// The combination of `count` shares, `distance` elements apart from `first` on.
static val *add_shares(hlo_emitter *e, const hlo_value *reduction, const val *arrays, val first,
                       int count, int64_t distance) {
  int parts = hlo_combiner_of(reduction)->count;
  val *sums = HLO_NEW(first->function->unit->job, val, 2 * parts), *values = sums + parts;
  for (int share = 0; share < count; share++) {
    val index = add(first, word(first, (uint64_t)(share * distance)));
    for (int i = 0; i < parts; i++) {
      sums[i] = values[i];
      values[i] = hlo_emit_load_at(e, arrays[i], index, reduction->operands[i]->type);
    }
    if (share) hlo_emit_combine(e, reduction, sums);
  }
  return values;
}

void hlo_gather_shares(hlo_emitter *e, const hlo_value *reduction, const hlo_storage *shares,
                       int spacing) {
  hlo_function *kernel = e->copier.into;
  int parts = hlo_combiner_of(reduction)->count, items = kernel->item_count;
  int64_t lanes = e->point->lanes;
  val *arrays = HLO_NEW(kernel->unit->job, val, parts), item = hlo_item_number(kernel);
  val own = hlo_index_add(hlo_emit_lane(e), lanes, item);
  for (int i = 0; i < parts; i++) {
    arrays[i] = hlo_common_array(kernel, shares[i].array->type, items * lanes, 2 * (uint64_t)i);
    hlo_emit_store_at(e, arrays[i], own,
                      hlo_emit_load(e, &shares[i], reduction->operands[i]->type));
  }
  hlo_barrier(kernel);

  int holders = items;
  while (holders > LAST_SHARES * spacing) {
    holders /= SHARES_IN_A_STEP;
    val guard = hlo_begin_guard(sub(word(item, (uint64_t)holders), item));
    val *sums = add_shares(e, reduction, arrays, own, SHARES_IN_A_STEP, holders * lanes);
    for (int i = 0; i < parts; i++) hlo_emit_store_at(e, arrays[i], own, sums[i]);
    hlo_ir_end_loop(guard);
    hlo_barrier(kernel);
  }
  val first = hlo_index_add(hlo_emit_lane(e), lanes, item_place(kernel, 1, spacing, NULL));
  val *sums = add_shares(e, reduction, arrays, first, holders / spacing, spacing * lanes);
  for (int i = 0; i < parts; i++) hlo_emit_store(e, &shares[i], sums[i]);
  hlo_barrier(kernel);  // the next results use the same arrays
}

hlo_storage hlo_common_storage(hlo_function *kernel, const hlo_stage *stage,
                               const hlo_point *start) {
  hlo_job *job = kernel->unit->job;
  const hlo_value *x = stage->values.at[0];
  const hlo_loop loops[] = {{stage->layout[0], .step = 1}, {stage->layout[1], .step = 1}};
  int64_t width = start->tiles[loops[1].axis].size, strides[] = {width + HLO_COMMON_PADDING, 1};
  // The odd name keeps it apart from the arrays for shares.
  return (hlo_storage){
      hlo_common_array(kernel, hlo_memory_type(x->type),
                       start->tiles[loops[0].axis].size * strides[0],
                       2 * (uint64_t)(stage->layout[1] + HLO_MAX_AXES * (int64_t)x->id) + 1),
      HLO_COPY(job, hlo_loop, loops, 2),
      2,
      HLO_COPY(job, int64_t, strides, 2),
      .lanes = (int)width,
      .start = *start};
}
