// Collectives, as readers, gradients and passes build them.
#ifndef HLO_BUILDER_COLLECTIVES_H
#define HLO_BUILDER_COLLECTIVES_H

#include "builder/builder.h"
#include "hlo/collective.h"

// Each op reads the members that it has a use for.
typedef struct hlo_collective {
  hlo_opcode opcode;
  hlo_ints groups;  // as in hlo/collective.h
  int64_t size;     // of a group
  int64_t dimension, concat_dimension;
  const hlo_module *combiner;
} hlo_collective;

hlo_op *hlo_builder_collective(hlo_op *x, const hlo_collective *c);

// x cut along a dimension into equal parts, which a new first dimension numbers; and the reverse.
hlo_op *hlo_stack_parts(hlo_op *x, int64_t dimension, int64_t count);
hlo_op *hlo_join_parts(hlo_op *parts, int64_t dimension);

#endif
