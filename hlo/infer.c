// One shape rule for each kind of row in ops.def.
#include "hlo/infer.h"

#include <inttypes.h>
#include <limits.h>

#include "base/error.h"

typedef struct {
  hlo_arena *arena;
  hlo_error *error;
  hlo_status status;
} inference;

// A rule returns NULL once it has set the status.
typedef const hlo_shape *shape_rule(inference *in, const hlo_op *op);

HLO_PRINTF(2) static const hlo_shape *reject(inference *in, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  in->status = hlo_fail_with_list(in->error, HLO_INVALID_ARGUMENT, format, arguments);
  va_end(arguments);
  return NULL;
}

static const hlo_shape *operand(const hlo_op *op, int index) { return op->operands[index]->shape; }

static const hlo_shape *with_type(inference *in, const hlo_shape *shape, hlo_type type) {
  if (shape && shape->type != type)
    in->status = hlo_shape_array(in->arena, type, shape->rank, shape->dims, &shape, in->error);
  return shape;
}

// Whether an attribute is one number, from 0 to limit - 1.
static bool check_number(inference *in, const hlo_op *op, int attribute, const char *what,
                         int64_t limit, const hlo_shape *subject) {
  if (attribute >= op->attribute_count || op->attributes[attribute].count != 1)
    return reject(in, "the %s is missing", what);
  int64_t number = hlo_op_number(op, attribute);
  if (number >= 0 && number < limit) return true;
  return reject(in, "%s %" PRId64 " is out of range for %s", what, number, HLO_SHAPE_TEXT(subject));
}

// The shape that the op states for itself, which must be an array's.
static const hlo_shape *given_array(inference *in, const hlo_op *op) {
  if (!op->shape) return reject(in, "the result's shape is missing");
  if (op->shape->type == HLO_TUPLE) return reject(in, "cannot give %s", HLO_SHAPE_TEXT(op->shape));
  return op->shape;
}

// The same, for an op that only moves its operand's elements.
static const hlo_shape *given_layout(inference *in, const hlo_op *op) {
  const hlo_shape *from = operand(op, 0), *to = given_array(in, op);
  if (!to || from->type == to->type) return to;
  return reject(in, "%s and %s differ in element type", HLO_SHAPE_TEXT(from), HLO_SHAPE_TEXT(to));
}

static const hlo_shape *infer_parameter(inference *in, const hlo_op *op) {
  if (!op->shape) return given_array(in, op);
  return check_number(in, op, HLO_PARAMETER_NUMBER, "number", INT_MAX, op->shape) ? op->shape
                                                                                  : NULL;
}

static const hlo_shape *infer_constant(inference *in, const hlo_op *op) {
  const hlo_shape *shape = given_array(in, op);
  if (!shape || op->literal || !shape->element_count) return shape;
  return reject(in, "%s has no data", HLO_SHAPE_TEXT(shape));
}

static const hlo_shape *infer_iota(inference *in, const hlo_op *op) {
  const hlo_shape *shape = given_array(in, op);
  if (!shape) return NULL;
  return check_number(in, op, HLO_IOTA_DIMENSION, "dimension", shape->rank, shape) ? shape : NULL;
}

static const hlo_shape *infer_broadcast(inference *in, const hlo_op *op) {
  const hlo_shape *from = operand(op, 0), *to = given_layout(in, op);
  if (!to) return NULL;
  if (op->attribute_count != 1 || op->attributes[HLO_BROADCAST_DIMENSIONS].count != from->rank)
    return reject(in, "%s needs one place in %s for each dimension", HLO_SHAPE_TEXT(from),
                  HLO_SHAPE_TEXT(to));
  bool taken[HLO_MAX_RANK] = {0};
  for (int i = 0; i < from->rank; i++) {
    int64_t place = op->attributes[HLO_BROADCAST_DIMENSIONS].at[i];
    if (place < 0 || place >= to->rank || taken[place] ||
        (from->dims[i] != 1 && from->dims[i] != to->dims[place]))
      return reject(in, "dimension %d of %s cannot become dimension %" PRId64 " of %s", i,
                    HLO_SHAPE_TEXT(from), place, HLO_SHAPE_TEXT(to));
    taken[place] = true;
  }
  return to;
}

static const hlo_shape *infer_reshape(inference *in, const hlo_op *op) {
  const hlo_shape *from = operand(op, 0), *to = given_layout(in, op);
  if (!to || from->element_count == to->element_count) return to;
  return reject(in, "%s and %s differ in element count", HLO_SHAPE_TEXT(from), HLO_SHAPE_TEXT(to));
}

static const hlo_shape *infer_tuple(inference *in, const hlo_op *op) {
  const hlo_shape *tuple = NULL;
  const hlo_shape **elements =
      hlo_arena_allocate(in->arena, (size_t)op->operand_count, sizeof(hlo_shape *));
  for (int i = 0; elements && i < op->operand_count; i++) elements[i] = operand(op, i);
  in->status = elements ? hlo_shape_tuple(in->arena, op->operand_count, elements, &tuple, in->error)
                        : hlo_fail(in->error, HLO_OUT_OF_MEMORY, "out of memory");
  return tuple;
}

