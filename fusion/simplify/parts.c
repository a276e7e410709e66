// Does element-wise work on a concatenate part by part, if only its parts are wanted. Simplifying
// afterwards cancels the slices against the concatenates, and carries a loop's state in parts.
#include "fusion/expand/arrays.h"
#include "fusion/passes.h"
#include "fusion/simplify/simplify.h"

// A module grows by at most this many element-wise ops.
enum { MOST_ADDED_OPS = 512 };

typedef struct value {
  const hlo_op *cuts;  // a concatenate from which it comes by element-wise work, or NULL
  bool is_needed_whole;
  bool has_parts;  // it is a concatenate, or will be one
} value;

typedef struct analysis {
  const hlo_module *module;
  const int *uses;
  value *values;         // by id
  const hlo_op **state;  // by result: the cuts in which a loop is hoped to carry it, or NULL
} analysis;

static int64_t dimension_of(const hlo_op *concatenate) {
  return hlo_op_number(concatenate, HLO_CONCATENATE_DIMENSION);
}

static bool cut_alike(const hlo_op *a, const hlo_op *b) {
  if (!a || !b || a->operand_count != b->operand_count) return false;
  for (int i = 0; i < a->operand_count; i++)
    if (!hlo_shape_same_dims(a->operands[i]->shape, b->operands[i]->shape)) return false;
  return dimension_of(a) == dimension_of(b);
}

static bool may_be_loop_body(const hlo_module *module) {
  return module->parameter_count == 1 && module->root->opcode == HLO_OP_TUPLE &&
         hlo_shape_equal(module->parameters[0]->shape, module->root->shape);
}

static const hlo_op *state_cuts(const analysis *a, const hlo_op *op) {
  return a->state && hlo_state_index(op) >= 0 ? a->state[hlo_state_index(op)] : NULL;
}

static void find_cuts(const analysis *a) {
  for (int id = 0; id < a->module->op_count; id++) {
    const hlo_op *op = a->module->ops[id];
    const hlo_op *cuts = op->opcode == HLO_OP_CONCATENATE ? op : state_cuts(a, op);
    for (int i = 0; !cuts && hlo_op_has(op, HLO_ELEMENTWISE) && i < op->operand_count; i++)
      cuts = a->values[op->operands[i]->id].cuts;
    a->values[id] = (value){.cuts = cuts};
  }
}

static bool reads_in_parts(const analysis *a, const hlo_op *reader, int operand) {
  const hlo_op *cuts = a->values[reader->operands[operand]->id].cuts;
  value own = a->values[reader->id];
  if (!cuts) return false;
  if (reader->opcode == HLO_OP_SLICE) return hlo_part_holding(reader, cuts, &(int64_t){0}) >= 0;
  if (reader == a->module->root) return a->state && cut_alike(a->state[operand], cuts);
  return hlo_op_has(reader, HLO_ELEMENTWISE) && !own.is_needed_whole && cut_alike(own.cuts, cuts);
}

static void find_parts(const analysis *a) {
  find_cuts(a);
  a->values[a->module->root->id].is_needed_whole = true;
  for (int id = a->module->op_count - 1; id >= 0; id--) {
    const hlo_op *op = a->module->ops[id];
    for (int i = 0; a->uses[id] && i < op->operand_count; i++)
      a->values[op->operands[i]->id].is_needed_whole |= !reads_in_parts(a, op, i);
  }
  for (int id = 0; id < a->module->op_count; id++) {
    const hlo_op *op = a->module->ops[id];
    value *own = &a->values[id];
    own->has_parts = op->opcode == HLO_OP_CONCATENATE || state_cuts(a, op);
    if (!a->uses[id] || own->is_needed_whole || !hlo_op_has(op, HLO_ELEMENTWISE)) continue;
    for (int i = 0; i < op->operand_count; i++) {
      value x = a->values[op->operands[i]->id];
      own->has_parts |= x.has_parts && cut_alike(x.cuts, own->cuts);
    }
  }
}

// Tries the cuts of each result on the state, and keeps those that the body can follow.
static void choose_state(hlo_job *job, analysis *a) {
  int count = hlo_result_count(a->module);
  find_cuts(a);
  a->state = HLO_NEW(job, const hlo_op *, count);
  for (int i = 0; i < count; i++) a->state[i] = a->values[hlo_result(a->module, i)->id].cuts;
  find_parts(a);
  for (int i = 0; i < count; i++)
    if (!a->values[hlo_result(a->module, i)->id].has_parts) a->state[i] = NULL;
  for (int id = 0; id < a->module->op_count; id++) {
    int i = hlo_state_index(a->module->ops[id]);
    if (i >= 0 && a->values[id].is_needed_whole) a->state[i] = NULL;
  }
}

static bool is_split(const value *values, const hlo_op *op) {
  return values[op->id].has_parts && hlo_op_has(op, HLO_ELEMENTWISE);
}

static hlo_op *split(hlo_rewriter *r, const hlo_op *old, void *context) {
  const value *values = context;
  if (!is_split(values, old)) return hlo_rewriter_copy(r, old);
  hlo_op joined = *values[old->id].cuts;
  hlo_op **parts = HLO_NEW(r->draft.job, hlo_op *, joined.operand_count);
  int64_t start = 0, along = dimension_of(&joined);
  for (int k = 0; k < joined.operand_count; k++) {
    const hlo_shape *like = joined.operands[k]->shape;
    hlo_op part = *old, *operands[HLO_MAX_ARITY];
    for (int i = 0; i < old->operand_count; i++)
      operands[i] =
          hlo_built(r->draft, hlo_slice_axis(r->draft, r->mapped[old->operands[i]->id], (int)along,
                                             start, start + like->dims[along]));
    part.operands = operands;
    part.shape = hlo_draft_shape(r->draft, old->shape->type, like->rank, like->dims);
    parts[k] = hlo_draft_add(r->draft, &part);
    start += like->dims[along];
  }
  joined.operands = parts;
  joined.shape = old->shape;
  joined.label = old->label;
  return hlo_draft_add(r->draft, &joined);
}

const hlo_module *hlo_work_in_parts(hlo_job *job, const hlo_module *module) {
  bool joins = false;
  for (int id = 0; id < module->op_count; id++)
    joins |= module->ops[id]->opcode == HLO_OP_CONCATENATE;
  if (!joins) return module;
  analysis a = {module, hlo_count_uses(job, module), HLO_NEW(job, value, module->op_count), NULL};
  if (may_be_loop_body(module)) choose_state(job, &a);
  find_parts(&a);
  int64_t added = 0;
  for (int id = 0; id < module->op_count; id++)
    if (is_split(a.values, module->ops[id])) added += a.values[id].cuts->operand_count - 1;
  return added && added <= MOST_ADDED_OPS ? hlo_rewrite(job, module, split, a.values) : module;
}
