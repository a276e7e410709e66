// What a kernel computes, apart from how: scalar expressions over numbered axes, which end in
// writes. A reduction is an expression too, and index maps are the index operands of its reads.
#ifndef HLO_FUSION_KERNEL_STAGES_H
#define HLO_FUSION_KERNEL_STAGES_H

#include "fusion/kernel/ir.h"
#include "hlo/graph.h"

enum { HLO_MAX_AXES = 64 };

typedef struct hlo_stages {
  hlo_function *graph;  // its arguments are the kernel's buffers; finish it after the last write
  hlo_values axes;
  hlo_values writes;
} hlo_stages;

hlo_stages *hlo_stages_create(hlo_unit *unit);
// The stages of a fusion, over axis 0: the row-major position in its results.
hlo_stages *hlo_stages_from_fusion(hlo_unit *unit, const hlo_op *fusion);

// Gives a new function the buffers of another.
void hlo_function_copy_buffers(hlo_function *into, const hlo_function *from);

// Each adds one and returns it. Inputs come before outputs.
hlo_value *hlo_stages_axis(hlo_stages *stages, int64_t extent);
hlo_value *hlo_stages_input(hlo_stages *stages, hlo_type type, int64_t size);
// A new output that holds `value` at `index`. The index moves by 1 along any axis given to lanes.
void hlo_stages_output(hlo_stages *stages, int64_t size, hlo_value *index, hlo_value *value);

hlo_value *hlo_stages_reduce(hlo_value *value, uint64_t axes, const hlo_function *combiner,
                             hlo_value *identity);

static inline int64_t hlo_stages_extent(const hlo_stages *stages, int axis) {
  return stages->axes.at[axis]->high + 1;
}

// Of finished stages: the writes and the values that they need, each after its operands.
static inline hlo_values hlo_stages_values(const hlo_stages *stages) {
  return stages->graph->body.values;
}

// The longest rows that the axis can be cut into so that, within one, no index map divides it.
int64_t hlo_stages_row_length(const hlo_stages *stages, int axis);
// The same computation with `axis` counting rows of `length`, and a new last axis along them.
hlo_stages *hlo_stages_split(const hlo_stages *stages, int axis, int64_t length);

#endif
