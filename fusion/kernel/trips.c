// The stages of a recurrence: axis 0 runs over its elements, and axis 1 over its trips.
#include "fusion/analysis/recurrence.h"
#include "fusion/kernel/elements.h"

typedef struct hlo_trip {
  hlo_elements *outside;
  const hlo_op *first;  // the tuple that the loop starts from
  hlo_recurrence recurrence;
  val *before;  // by element of the state, but for a fixed one: its value as the trip begins
} hlo_trip;

val hlo_state_element(const hlo_trip *trip, int index, val position) {
  val before = trip->before[index];
  return before ? before : hlo_element(trip->outside, trip->first->operands[index], position);
}

static val along_trips(const hlo_state_role *role, val trips) {
  return hlo_index_add(word(trips, (uint64_t)role->first), role->stride, trips);
}

void hlo_recurrence_writes(hlo_elements *e, const hlo_module *callee) {
  const hlo_op *loop = hlo_result(callee, 0)->operands[0];
  const hlo_module *body = loop->callees[HLO_WHILE_BODY];
  int count = hlo_result_count(body);
  hlo_trip trip = {e, loop->operands[0], hlo_recurrence_of(e->job, loop),
                   HLO_NEW(e->job, val, count)};
  const hlo_state_role *roles = trip.recurrence.roles;
  int64_t size = trip.recurrence.size;
  val position = hlo_stages_axis(e->stages, size),
      trips = hlo_stages_axis(e->stages, trip.recurrence.trips);

  hlo_combiner *combiner = HLO_NEW(e->job, hlo_combiner, 1);
  combiner->in_order = true;
  int *parts = HLO_NEW(e->job, int, count);
  for (int i = 0; i < count; i++) {
    hlo_type type = hlo_carrier_type(hlo_result(body, i)->shape->type);
    if (roles[i].kind == HLO_STATE_COUNTER)
      trip.before[i] = cast(along_trips(&roles[i], trips), type);
    if (roles[i].kind != HLO_STATE_CARRIED) continue;
    parts[i] = combiner->count++;
    trip.before[i] =
        hlo_ir_make(e->stages->graph, &(hlo_value){.primitive = HLO_IR_ARGUMENT,
                                                   .type = type,
                                                   .bits = (uint64_t)parts[i],
                                                   .operand_count = 2,
                                                   .operands = (val[]){position, trips}});
    HLO_PUSH(e->job, combiner->carried, trip.before[i]);
  }

  // Every element carries its own copy of a scalar.
  hlo_elements inside = {.job = e->job, .stages = e->stages, .trip = &trip};
  val *operands = HLO_NEW(e->job, val, 2 * combiner->count);
  for (int i = 0; i < count; i++) {
    if (roles[i].kind != HLO_STATE_CARRIED) continue;
    val at = hlo_result(body, i)->shape->element_count == size ? position : hlo_origin(e);
    operands[parts[i]] = hlo_element(&inside, hlo_result(body, i), at);
    operands[combiner->count + parts[i]] = hlo_element(e, trip.first->operands[i], at);
  }
  e->stages->recurrence = hlo_stages_reduce(combiner, operands, trips->axes);

  for (int k = 0; k < hlo_result_count(callee); k++) {
    int i = (int)hlo_op_number(hlo_result(callee, k), HLO_TUPLE_INDEX);
    if (roles[i].kind == HLO_STATE_CARRIED) {
      hlo_write_result(e, size, position, hlo_stages_part(e->stages->recurrence, parts[i]));
      continue;
    }
    hlo_write_result(e, size * trip.recurrence.trips,
                     hlo_index_add(position, size, along_trips(&roles[i], trips)),
                     hlo_element(&inside, hlo_result(body, i)->operands[1], position));
    val write = e->stages->writes.at[--e->stages->writes.count];
    HLO_PUSH(e->job, combiner->writes, write);
  }
}
