// The slots of scratch, which arrays take and give up as a program is planned.
#include "fusion/plan/planner.h"

enum { SLOT_ALIGNMENT = 64 };

static int size_class(const array *a) {
  return 63 - __builtin_clzll((uint64_t)hlo_shape_bytes(a->shape) | SLOT_ALIGNMENT);
}

hlo_place hlo_plan_place(planner *p, array *a) {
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

void hlo_plan_release(planner *p, array *a) {
  if (a->holds_slot) HLO_PUSH(p->job, p->free_slots[size_class(a)], a->place.number);
  a->holds_slot = false;
}

array *hlo_plan_array(hlo_job *job, const hlo_shape *shape) {
  return HLO_COPY(job, array, (&(array){.shape = shape, .writable = true}), 1);
}

void hlo_plan_slots(hlo_job *job, hlo_program *program) {
  for (int i = 0; i < program->slots.count; i++) {
    hlo_slot *slot = &program->slots.at[i];
    slot->offset = program->scratch_bytes;
    if (slot->bytes > INT64_MAX - SLOT_ALIGNMENT - slot->offset)
      hlo_job_fail(job, HLO_OUT_OF_MEMORY, "the values between kernels need over 2^63 bytes");
    program->scratch_bytes += (slot->bytes + SLOT_ALIGNMENT - 1) & -SLOT_ALIGNMENT;
  }
}
