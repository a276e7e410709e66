// The ops that every registry starts with.
#ifndef HLO_CLIENT_LIB_STANDARD_OPS_H
#define HLO_CLIENT_LIB_STANDARD_OPS_H

#include "hlofuse/registry.h"

hlo_status hlo_registry_add_standard_ops(hlo_registry *registry, hlo_error *error);

// One application by name. The operands are those given, of which the array has `count`.
typedef struct hlo_named_call {
  hlo_builder *b;
  int count;
  hlo_op *const *operands;
  const hlo_attributes *attributes;
} hlo_named_call;

// An op that needs more than a call of one builder function on its operands.
typedef struct hlo_named_op {
  const char *name;
  int least_operands, most_operands;
  hlo_op *(*build)(const hlo_named_call *call);
  const char *attributes;  // as hlo_registry_declare_attributes takes them
} hlo_named_op;

// It ends with a row of zeros.
extern const hlo_named_op hlo_named_ops[];

#endif
