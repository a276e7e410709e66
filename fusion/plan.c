// Buffer planning: turns a fused module into launches, and gives each array its place.
#include "fusion/passes.h"
#include "fusion/rewrite.h"

enum { SLOT_ALIGNMENT = 64, SIZE_CLASSES = 64 };

// An array in memory. A reshape or a tuple element is another name for one.
typedef struct array {
  const hlo_shape *shape;
  hlo_place place;
  bool placed;
  int readings;  // by launches still to be planned
} array;

typedef struct planner {
  hlo_job *job;
  hlo_program *program;
  array **arrays;  // by id: the op's array, or a fusion's several
  // By the logarithm of their size, so that a slot grows to less than twice its smallest array.
  HLO_LIST(int) free_slots[SIZE_CLASSES];
} planner;

static array *find_arrays(planner *p, const hlo_op *op) {
  if (op->opcode == HLO_OP_RESHAPE) return p->arrays[op->operands[0]->id];
  if (op->opcode == HLO_OP_GET_TUPLE_ELEMENT)
    return p->arrays[op->operands[0]->id] + hlo_op_number(op, HLO_TUPLE_INDEX);
  if (op->opcode == HLO_OP_TUPLE) return NULL;

  array *arrays = HLO_NEW(p->job, array, op->shape->leaf_count);
  for (int i = 0; i < op->shape->leaf_count; i++)
    arrays[i].shape = op->shape->type == HLO_TUPLE ? op->shape->tuple[i] : op->shape;
  for (int i = 0; i < op->operand_count; i++) p->arrays[op->operands[i]->id]->readings++;
  return arrays;
}

static void put(array *a, hlo_space space, int number) {
  a->place = (hlo_place){space, number};
  a->placed = true;
}

static int size_class(const array *a) {
  return 63 - __builtin_clzll((uint64_t)hlo_shape_bytes(a->shape) | SLOT_ALIGNMENT);
}

static void put_in_scratch(planner *p, array *a) {
  hlo_program *program = p->program;
  __typeof__(*p->free_slots) *free_slots = &p->free_slots[size_class(a)];
  if (!free_slots->count) {
    HLO_PUSH(p->job, *free_slots, program->slots.count);
    HLO_PUSH(p->job, program->slots, (hlo_slot){0});
  }
  put(a, HLO_IN_SCRATCH, free_slots->at[--free_slots->count]);
  hlo_slot *slot = &program->slots.at[a->place.number];
  if (slot->bytes < hlo_shape_bytes(a->shape)) slot->bytes = hlo_shape_bytes(a->shape);
}

// Outputs take their slots before inputs give theirs up, so a kernel never writes what it reads.
static void plan_launch(planner *p, const hlo_op *fusion) {
  int inputs = fusion->operand_count, count = inputs + fusion->shape->leaf_count;
  hlo_place *places = HLO_NEW(p->job, hlo_place, count);
  for (int i = inputs; i < count; i++) {
    array *output = &p->arrays[fusion->id][i - inputs];
    if (!output->placed) put_in_scratch(p, output);
    places[i] = output->place;
  }
  for (int i = 0; i < inputs; i++) {
    array *input = p->arrays[fusion->operands[i]->id];
    places[i] = input->place;
    if (--input->readings == 0 && input->place.space == HLO_IN_SCRATCH)
      HLO_PUSH(p->job, p->free_slots[size_class(input)], input->place.number);
  }
  hlo_launch launch = {.fusion = fusion, .place_count = count, .places = places};
  HLO_PUSH(p->job, p->program->launches, launch);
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

hlo_program *hlo_plan(hlo_job *job, const hlo_module *fused, bool fast_math) {
  hlo_program *program = HLO_NEW(job, hlo_program, 1);
  program->fast_math = fast_math;
  planner p = {.job = job, .program = program, .arrays = HLO_NEW(job, array *, fused->op_count)};
  for (int id = 0; id < fused->op_count; id++) p.arrays[id] = find_arrays(&p, fused->ops[id]);

  for (int i = 0; i < fused->parameter_count; i++) {
    put(p.arrays[fused->parameters[i]->id], HLO_IN_ARGUMENT, i);
    HLO_PUSH(job, program->arguments, fused->parameters[i]->shape);
  }
  for (int i = 0; i < hlo_result_count(fused); i++) {
    const hlo_op *result = hlo_result(fused, i);
    put(p.arrays[result->id], HLO_IN_RESULT, i);
    HLO_PUSH(job, program->results, result->shape);
  }
  for (int id = 0; id < fused->op_count; id++) {
    const hlo_op *op = fused->ops[id];
    if (op->opcode == HLO_OP_FUSION) plan_launch(&p, op);
    if (op->opcode != HLO_OP_CONSTANT || !p.arrays[id]->readings) continue;
    put(p.arrays[id], HLO_IN_CONSTANT, program->constants.count);
    HLO_PUSH(job, program->constants, op);
  }
  lay_out_slots(job, program);
  return program;
}
