// Buffer planning: turns a fused module into steps, and gives each array its place. A loop or an
// update works in place, on its operand if nothing needs that afterwards, and else on a copy.
#include "fusion/passes.h"
#include "fusion/rewrite.h"

enum { SLOT_ALIGNMENT = 64, SIZE_CLASSES = 64, MAX_HELD_VALUES = 16 };

// An array in memory, as one module sees it. A reshape or a tuple element is another name for one.
typedef struct array {
  const hlo_shape *shape;
  hlo_place place;
  bool placed, writable;
  bool copied_into;     // as a result, from a slot in which it was made
  bool holds_slot;      // which it must give up
  struct array *same;   // the array that this one updates in place, which stands for both
  int born, last_read;  // ids of ops; the module's end reads its results
  int last_readings;    // by the last op that reads it
} array;

typedef struct planner {
  hlo_job *job;
  const hlo_module *entry;
  hlo_program *program;
  // By the logarithm of their size, so that a slot grows to less than twice its smallest array.
  HLO_LIST(int) free_slots[SIZE_CLASSES];
} planner;

// One module being planned: the entry, or a callee of a loop or a branch.
typedef struct scope {
  planner *p;
  const hlo_module *module;
  array ***leaves;           // by id: the op's array, or its several
  const bool **out_of_step;  // by id: for a fusion, what hlo_find_out_of_step gave, if asked
  hlo_steps steps;
} scope;

static array *leaf(const scope *s, const hlo_op *op, int index) {
  array *a = s->leaves[op->id][index];
  return a->same ? a->same : a;
}

// ---- Places

static void put(array *a, hlo_place place) {
  a->place = place;
  a->placed = true;
}

static bool is_at(const array *a, const array *other) {
  return a->placed && a->place.space == other->place.space &&
         a->place.number == other->place.number;
}

static int size_class(const array *a) {
  return 63 - __builtin_clzll((uint64_t)hlo_shape_bytes(a->shape) | SLOT_ALIGNMENT);
}

// An array that has no place yet gets a slot.
static hlo_place place_of(planner *p, array *a) {
  if (a->placed) return a->place;
  hlo_program *program = p->program;
  __typeof__(*p->free_slots) *free_slots = &p->free_slots[size_class(a)];
  if (!free_slots->count) {
    HLO_PUSH(p->job, *free_slots, program->slots.count);
    HLO_PUSH(p->job, program->slots, (hlo_slot){0});
  }
  put(a, (hlo_place){HLO_IN_SCRATCH, free_slots->at[--free_slots->count]});
  a->holds_slot = true;
  hlo_slot *slot = &program->slots.at[a->place.number];
  if (slot->bytes < hlo_shape_bytes(a->shape)) slot->bytes = hlo_shape_bytes(a->shape);
  return a->place;
}

static void release(planner *p, array *a) {
  if (a->holds_slot) HLO_PUSH(p->job, p->free_slots[size_class(a)], a->place.number);
  a->holds_slot = false;
}

static array *new_array(hlo_job *job, const hlo_shape *shape) {
  return HLO_COPY(job, array, (&(array){.shape = shape, .writable = true}), 1);
}

// The array as a callee sees it.
static array *lend(planner *p, array *a, bool writable) {
  array *lent = new_array(p->job, a->shape);
  put(lent, place_of(p, a));
  lent->writable = writable;
  return lent;
}

static void lay_out_slots(hlo_job *job, hlo_program *program) {
  for (int i = 0; i < program->slots.count; i++) {
    hlo_slot *slot = &program->slots.at[i];
    slot->offset = program->scratch_bytes;
    if (slot->bytes > INT64_MAX - SLOT_ALIGNMENT - slot->offset)
      hlo_job_fail(job, HLO_OUT_OF_MEMORY, "the values between kernels need over 2^63 bytes");
    program->scratch_bytes += (slot->bytes + SLOT_ALIGNMENT - 1) & -SLOT_ALIGNMENT;
  }
}

// ---- Finding the arrays, and which of them share a place

static bool makes_steps(const hlo_op *op) {
  return op->opcode == HLO_OP_FUSION || hlo_is_control_flow(op);
}

