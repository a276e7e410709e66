// What the files that build loop nests share.
#ifndef HLO_FUSION_KERNEL_NEST_H
#define HLO_FUSION_KERNEL_NEST_H

#include "fusion/kernel/emit.h"
#include "fusion/kernel/index.h"
#include "fusion/kernel/notation.h"

typedef struct lowering {
  hlo_job *job;
  const hlo_schedule *schedule;
  hlo_function *kernel;
  hlo_storage **stored;  // by id
  int *last_reader;      // by id: the last stage that needs the value
  hlo_values spare_arrays;
  uint64_t array_count;
  uint64_t fillings;
} lowering;

// Loops, and what to do inside them all.
typedef struct nest nest;
struct nest {
  const hlo_loop *loops;
  int loop_count;
  void (*body)(const nest *n, hlo_emitter *e);
  const hlo_stage *stage;  // NULL for the loops that fill or merge an accumulator
  const hlo_value *reduction;
  hlo_storage *target, *source;  // one for each value that the stage computes
  int spacing;                   // of the items whose shares are being gathered
  bool is_unfilled;              // the target, which one accumulator will be copied to
};

static inline val constant(const lowering *l, int64_t number) {
  return hlo_index_constant(l->kernel, number);
}

static inline bool is_reduced(const nest *n, int axis) {
  return n->reduction && axis >= 0 && (n->reduction->bits >> axis & 1);
}

static inline int part_count(const hlo_value *x) {
  return x->primitive == HLO_IR_REDUCE ? x->operand_count / 2 : 1;
}

static inline hlo_tile whole_tile(const lowering *l, int64_t size) {
  return (hlo_tile){constant(l, 0), constant(l, size), .size = size};
}

// ---- lower.c

// Builds the nest's loops from `level` on, with the stages inside them.
void hlo_walk(lowering *l, const nest *n, int level, const hlo_point *point);
// The same, where loop `level` is taken as serial and has no accumulator of its own.
void hlo_walk_serial(lowering *l, const nest *n, int level, const hlo_point *point);
// The body of a stage that is no reduction.
void hlo_compute_body(const nest *n, hlo_emitter *e);

// ---- local_memory.c

// Room for what the nest's loops from `level` on visit. A loop over a reduced axis takes room only
// if its role is in the mask `apart`, and so keeps its terms apart.
void hlo_allocate_storage(lowering *l, const hlo_value *x, const nest *n, int level,
                          const hlo_point *point, unsigned apart, hlo_storage *storages);
void hlo_release_storage(lowering *l, const hlo_value *x, const hlo_storage *storages);

// ---- accumulators.c

// Builds all the loops of a stage that is a reduction, and leaves the results in its target.
void hlo_walk_reduction(lowering *l, nest n, const hlo_point *point);
// Like hlo_walk, for a serial loop over terms that has an accumulator of its own.
void hlo_walk_accumulating(lowering *l, const nest *n, int level, const hlo_point *point);

// ---- whole_tiles.c

// Lengthens the tiles of a padded stage to their full size, but for those of its terms.
hlo_point hlo_pad_tiles(const lowering *l, const nest *n, const hlo_point *point);
// What a padded stage computes for a place past the end of an axis is the last element or vector.
hlo_point hlo_hold_in_range(const lowering *l, const nest *n, const hlo_point *point);
// Fills the common stages inside the nest's loop `level`. Returns whether there are any.
bool hlo_fill_common(lowering *l, const nest *n, int level, const hlo_point *point);
// One trip of a loop whose common stages are filled. The reads for the next trip start before the
// work, which hides their latency, and are stored after it: a read is only ever made once.
void hlo_walk_with_common(lowering *l, const nest *n, int level, const hlo_point *point,
                          bool has_next);

#endif
