// Finds the loops that one work-group can run, and prints the kernels that do so.
#include "gpu_emitter/small_loops.h"

#include <inttypes.h>
#include <math.h>

// What a work-group covers in one step, and what a driver builds in good time. Not tuned on a GPU.
enum { MAX_TASKS = 256, MAX_LAUNCHES = 32 };
// In instructions of one work-item. The second keeps a launch to a fraction of a second, since a
// GPU that drives a display ends longer ones.
enum { BARRIER_COST = 64, LAUNCH_BUDGET = 1 << 20 };

static const hlo_launch *launch_of(const hlo_small_loops *small, const hlo_program_step *step) {
  return &small->program->launches.at[step->launch];
}

static const hlo_function *kernel_of(const hlo_small_loops *small, const hlo_program_step *step) {
  return small->unit->kernels.at[launch_of(small, step)->kernel];
}

// The number of the argument that holds the place, or the count of them if none does.
static int argument_for(const hlo_small_loop *loop, hlo_place place) {
  int i = 0;
  while (i < loop->places.count &&
         (loop->places.at[i].space != place.space || loop->places.at[i].number != place.number))
    i++;
  return i;
}

int hlo_first_launch(const hlo_program_step *loop) {
  hlo_steps first = loop->blocks[HLO_WHILE_CONDITION];
  if (!first.count) first = loop->blocks[HLO_WHILE_BODY];
  return first.count && first.at[0].kind == HLO_STEP_LAUNCH ? first.at[0].launch : -1;
}

// ---- Finding

static double block_cost(const hlo_block *block) {
  double cost = 0;
  for (int i = 0; i < block->values.count; i++) {
    const hlo_value *v = block->values.at[i];
    cost += v->primitive == HLO_IR_LOOP ? (double)v->operands[0]->high * block_cost(v->body)
                                        : fmax(1, hlo_ir_cost(v)) * fmax(1, v->lanes);
  }
  return cost;
}

static void add_place(hlo_job *job, hlo_small_loop *loop, hlo_place place) {
  if (argument_for(loop, place) == loop->places.count) HLO_PUSH(job, loop->places, place);
}

// Adds the step to the loops, if it is a small one.
static bool take_loop(hlo_small_loops *small, const hlo_program_step *step, int max_arguments) {
  if (step->kind != HLO_STEP_WHILE || hlo_first_launch(step) < 0 ||
      step->blocks[HLO_WHILE_CONDITION].count + step->blocks[HLO_WHILE_BODY].count > MAX_LAUNCHES)
    return false;
  hlo_job *job = small->unit->job;
  hlo_small_loop loop = {.step = step};
  double cost = 0;
  if (step->trip_count < 0) add_place(job, &loop, step->selector);
  for (int b = 0; b < step->block_count; b++) {
    for (int i = 0; i < step->blocks[b].count; i++) {
      const hlo_program_step *inner = &step->blocks[b].at[i];
      if (inner->kind != HLO_STEP_LAUNCH || launch_of(small, inner)->is_routine) return false;
      const hlo_function *kernel = kernel_of(small, inner);
      if (kernel->item_count || kernel->task_count > MAX_TASKS) return false;
      if (kernel->task_count > loop.task_count) loop.task_count = kernel->task_count;
      cost += BARRIER_COST + block_cost(&kernel->body);
      const hlo_launch *launch = launch_of(small, inner);
      for (int k = 0; k < launch->place_count; k++) add_place(job, &loop, launch->places[k]);
    }
  }
  if (loop.places.count + 1 > max_arguments || cost > LAUNCH_BUDGET) return false;
  loop.name = hlo_format(job, "loop_%d", small->loops.count);
  loop.most_trips = (int)(LAUNCH_BUDGET / cost);
  HLO_PUSH(job, small->loops, loop);
  return true;
}

// Sets `uses` for the kernels that the steps run outside any small loop among them.
static void search(hlo_small_loops *small, hlo_steps steps, bool *uses, int max_arguments) {
  for (int i = 0; i < steps.count; i++) {
    const hlo_program_step *step = &steps.at[i];
    if (step->kind == HLO_STEP_LAUNCH && !launch_of(small, step)->is_routine)
      uses[launch_of(small, step)->kernel] = true;
    bool *inner_uses = take_loop(small, step, max_arguments) ? small->is_called : uses;
    for (int b = 0; b < step->block_count; b++)
      search(small, step->blocks[b], inner_uses, max_arguments);
  }
}

hlo_small_loops hlo_find_small_loops(const hlo_program *program, const hlo_unit *unit,
                                     int max_arguments) {
  hlo_small_loops small = {program, unit,
                           .is_called = HLO_NEW(unit->job, bool, unit->kernels.count),
                           .is_launched = HLO_NEW(unit->job, bool, unit->kernels.count)};
  search(&small, program->steps, small.is_launched, max_arguments);
  return small;
}

// ---- Printing

static const char barrier[] = "    barrier(CLK_GLOBAL_MEM_FENCE);\n";

static void print_launches(const hlo_small_loops *small, const hlo_small_loop *loop, int block,
                           hlo_text *text) {
  hlo_steps steps = loop->step->blocks[block];
  for (int i = 0; i < steps.count; i++) {
    const hlo_launch *launch = launch_of(small, &steps.at[i]);
    const hlo_function *kernel = kernel_of(small, &steps.at[i]);
    hlo_print(text,
              "    for (int task = get_local_id(0); task < %" PRId64
              "; task += get_local_size(0))\n      %s_task(",
              kernel->task_count, kernel->name);
    for (int k = 0; k < launch->place_count; k++)
      hlo_print(text, "array%d, ", argument_for(loop, launch->places[k]));
    hlo_print(text, "task);\n%s", barrier);
  }
}

// A condition changes no state, so the next launch may run it again. The body may reuse the
// selector's memory, so it waits until every item has read that.
static void print_loop(const hlo_small_loops *small, const hlo_small_loop *loop, hlo_text *text) {
  hlo_print(text, "\n__kernel void %s(", loop->name);
  for (int i = 0; i < loop->places.count; i++) hlo_print(text, "\n    __global void *array%d,", i);
  hlo_print(text, "\n    int trips) {\n");
  if (loop->step->trip_count < 0) {
    hlo_print(text, "  for (int trip = 0;; trip++) {\n");
    print_launches(small, loop, HLO_WHILE_CONDITION, text);
    hlo_print(text, "    int goes_on = (*(__global uchar *)array%d != 0) & (trip < trips);\n%s",
              argument_for(loop, loop->step->selector), barrier);
    hlo_print(text, "    if (!goes_on) break;\n");
  } else {
    hlo_print(text, "  for (int trip = 0; trip < trips; trip++) {\n");
  }
  print_launches(small, loop, HLO_WHILE_BODY, text);
  hlo_print(text, "  }\n}\n");
}

void hlo_print_small_loops(const hlo_small_loops *small, hlo_text *text) {
  for (int i = 0; i < small->loops.count; i++) print_loop(small, &small->loops.at[i], text);
}