// The array that result `index` of the op starts as, if the op works in place.
static array *updated_by(const scope *s, const hlo_op *op, int index) {
  if (op->opcode == HLO_OP_WHILE) return leaf(s, op->operands[0], index);
  const hlo_op *operand = hlo_updated_operand(op, index);
  return operand ? leaf(s, operand, 0) : NULL;
}

static void note_readings(const scope *s, const hlo_op *value, int reader, int count) {
  for (int i = 0; i < value->shape->leaf_count; i++) {
    array *a = leaf(s, value, i);
    a->last_readings = (a->last_read == reader ? a->last_readings : 0) + count;
    a->last_read = reader;
  }
}

static array **find_leaves(scope *s, const hlo_op *op, array **arguments) {
  hlo_job *job = s->p->job;
  if (op->opcode == HLO_OP_PARAMETER) return arguments + hlo_op_number(op, HLO_PARAMETER_NUMBER);
  if (op->opcode == HLO_OP_RESHAPE) return s->leaves[op->operands[0]->id];
  if (op->opcode == HLO_OP_GET_TUPLE_ELEMENT)
    return s->leaves[op->operands[0]->id] + hlo_op_number(op, HLO_TUPLE_INDEX);

  array **leaves = HLO_NEW(job, array *, op->shape->leaf_count);
  for (int i = 0; i < op->shape->leaf_count; i++) {
    if (op->opcode == HLO_OP_TUPLE) {
      leaves[i] = leaf(s, op->operands[i], 0);
    } else if (op->opcode == HLO_OP_WHILE && hlo_hands_on(op->callees[HLO_WHILE_BODY], i)) {
      leaves[i] = updated_by(s, op, i);
    } else {
      leaves[i] = new_array(job, op->shape->type == HLO_TUPLE ? op->shape->tuple[i] : op->shape);
      leaves[i]->born = leaves[i]->last_read = op->id;
    }
  }
  if (op->opcode == HLO_OP_CONSTANT && op->shape->element_count) {
    put(leaves[0], (hlo_place){HLO_IN_CONSTANT, s->p->program->constants.count});
    leaves[0]->writable = false;
    HLO_PUSH(job, s->p->program->constants, op);
  }
  bool may_clash = hlo_updated_operand(op, 0) && !hlo_reads_only_own_window(job, op->callees[0]);
  const int *uses = may_clash ? hlo_count_uses(job, op->callees[0]) : NULL;
  for (int i = 0; makes_steps(op) && i < op->operand_count; i++)
    note_readings(s, op->operands[i], op->id, uses ? uses[op->callees[0]->parameters[i]->id] : 1);
  return leaves;
}

static void share_updated_arrays(const scope *s, const hlo_op *op) {
  for (int i = 0; i < op->shape->leaf_count; i++) {
    array *old = updated_by(s, op, i), *fresh = leaf(s, op, i);
    if (!old || old == fresh) continue;
    if (!old->writable || old->last_read != op->id || old->last_readings > 1) continue;
    fresh->same = old;
    old->last_read = fresh->last_read;
    old->last_readings = fresh->last_readings;
  }
}

// Whether the op is a kernel that needs `old` only at the position that it is writing.
static bool reads_in_step(const scope *s, const hlo_op *op, const array *old) {
  if (op->opcode != HLO_OP_FUSION) return false;
  bool const **out_of_step = &s->out_of_step[op->id];
  if (!*out_of_step) *out_of_step = hlo_find_out_of_step(s->p->job, op->callees[0]);
  for (int i = 0; i < op->operand_count; i++)
    if (leaf(s, op->operands[i], 0) == old && (*out_of_step)[op->callees[0]->parameters[i]->id])
      return false;
  return true;
}

// Whether `a` may be made in the place of `old`: that is no longer needed by then, or each element
// replaces the one that it was made from.
static bool may_replace(const scope *s, const array *a, const array *old) {
  if (old->last_read != a->born) return old->last_read < a->born;
  return a->shape->element_count == old->shape->element_count &&
         hlo_shape_bytes(a->shape) == hlo_shape_bytes(old->shape) &&
         reads_in_step(s, s->module->ops[a->born], old);
}

