// Lowers reductions. Each serial loop over a reduced axis has an accumulator of its own, which
// covers the loops inside it and is merged into the next one out when it ends. That one rule gives
// partial sums in lanes, register tiles, and summation in blocks.
#include "fusion/kernel/items.h"
#include "fusion/kernel/nest.h"

static val initial_value(const nest *n, hlo_emitter *e, int part) {
  return hlo_emit(e, n->reduction->operands[part_count(n->reduction) + part]);
}

static void fill_body(const nest *n, hlo_emitter *e) {
  for (int i = 0; i < part_count(n->reduction); i++)
    hlo_emit_store(e, &n->target[i], initial_value(n, e, i));
}

static void accumulate_body(const nest *n, hlo_emitter *e) {
  int count = part_count(n->reduction);
  val *sums = HLO_NEW(e->copier.into->unit->job, val, 2 * count), *values = sums + count;
  val active = hlo_emit_lane_count(e);
  bool across_lanes = is_reduced(n, e->point->lane_axis);
  for (int i = 0; i < count; i++) {
    val x = n->reduction->operands[i];
    values[i] = n->source ? hlo_emit_load(e, &n->source[i], x->type) : hlo_emit(e, x);
    if (across_lanes && active->low < e->point->lanes)
      values[i] = choose(lt(hlo_emit_lane(e), active), values[i], initial_value(n, e, i));
  }
  for (int half = e->point->lanes / 2; half && across_lanes && !n->target->lanes; half /= 2) {
    for (int i = 0; i < count; i++) {
      sums[i] = hlo_emit_extract(values[i], 0, half);
      values[i] = hlo_emit_extract(values[i], half, half);
    }
    hlo_emit_combine(e, n->reduction, sums);
  }
  for (int i = 0; i < count; i++) sums[i] = hlo_emit_load(e, &n->target[i], values[i]->type);
  hlo_emit_combine(e, n->reduction, sums);
  for (int i = 0; i < count; i++) hlo_emit_store(e, &n->target[i], values[i]);
}

// One trip of a recurrence.
static void advance_body(const nest *n, hlo_emitter *e) {
  const hlo_combiner *combiner = hlo_combiner_of(n->reduction);
  val const *carried = combiner->carried.at, *next = n->reduction->operands;
  for (int i = 0; i < combiner->count; i++)
    hlo_copier_bind(&e->copier, carried[i], hlo_emit_load(e, &n->target[i], carried[i]->type));
  for (int i = 0; i < combiner->count; i++) hlo_emit_store(e, &n->target[i], hlo_emit(e, next[i]));
  for (int i = 0; i < combiner->writes.count; i++) hlo_emit(e, combiner->writes.at[i]);
}

static void copy_body(const nest *n, hlo_emitter *e) {
  for (int i = 0; i < part_count(n->reduction); i++)
    hlo_emit_store(e, &n->target[i],
                   hlo_emit_load(e, &n->source[i], n->reduction->operands[i]->type));
}

// Whether one accumulator, of the outermost loop over terms, ends up holding just the results.
static bool has_final_accumulator(const nest *n) {
  bool found = false;
  for (int i = 0; i < n->loop_count; i++) {
    hlo_loop loop = n->loops[i];
    if (!is_reduced(n, loop.axis)) continue;
    if (loop.role != HLO_SERIAL || (loop.continues && !found)) return false;
    found = true;
  }
  return found && !hlo_combiner_of(n->reduction)->in_order;
}

// Runs `body` over all of a storage.
static void sweep(lowering *l, const hlo_storage *over, nest n) {
  hlo_loop *loops = HLO_NEW(l->job, hlo_loop, over->loop_count);
  n.loops = loops;
  for (int i = 0; i < over->loop_count; i++)
    if (over->strides[i] ||
        (over->loops[i].role == HLO_ITEMS && !is_reduced(&n, over->loops[i].axis)))
      loops[n.loop_count++] = over->loops[i];
  hlo_walk(l, &n, 0, &over->start);
}

static void fill(lowering *l, const hlo_value *reduction, hlo_storage *target) {
  sweep(l, target, (nest){.body = fill_body, .reduction = reduction, .target = target});
}

void hlo_walk_accumulating(lowering *l, const nest *n, int level, const hlo_point *point) {
  bool innermost = true;
  for (int i = level + 1; i < n->loop_count; i++)
    innermost &= n->loops[i].role != HLO_SERIAL || !is_reduced(n, n->loops[i].axis);
  nest inner = *n;
  inner.is_unfilled = false;
  inner.target = HLO_NEW(l->job, hlo_storage, part_count(n->reduction));
  hlo_allocate_storage(l, n->reduction, n, level, point,
                       1U << HLO_LANES | innermost << HLO_UNROLLED, inner.target);
  fill(l, n->reduction, inner.target);
  hlo_walk_serial(l, &inner, level, point);
  sweep(l, inner.target,
        (nest){.body = n->is_unfilled ? copy_body : accumulate_body,
               .reduction = n->reduction,
               .target = n->target,
               .source = inner.target});
  hlo_release_storage(l, n->reduction, inner.target);
}

static void gather_shares_body(const nest *n, hlo_emitter *e) {
  hlo_gather_shares(e, n->reduction, n->target, n->spacing ? n->spacing : 1);
}

void hlo_walk_reduction(lowering *l, nest n, const hlo_point *point) {
  n.body = hlo_combiner_of(n.reduction)->parts ? accumulate_body : advance_body;
  n.is_unfilled = has_final_accumulator(&n);
  if (!n.is_unfilled) fill(l, n.reduction, n.target);
  hlo_walk(l, &n, 0, point);
  for (int i = 0; i < n.loop_count; i++)
    if (n.loops[i].role == HLO_ITEMS && is_reduced(&n, n.loops[i].axis))
      sweep(l, n.target,
            (nest){.body = gather_shares_body,
                   .reduction = n.reduction,
                   .target = n.target,
                   .spacing = n.loops[i].spacing});
}
