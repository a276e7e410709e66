// A matrix product on a GPU. A work-group makes a tile of the results from tiles of the two factors
// in its common memory, and each item keeps a block of that in registers. If the tiles are small,
// the items also share out the terms.
#include "fusion/kernel/product.h"
#include "gpu_emitter/schedule.h"

enum {
  MOST_LANES = 4,
  LONGEST_SIDE = 128,
  SHORT_SIDE = 16,
  FEWEST_COLUMNS = 4,     // in a group of a convolution
  FEWEST_RESULTS = 1024,  // fewer may be part of a small loop, if the sums are short
  SHORT_SUM = 128,
  TILE_BYTES = 26 << 10,   // with the items' shares, within the 32 KiB that every device has
  MOST_FETCHED = 8,        // vectors for an item, which it holds in registers during a step
  TERMS_IN_A_BLOCK = 256,  // that one accumulator takes
  UNROLLED_COST = 16,      // of the work on a result
};

// How one side of the group's tile is cut. An item has `runs` runs of `lanes` results, far apart,
// so that neighbouring items read neighbouring vectors.
typedef struct cut {
  hlo_side side;
  int lanes, runs, items;
} cut;

typedef struct tiling {
  cut rows, columns;
  hlo_side terms;
  int slices;  // of the terms, each for its own items
} tiling;

static int64_t tile_count(const hlo_stages *stages, hlo_side side) {
  return hlo_ceil_div(hlo_stages_extent(stages, side.axis), side.length);
}

// The longest that wastes at most a quarter.
static hlo_side longest_side(const hlo_stages *stages, int axis, int longest) {
  int64_t extent = hlo_stages_extent(stages, axis);
  hlo_side side = {axis, hlo_covering_power(extent, longest)};
  while (side.length > SHORT_SIDE && 4 * extent < 3 * tile_count(stages, side) * side.length)
    side.length /= 2;
  return side;
}

static cut cut_side(hlo_side side, int lanes) {
  lanes = hlo_lanes_for(side.length, lanes);
  int runs = side.length / lanes >= SHORT_SIDE ? 2 : 1;
  return (cut){side, lanes, runs, side.length / lanes / runs};
}

// The largest tile that leaves a work-group for most of the device's units.
static void choose_tile(const hlo_product *p, hlo_gpu_budget budget, tiling *t) {
  int longest = LONGEST_SIDE / MOST_LANES * budget.lanes;
  hlo_side rows = longest_side(p->stages, p->row, longest);
  hlo_side columns = longest_side(p->stages, p->column, longest);
  for (;;) {
    t->rows = cut_side(rows, budget.lanes);
    t->columns = cut_side(columns, budget.lanes);
    hlo_side *longer = rows.length > columns.length ? &rows : &columns;
    int64_t groups = hlo_stages_extent(p->stages, p->matrix) * tile_count(p->stages, rows) *
                     tile_count(p->stages, columns);
    if (t->rows.items * t->columns.items <= budget.items &&
        (10 * groups >= 7 * (int64_t)budget.units || longer->length <= SHORT_SIDE))
      return;
    longer->length /= 2;
  }
}

static void choose_terms(const hlo_product *p, hlo_gpu_budget budget, tiling *t) {
  int64_t terms = hlo_stages_extent(p->stages, p->term);
  int items = t->rows.items * t->columns.items;
  int rows = t->rows.side.length, columns = t->columns.side.length;
  // Adding up the slices costs as much as a term for each of an item's results.
  t->slices = budget.items / items;
  while (t->slices > 1 && terms / t->slices < rows * columns / items) t->slices /= 2;

  int depth = hlo_covering_power(terms, LONGEST_SIDE), bytes = hlo_type_size(p->sum->type);
  while ((hlo_common_size(depth, rows) + hlo_common_size(depth, columns)) * bytes > TILE_BYTES ||
         (depth > 1 && depth * (rows + columns) > MOST_FETCHED * budget.lanes * items * t->slices))
    depth /= 2;
  t->terms = (hlo_side){p->term, depth};
  if (t->slices > depth) t->slices = depth;
}

