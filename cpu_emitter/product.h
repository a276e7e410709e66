// What the parts of a matrix product's schedule share. A task takes a block of rows and columns.
// It packs the right factor into panels that stay in L2, and goes over them with a tile of sums in
// registers. The order of each sum depends on the shapes alone.
#ifndef HLO_CPU_EMITTER_PRODUCT_H
#define HLO_CPU_EMITTER_PRODUCT_H

#include "cpu_emitter/schedule.h"
#include "fusion/kernel/index.h"

typedef struct block {
  int64_t rows, columns;
} block;

typedef struct planner {
  hlo_job *job;
  const hlo_cpu *cpu;
  hlo_product product;
  block whole, task, tile;
  int64_t lanes;
  int64_t line;         // rows along which the index maps are linear
  int64_t matrices;     // in a task
  int64_t runs, terms;  // in a block of terms: so many runs, or so many terms of one
  hlo_schedule schedule;
} planner;

static inline int64_t extent(const planner *p, int axis) {
  return hlo_stages_extent(p->product.stages, axis);
}
static inline bool varies(const hlo_value *x, int axis) { return x->axes >> axis & 1; }

// How far a read moves along an axis, short of any wrap.
static inline int64_t stride(const planner *p, const hlo_value *read, int axis) {
  return hlo_index_coefficient(read->operands[1], p->product.stages->axes.at[axis]);
}

static inline bool has_one_block(const planner *p) {
  return p->runs == extent(p, p->product.run) && p->terms == extent(p, p->product.term);
}

// product_sizes.c: sets the members from `whole` to `terms`.
void hlo_choose_product_sizes(planner *p);
// product_prefetch.c: what each trip of the innermost loop should ask for.
hlo_values hlo_product_prefetches(const planner *p);

#endif
