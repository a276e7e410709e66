// The part of the lowering for tasks that several items run together. Each item has its own copy of
// all local memory, and so its own share of a reduction.
#ifndef HLO_FUSION_KERNEL_ITEMS_H
#define HLO_FUSION_KERNEL_ITEMS_H

#include "fusion/kernel/emit.h"

hlo_value *hlo_item_number(hlo_function *kernel);
// The same arguments give the same array.
hlo_value *hlo_common_array(hlo_function *kernel, hlo_type type, int64_t size, uint64_t name);
void hlo_barrier(hlo_function *kernel);
// Begins a loop that has one trip if `room` is positive, and otherwise none.
hlo_value *hlo_begin_guard(hlo_value *room);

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