// The loops over an item's block. Items past the first slice's have no part in the last stage.
static void add_block_loops(hlo_job *job, hlo_stage *stage, const tiling *t, hlo_role role) {
  cut rows = t->rows, columns = t->columns;
  const hlo_loop loops[] = {
      {rows.side.axis, rows.side.length / rows.runs, .role = role},
      {rows.side.axis, rows.lanes, HLO_ITEMS, .spacing = columns.items, .wraps = stage->is_padded},
      {rows.side.axis, 1, .role = role},
      {columns.side.axis, columns.side.length / columns.runs, .role = role},
      {columns.side.axis, columns.lanes, HLO_ITEMS, .wraps = true},
      {columns.side.axis, 1, .role = HLO_LANES}};
  for (int i = 0; i < HLO_COUNT(loops); i++) HLO_PUSH(job, stage->loops, loops[i]);
}

static int epilogue_cost(const hlo_product *p) {
  hlo_values values = hlo_stages_values(p->stages);
  int cost = 0;
  for (int i = 0; i < values.count; i++)
    if (!(values.at[i]->axes >> p->term & 1)) cost += hlo_ir_cost(values.at[i]);
  return cost;
}

static bool suits_tiles(const hlo_product *p) {
  uint64_t row = 1ULL << p->row, column = 1ULL << p->column, term = 1ULL << p->term;
  uint64_t all = row | column | term;
  if (!p->stages || (p->left->axes & all) != (row | term) ||
      (p->right->axes & all) != (column | term))
    return false;
  int64_t results = hlo_stages_extent(p->stages, p->matrix) * hlo_stages_extent(p->stages, p->row) *
                    hlo_stages_extent(p->stages, p->column);
  return results > FEWEST_RESULTS || hlo_stages_extent(p->stages, p->term) >= SHORT_SUM;
}

hlo_schedule hlo_gpu_schedule_product(const hlo_stages *stages, hlo_gpu_budget budget) {
  hlo_product p = hlo_stages_as_flat_product(stages, FEWEST_COLUMNS);
  if (!suits_tiles(&p)) return (hlo_schedule){0};
  hlo_job *job = stages->graph->unit->job;
  budget.lanes = hlo_type_size(p.sum->type) > 4 ? MOST_LANES / 2 : MOST_LANES;
  tiling t = {0};
  choose_tile(&p, budget, &t);
  choose_terms(&p, budget, &t);
  budget.items = t.rows.items * t.columns.items * t.slices;

  enum { SUM = 2, LAST };
  hlo_stage last = {.values = p.stages->writes};
  hlo_add_loop(job, &last, p.matrix, 1, HLO_TASKS);
  hlo_add_loop(job, &last, p.row, t.rows.side.length, HLO_TASKS);
  hlo_add_loop(job, &last, p.column, t.columns.side.length, HLO_TASKS);
  hlo_stage sum = {.parent = LAST, .depth = last.loops.count, .is_padded = true};
  add_block_loops(job, &last, &t, epilogue_cost(&p) <= UNROLLED_COST ? HLO_UNROLLED : HLO_SERIAL);

  HLO_PUSH(job, sum.values, p.sum);
  int slice = t.terms.length / t.slices;
  hlo_gpu_term_loops(p.stages, &sum, p.term, t.terms.length, TERMS_IN_A_BLOCK / slice);
  hlo_schedule schedule = {.stages = p.stages, .item_count = budget.items};
  for (int i = 0; i < 2; i++) {
    hlo_stage factor = hlo_common_stage(p.stages, i ? p.right : p.left, t.terms,
                                        i ? t.columns.side : t.rows.side, budget);
    factor.parent = SUM;
    factor.depth = sum.loops.count;
    HLO_PUSH(job, schedule.nests, factor);
  }
  if (t.slices > 1)
    HLO_PUSH(job, sum.loops,
             (hlo_loop){p.term, slice, HLO_ITEMS, .spacing = budget.items / t.slices});
  HLO_PUSH(job, sum.loops, (hlo_loop){p.term, 1, HLO_SERIAL, .continues = true});
  add_block_loops(job, &sum, &t, HLO_UNROLLED);
  HLO_PUSH(job, schedule.nests, sum);
  HLO_PUSH(job, schedule.nests, last);
  return schedule;
}
