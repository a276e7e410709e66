// The HLO graph. Ops are immutable and stand after their operands, so a pass is a loop that builds
// a new module from an old one. The new module retains the old, and shares its shapes, attributes
// and literals.
#ifndef HLO_HLO_GRAPH_H
#define HLO_HLO_GRAPH_H

#include <stdatomic.h>

#include "hlo/shape.h"
#include "hlofuse/builder.h"

typedef enum hlo_opcode {
#define HLO_OP(opcode, ...) HLO_OP_##opcode,
#include "hlo/ops.def"
#undef HLO_OP
  HLO_OPCODE_COUNT
} hlo_opcode;

enum {
  // Operands and result have the same dimensions, and element i depends on elements i alone.
  HLO_ELEMENTWISE = 1 << 0,
  HLO_COMMUTATIVE = 1 << 1,
  // Computes nothing: an element is an operand's element, or an index.
  HLO_INDEX_ONLY = 1 << 2,
  // Float results are within a bound, not exactly specified.
  HLO_APPROXIMATE = 1 << 3,
  HLO_MATH = HLO_ELEMENTWISE | HLO_APPROXIMATE,
};

typedef struct hlo_op_info {
  const char *name;
  int operand_count;
  unsigned types, traits;
} hlo_op_info;

extern const hlo_op_info hlo_op_table[HLO_OPCODE_COUNT];

// Every attribute is a list of integers, so passes copy and compare them without knowing the op.
typedef struct hlo_ints {
  int count;
  const int64_t *at;
} hlo_ints;

// Where each op keeps its attributes.
enum {
  HLO_PARAMETER_NUMBER = 0,
  HLO_IOTA_DIMENSION = 0,
  HLO_BROADCAST_DIMENSIONS = 0,  // for each of the operand's dimensions, its place in the result
  HLO_TUPLE_INDEX = 0,
  HLO_COMPARE_DIRECTION = 0,    // an hlo_direction
  HLO_COMPARE_TOTAL_ORDER = 1,  // 1: floats order as -NaN < -inf < -0 < +0 < inf < NaN
};

struct hlo_op {
  hlo_opcode opcode;
  int id;  // its place in the module's list
  const hlo_shape *shape;
  int operand_count, attribute_count;
  hlo_op *const *operands;
  const hlo_ints *attributes;
  const void *literal;       // a constant's elements; a pred is 0 or 1
  const hlo_module *callee;  // of a call, chain or fusion
  // The user's text: a parameter's name, or the registry op that this op is part of. Ops from one
  // application share the pointer. For a chain or a lookup, its links: "Relu,Sqrt,tanh".
  const char *label;
  hlo_builder *builder;  // valid only while the module is being built
};

struct hlo_module {
  atomic_int references;
  hlo_arena arena;  // owns the ops, and retains the modules that they refer to
  const char *name;
  int op_count, parameter_count;
  hlo_op **ops;         // may hold ops that the root does not need
  hlo_op **parameters;  // by number
  hlo_op *root;
  int depth;  // of calls within calls: 0 without any
};

static inline bool hlo_op_has(const hlo_op *op, unsigned traits) {
  return (hlo_op_table[op->opcode].traits & traits) == traits;
}

// An attribute that is one number.
static inline int64_t hlo_op_number(const hlo_op *op, int attribute) {
  return op->attributes[attribute].at[0];
}

static inline bool hlo_module_holds(const hlo_module *module, const hlo_op *op) {
  return op && op->id >= 0 && op->id < module->op_count && module->ops[op->id] == op;
}

// An empty module with one reference; NULL if memory is exhausted.
hlo_module *hlo_module_create(const char *name);

// Adds a reference, which hlo_module_destroy drops.
hlo_module *hlo_module_retain(const hlo_module *module);

// Checks every invariant of the module and its callees, with the builder's own shape rules.
hlo_status hlo_module_verify(const hlo_module *module, hlo_error *error);

#endif