// Gives a kernel's output the slot of an input that dies there, if it has no place yet.
static void take_over_input(const scope *s, const hlo_op *op, array *output) {
  for (int i = 0; op->opcode == HLO_OP_FUSION && !output->placed && i < op->operand_count; i++) {
    array *input = leaf(s, op->operands[i], 0);
    if (!input->holds_slot || !may_replace(s, output, input)) continue;
    put(output, input->place);
    output->holds_slot = true;
    input->holds_slot = false;
  }
}

// Whether a caller who may now give the result the memory of an argument still could, if `earlier`
// were made there.
static bool spares_arguments(const scope *s, const array *result, const array *earlier) {
  for (int i = 0; i < s->module->parameter_count; i++) {
    const array *argument = leaf(s, s->module->parameters[i], 0);
    if (hlo_shape_bytes(argument->shape) == hlo_shape_bytes(result->shape) &&
        may_replace(s, result, argument) && !may_replace(s, earlier, argument))
      return false;
  }
  return true;
}

// Lets a result of the program hold the values that it replaces in step, so they need no slot.
static void hold_earlier_values(const scope *s, const array *result) {
  for (int held = 0; held < MAX_HELD_VALUES; held++) {
    const hlo_op *op = s->module->ops[result->born];
    array *earlier = NULL;
    for (int i = 0; op->opcode == HLO_OP_FUSION && !earlier && i < op->operand_count; i++) {
      array *input = leaf(s, op->operands[i], 0);
      if (!input->placed && may_replace(s, result, input)) earlier = input;
    }
    if (!earlier || !spares_arguments(s, result, earlier)) return;
    put(earlier, result->place);
    result = earlier;
  }
}

// ---- Steps

static hlo_steps plan_module(planner *p, const hlo_module *module, array **arguments,
                             array **results);

static void add_launch(scope *s, const hlo_op *fusion, const hlo_place *places) {
  hlo_program *program = s->p->program;
  HLO_PUSH(s->p->job, s->steps,
           (hlo_step){.kind = HLO_STEP_LAUNCH, .launch = program->launches.count});
  HLO_PUSH(s->p->job, program->launches,
           (hlo_launch){.fusion = fusion,
                        .place_count = fusion->operand_count + fusion->shape->leaf_count,
                        .places = places});
}

static void plan_copy(scope *s, const array *from, array *to) {
  hlo_job *job = s->p->job;
  hlo_draft inner = hlo_draft_begin(job, "copy", NULL), outer = hlo_draft_begin(job, "copy", NULL);
  const hlo_module *callee =
      hlo_draft_finish(inner, hlo_draft_parameter(inner, 0, from->shape, NULL));
  hlo_op *operand = hlo_draft_parameter(outer, 0, from->shape, NULL);
  hlo_op *fusion = hlo_draft_add(outer, &(hlo_op){.opcode = HLO_OP_FUSION,
                                                  .operand_count = 1,
                                                  .operands = &operand,
                                                  .callee_count = 1,
                                                  .callees = &callee});
  add_launch(s, fusion,
             HLO_COPY(job, hlo_place, ((hlo_place[]){from->place, place_of(s->p, to)}), 2));
}

static void plan_fusion(scope *s, const hlo_op *fusion) {
  int inputs = fusion->operand_count, count = inputs + fusion->shape->leaf_count;
  hlo_place *places = HLO_NEW(s->p->job, hlo_place, count);
  for (int i = 0; i < count; i++)
    places[i] = (i < inputs ? leaf(s, fusion->operands[i], 0) : leaf(s, fusion, i - inputs))->place;
  add_launch(s, fusion, places);
}

// The arrays of a flat tuple, for a callee that only reads them, or only writes them.
static array **lend_all(const scope *s, const hlo_op *tuple) {
  array **lent = HLO_NEW(s->p->job, array *, tuple->shape->leaf_count);
  for (int i = 0; i < tuple->shape->leaf_count; i++) lent[i] = lend(s->p, leaf(s, tuple, i), false);
  return lent;
}

static array **lend_state(const scope *s, const hlo_op *loop, const hlo_module *body) {
  array **state = lend_all(s, loop);
  for (int i = 0; i < loop->shape->leaf_count; i++) state[i]->writable = !hlo_hands_on(body, i);
  return state;
}

