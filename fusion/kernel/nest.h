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

// ---- lower.c

// Builds the nest's loops from `level` on, with the stages inside them.
void hlo_walk(lowering *l, const nest *n, int level, const hlo_point *point);
// The body of a stage that is no reduction.
void hlo_compute_body(const nest *n, hlo_emitter *e);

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
