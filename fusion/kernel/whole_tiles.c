// Lowers the stages that compute whole tiles: padded ones, and common ones.
#include "fusion/kernel/items.h"
#include "fusion/kernel/nest.h"

hlo_point hlo_pad_tiles(const lowering *l, const nest *n, const hlo_point *point) {
  hlo_point padded = *point;
  for (int i = 0; n->stage->is_padded && i < n->loop_count; i++) {
    hlo_tile *tile = &padded.tiles[n->loops[i].axis];
    if (!is_reduced(n, n->loops[i].axis)) tile->span = constant(l, tile->size);
  }
  return padded;
}

hlo_point hlo_hold_in_range(const lowering *l, const nest *n, const hlo_point *point) {
  hlo_point held = *point;
  for (int i = 0; n->stage && n->stage->is_padded && i < n->loop_count; i++) {
    if (is_reduced(n, n->loops[i].axis)) continue;
    hlo_tile *tile = &held.tiles[n->loops[i].axis];
    int64_t extent = hlo_stages_extent(l->schedule->stages, n->loops[i].axis);
    tile->held = lesser(tile->origin, constant(l, (extent - 1) / tile->size * tile->size));
    if (extent % tile->size)
      tile->span = lesser(sub(constant(l, extent), tile->held), constant(l, tile->size));
  }
  return held;
}

static void start_reads_body(const nest *n, hlo_emitter *e) {
  hlo_values needed = hlo_stages_needed_by(e->schedule->stages, n->stage->values.at[0]);
  for (int i = 0; i < needed.count; i++)
    if (needed.at[i]->primitive == HLO_IR_READ) hlo_emit(e, needed.at[i]);
}

// Runs `body`, if there is one, for each common stage inside the nest's loop `level`. Then their
// values stand for the tiles at `point`. Returns whether there are any.
static bool visit_common(lowering *l, const nest *n, int level, const hlo_point *point,
                         void (*body)(const nest *, hlo_emitter *)) {
  const hlo_stage *stages = l->schedule->nests.at;
  bool found = false;
  for (const hlo_stage *child = stages; n->stage && child < n->stage; child++) {
    if (&stages[child->parent] != n->stage || child->depth != level + 1 || !child->is_common)
      continue;
    nest inner = {child->loops.at, child->loops.count, body, child,
                  .target = HLO_NEW(l->job, hlo_storage, 1)};
    hlo_point padded = hlo_pad_tiles(l, &inner, point);
    *inner.target = hlo_common_storage(l->kernel, child, &padded);
    l->stored[child->values.at[0]->id] = NULL;
    if (body) hlo_walk(l, &inner, 0, &padded);
    l->stored[child->values.at[0]->id] = inner.target;
    found = true;
  }
  return found;
}

bool hlo_fill_common(lowering *l, const nest *n, int level, const hlo_point *point) {
  return visit_common(l, n, level, point, hlo_compute_body);
}

void hlo_walk_with_common(lowering *l, const nest *n, int level, const hlo_point *point,
                          bool has_next) {
  hlo_point next = *point;
  hlo_tile *tile = &next.tiles[n->loops[level].axis];
  tile->origin = add(tile->origin, constant(l, tile->size));
  hlo_barrier(l->kernel);
  if (has_next) visit_common(l, n, level, &next, start_reads_body);
  visit_common(l, n, level, point, NULL);
  hlo_walk(l, n, level + 1, point);
  hlo_barrier(l->kernel);
  if (has_next) hlo_fill_common(l, n, level, &next);
}