// Two trips, of which the first makes new state in the `spares` that exist, and the second makes it
// back where it belongs.
static hlo_steps plan_two_trips(const scope *s, const hlo_op *loop, const hlo_module *body,
                                array **spares) {
  hlo_steps both = {0};
  int count = loop->shape->leaf_count;
  for (int trip = 0; trip < 2; trip++) {
    array **home = lend_state(s, loop, body), **away = HLO_COPY(s->p->job, array *, home, count);
    for (int i = 0; i < count; i++)
      if (spares[i]) away[i] = lend(s->p, spares[i], true);
    hlo_steps steps = plan_module(s->p, body, trip ? away : home, trip ? home : away);
    for (int i = 0; i < steps.count; i++) HLO_PUSH(s->p->job, both, steps.at[i]);
  }
  return both;
}

// A counted loop with none inside it swaps between two places for the state that it would copy.
// The single trip that showed which state that is runs first if the count is odd.
static hlo_steps plan_body(scope *s, const hlo_op *loop, const hlo_module *body,
                           int64_t *trip_count) {
  planner *p = s->p;
  int count = loop->shape->leaf_count, launch_count = p->program->launches.count;
  int constant_count = p->program->constants.count;
  array **state = lend_state(s, loop, body), **spares = HLO_NEW(p->job, array *, count);
  hlo_steps once = plan_module(p, body, state, state);
  bool swaps = false;
  for (int i = 0; i < count; i++) swaps |= state[i]->copied_into;
  for (int i = 0; i < once.count; i++) swaps &= once.at[i].kind == HLO_STEP_LAUNCH;
  if (!swaps || *trip_count < 2) return once;

  if (*trip_count % 2) {
    for (int i = 0; i < once.count; i++) HLO_PUSH(p->job, s->steps, once.at[i]);
  } else {
    p->program->launches.count = launch_count;
    p->program->constants.count = constant_count;
  }
  *trip_count /= 2;
  for (int i = 0; i < count; i++)
    if (state[i]->copied_into) place_of(p, spares[i] = new_array(p->job, state[i]->shape));
  hlo_steps twice = plan_two_trips(s, loop, body, spares);
  for (int i = 0; i < count; i++)
    if (spares[i]) release(p, spares[i]);
  return twice;
}

static void plan_while(scope *s, const hlo_op *loop) {
  planner *p = s->p;
  const hlo_module *condition = loop->callees[HLO_WHILE_CONDITION];
  hlo_steps *blocks = HLO_NEW(p->job, hlo_steps, 2);
  hlo_step step = {.kind = HLO_STEP_WHILE,
                   .trip_count = hlo_trip_count(loop),
                   .selector_type = HLO_PRED,
                   .block_count = 2,
                   .blocks = blocks};
  if (step.trip_count < 0) {
    array *predicate = new_array(p->job, condition->root->shape);
    step.selector = place_of(p, predicate);
    blocks[HLO_WHILE_CONDITION] =
        plan_module(p, condition, lend_all(s, loop), &(array *){lend(p, predicate, false)});
    release(p, predicate);
  }
  bool *needed = HLO_NEW(p->job, bool, loop->shape->leaf_count);
  for (int i = 0; i < loop->shape->leaf_count; i++)
    needed[i] = leaf(s, loop, i)->last_read > loop->id;
  const hlo_module *body = hlo_needed_body(p->job, loop, needed, step.trip_count < 0);
  blocks[HLO_WHILE_BODY] = plan_body(s, loop, body, &step.trip_count);
  HLO_PUSH(p->job, s->steps, step);
}

static void plan_conditional(scope *s, const hlo_op *op) {
  hlo_steps *blocks = HLO_NEW(s->p->job, hlo_steps, op->callee_count);
  for (int i = 0; i < op->callee_count; i++)
    blocks[i] =
        plan_module(s->p, op->callees[i], lend_all(s, op->operands[1 + i]), lend_all(s, op));
  HLO_PUSH(s->p->job, s->steps,
           (hlo_step){.kind = HLO_STEP_CONDITIONAL,
                      .selector = leaf(s, op->operands[0], 0)->place,
                      .selector_type = op->operands[0]->shape->type,
                      .block_count = op->callee_count,
                      .blocks = blocks});
}

static void release_dead(const scope *s, const hlo_op *value, int now) {
  for (int i = 0; i < value->shape->leaf_count; i++)
    if (leaf(s, value, i)->last_read <= now) release(s->p, leaf(s, value, i));
}