static const hlo_shape *infer_tuple_element(inference *in, const hlo_op *op) {
  const hlo_shape *tuple = operand(op, 0);
  if (tuple->type != HLO_TUPLE) return reject(in, "%s is not a tuple", HLO_SHAPE_TEXT(tuple));
  if (!check_number(in, op, HLO_TUPLE_INDEX, "index", tuple->tuple_count, tuple)) return NULL;
  return tuple->tuple[hlo_op_number(op, HLO_TUPLE_INDEX)];
}

static const hlo_shape *infer_call(inference *in, const hlo_op *op) {
  const hlo_module *callee = op->callee;
  if (!callee) return reject(in, "the callee is NULL");
  if (callee->depth >= HLO_MAX_DEPTH)
    return reject(in, "calls nest more than %d deep", HLO_MAX_DEPTH);
  if (op->operand_count != callee->parameter_count)
    return reject(in, "'%s' takes %d operands, not %d", callee->name, callee->parameter_count,
                  op->operand_count);
  for (int i = 0; i < op->operand_count; i++) {
    const hlo_shape *wanted = callee->parameters[i]->shape;
    if (!hlo_shape_equal(operand(op, i), wanted))
      return reject(in, "parameter %d of '%s' is %s, not %s", i, callee->name,
                    HLO_SHAPE_TEXT(wanted), HLO_SHAPE_TEXT(operand(op, i)));
  }
  return callee->root->shape;
}

static const hlo_shape *infer_lookup(inference *in, const hlo_op *op) {
  const hlo_shape *x = operand(op, 0), *table = operand(op, 1);
  int size = hlo_type_size(x->type);
  if (size > 2 || table->rank != 1 || table->element_count != 1 << 8 * size)
    return reject(in, "%s is not a table for %s", HLO_SHAPE_TEXT(table), HLO_SHAPE_TEXT(x));
  return with_type(in, x, table->type);
}

// The shape that the operands from `first` on have in common.
static const hlo_shape *common_shape(inference *in, const hlo_op *op, int first) {
  const hlo_shape *shape = operand(op, first);
  for (int i = first + 1; i < op->operand_count; i++) {
    const hlo_shape *other = operand(op, i);
    if (!hlo_shape_equal(shape, other))
      return reject(in, "%s and %s differ%s", HLO_SHAPE_TEXT(shape), HLO_SHAPE_TEXT(other),
                    shape->type != other->type ? " in element type" : "");
  }
  return shape;
}

static const hlo_shape *infer_elementwise(inference *in, const hlo_op *op) {
  return common_shape(in, op, 0);
}

static const hlo_shape *infer_predicate(inference *in, const hlo_op *op) {
  return with_type(in, common_shape(in, op, 0), HLO_PRED);
}

static const hlo_shape *infer_convert(inference *in, const hlo_op *op) {
  return given_array(in, op) ? with_type(in, operand(op, 0), op->shape->type) : NULL;
}

static const hlo_shape *infer_compare(inference *in, const hlo_op *op) {
  bool valid =
      check_number(in, op, HLO_COMPARE_DIRECTION, "direction", HLO_GE + 1, operand(op, 0)) &&
      check_number(in, op, HLO_COMPARE_TOTAL_ORDER, "order", 2, operand(op, 0));
  return valid ? infer_predicate(in, op) : NULL;
}

static const hlo_shape *infer_select(inference *in, const hlo_op *op) {
  const hlo_shape *predicate = operand(op, 0), *shape = common_shape(in, op, 1);
  if (!shape || (predicate->type == HLO_PRED && hlo_shape_same_dims(predicate, shape)))
    return shape;
  return reject(in, "%s is not a predicate for %s", HLO_SHAPE_TEXT(predicate),
                HLO_SHAPE_TEXT(shape));
}

static shape_rule *const rules[HLO_OPCODE_COUNT] = {
#define HLO_OP(opcode, name, operand_count, types, rule, traits) rule,
#include "hlo/ops.def"
#undef HLO_OP
};

// What the op's row says, and then its rule.
static const hlo_shape *infer(inference *in, const hlo_op *op) {
  const hlo_op_info *info = &hlo_op_table[op->opcode];
  if (info->operand_count >= 0 && op->operand_count != info->operand_count)
    return reject(in, "takes %d operands, not %d", info->operand_count, op->operand_count);
  for (int i = 0; i < op->operand_count; i++)
    if (!hlo_type_in(operand(op, i)->type, info->types))
      return reject(in, "does not take %s", HLO_SHAPE_TEXT(operand(op, i)));
  if (op->callee && rules[op->opcode] != infer_call) return reject(in, "takes no callee");
  return rules[op->opcode](in, op);
}

hlo_status hlo_infer_shape(hlo_arena *arena, const hlo_op *op, const hlo_shape **out,
                           hlo_error *error) {
  inference in = {arena, error, HLO_OK};
  *out = infer(&in, op);
  return in.status;
}
