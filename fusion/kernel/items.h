// The part of the lowering for tasks that several items run together. Each item has its own copy of
// all local memory, and so its own share of a reduction.
#ifndef HLO_FUSION_KERNEL_ITEMS_H
#define HLO_FUSION_KERNEL_ITEMS_H

#include "fusion/kernel/emit.h"

void hlo_barrier(hlo_function *kernel);

// Narrows the tile to the running item's part of it. If some items have none, this begins a loop
// that they skip, and returns it for the caller to end; otherwise NULL.
hlo_value *hlo_enter_items(hlo_loop loop, hlo_tile *tile);

// Combines, in a fixed tree, the shares that items a multiple of `spacing` apart hold of the
// results at the emitter's point, and gives each of them the whole.
void hlo_gather_shares(hlo_emitter *e, const hlo_value *reduction, const hlo_storage *shares,
                       int spacing);

// Where a common stage keeps the tile that begins at `start`. It is always the same memory.
hlo_storage hlo_common_storage(hlo_function *kernel, const hlo_stage *stage,
                               const hlo_point *start);

#endif
