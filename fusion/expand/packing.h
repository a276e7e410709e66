// Complex arrays as real ones with the same bytes, which is how callers hold them. A packed c64 is
// a u64, so joining and splitting its parts is element-wise work. A packed c128 has a last
// dimension of 2.
#ifndef HLO_FUSION_EXPAND_PACKING_H
#define HLO_FUSION_EXPAND_PACKING_H

#include "fusion/expand/complex.h"
#include "fusion/rewrite.h"

// In all of these, `shape` is complex.
const hlo_shape *hlo_packed_shape(hlo_draft d, const hlo_shape *shape);
hlo_op *hlo_pack(hlo_draft d, hlo_pair z, const hlo_shape *shape);
hlo_pair hlo_unpack(hlo_draft d, hlo_op *packed, const hlo_shape *shape);

// Whether the op only moves complex elements, and can do so while they are packed.
bool hlo_moves_packed(const hlo_op *op);
// Such an op's packed result. The complex ones among `operands` are packed.
hlo_op *hlo_move_packed(hlo_draft d, const hlo_op *op, hlo_op *const *operands);

#endif