// Outputs take their slots before inputs give theirs up.
static void plan_op(scope *s, const hlo_op *op) {
  for (int i = 0; i < op->shape->leaf_count; i++) {
    array *old = updated_by(s, op, i), *output = leaf(s, op, i);
    take_over_input(s, op, output);
    place_of(s->p, output);
    if (old && old != output) plan_copy(s, old, output);
  }
  if (op->opcode == HLO_OP_FUSION)
    plan_fusion(s, op);
  else if (op->opcode == HLO_OP_WHILE)
    plan_while(s, op);
  else
    plan_conditional(s, op);
  for (int i = 0; i < op->operand_count; i++) release_dead(s, op->operands[i], op->id);
  release_dead(s, op, op->id);
}

// Copies the results that could not be made where they belong. One that sits where another
// belongs, as after a swap, is first moved out of the way.
static void hand_over(scope *s, array **results) {
  const hlo_op *root = s->module->root;
  int count = root->shape->leaf_count;
  array **values = HLO_NEW(s->p->job, array *, count);
  for (int i = 0; i < count; i++) {
    array *value = leaf(s, root, i);
    if (!value->shape->element_count || is_at(value, results[i])) continue;
    values[i] = value;
    results[i]->copied_into = value->holds_slot;
    for (int k = 0; k < i && values[i] == value; k++)
      if (values[k] && is_at(value, results[k]))
        plan_copy(s, value, values[i] = new_array(s->p->job, value->shape));
  }
  for (int i = 0; i < count; i++)
    if (values[i]) plan_copy(s, values[i], results[i]);
  for (int i = 0; i < count; i++)
    if (values[i]) release(s->p, values[i]);
  release_dead(s, root, s->module->op_count);
}

// The arguments and the results have their places. State that stays in its place is in both lists.
static hlo_steps plan_module(planner *p, const hlo_module *module, array **arguments,
                             array **results) {
  bool is_entry = module == p->entry;
  module = hlo_order(p->job, module);
  scope s = {.p = p, .module = module, .leaves = HLO_NEW(p->job, array **, module->op_count)};
  s.out_of_step = HLO_NEW(p->job, const bool *, module->op_count);
  for (int i = 0; i < hlo_result_count(module); i++) results[i]->last_read = -1;
  for (int id = 0; id < module->op_count; id++)
    s.leaves[id] = find_leaves(&s, module->ops[id], arguments);
  note_readings(&s, module->root, module->op_count, 1);
  for (int id = 0; id < module->op_count; id++) share_updated_arrays(&s, module->ops[id]);
  for (int i = 0; i < hlo_result_count(module); i++) {
    array *value = leaf(&s, module->root, i);
    if (value->placed || !may_replace(&s, value, results[i])) continue;
    put(value, results[i]->place);
    if (is_entry) hold_earlier_values(&s, value);
  }
  for (int id = 0; id < module->op_count; id++)
    if (makes_steps(module->ops[id])) plan_op(&s, module->ops[id]);
  hand_over(&s, results);
  return s.steps;
}

static array **ports(hlo_job *job, hlo_space space, int count, const hlo_shape *const *shapes) {
  array **arrays = HLO_NEW(job, array *, count);
  for (int i = 0; i < count; i++) {
    arrays[i] = new_array(job, shapes[i]);
    arrays[i]->writable = false;
    put(arrays[i], (hlo_place){space, i});
  }
  return arrays;
}

hlo_program *hlo_plan(hlo_job *job, const hlo_module *fused, bool fast_math) {
  hlo_program *program = HLO_NEW(job, hlo_program, 1);
  program->fast_math = fast_math;
  for (int i = 0; i < fused->parameter_count; i++)
    HLO_PUSH(job, program->arguments, fused->parameters[i]->shape);
  for (int i = 0; i < hlo_result_count(fused); i++)
    HLO_PUSH(job, program->results, hlo_result(fused, i)->shape);
  program->steps =
      plan_module(&(planner){.job = job, .entry = fused, .program = program}, fused,
                  ports(job, HLO_IN_ARGUMENT, program->arguments.count, program->arguments.at),
                  ports(job, HLO_IN_RESULT, program->results.count, program->results.at));
  lay_out_slots(job, program);
  return program;
}
