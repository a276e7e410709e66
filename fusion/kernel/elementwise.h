// What element-wise HLO ops compute, corner cases included, in the kernel IR.
#ifndef HLO_FUSION_KERNEL_ELEMENTWISE_H
#define HLO_FUSION_KERNEL_ELEMENTWISE_H

#include "fusion/kernel/ir.h"
#include "hlo/graph.h"

// The IR type that carries an element type, and the one that holds it in memory.
static inline hlo_type hlo_carrier_type(hlo_type type) {
  return hlo_type_in(type, HLO_HALVES) ? HLO_U16 : type;
}
static inline hlo_type hlo_memory_type(hlo_type type) {
  return type == HLO_PRED ? HLO_U8 : hlo_carrier_type(type);
}

// One element of an element-wise op or a chain, from its operands' elements in their carrier types.
hlo_value *hlo_lower_elementwise(const hlo_op *op, hlo_value *const *operands);
// The same for an op of two operands that have an IR type, and for one result of a simplified
// module whose values are all single elements.
hlo_value *hlo_lower_binary(hlo_opcode opcode, hlo_value *a, hlo_value *b);
hlo_value *hlo_lower_scalar_module(const hlo_module *module, hlo_value *const *arguments,
                                   int result);
// The same for a conversion.
hlo_value *hlo_lower_convert(hlo_value *x, hlo_type from, hlo_type to);
// An integer that orders as the float of these bits does in IEEE 754's total order, and back.
hlo_value *hlo_total_order_key(hlo_value *x);
// The element of a constant that has one.
hlo_value *hlo_lower_scalar(hlo_function *f, const hlo_op *constant);

// An element-wise op or a chain as a finished pure function of its operands' elements: for
// hlo_interpret, or to read its cost.
const hlo_function *hlo_elementwise_function(hlo_unit *unit, const hlo_op *op);

#endif
