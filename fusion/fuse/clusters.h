// A fused module's ops in sets, each of which is to become one op.
#ifndef HLO_FUSION_FUSE_CLUSTERS_H
#define HLO_FUSION_FUSE_CLUSTERS_H

#include "fusion/rewrite.h"

// The op whose memory this one names.
static inline hlo_op *hlo_memory_of(hlo_op *op) {
  while (op->opcode == HLO_OP_RESHAPE || op->opcode == HLO_OP_GET_TUPLE_ELEMENT)
    op = op->operands[0];
  return op;
}

// leaders[id] is the id that stands for the op's set; a reshape or a tuple element has that of its
// memory. A set of several has only fusions, and is on no cycle. Their results that others read
// are as hlo_launch allows. refusals[id] is NULL, or lasting text on why another kernel reads the
// op from memory; it goes into the label of its fusion.
const hlo_module *hlo_merge_clusters(hlo_job *job, const hlo_module *fused, const int *leaders,
                                     const char *const *refusals);

#endif
