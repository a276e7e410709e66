// When a program is done with each argument, and when it first writes each result.
#include "fusion/passes.h"
#include "fusion/rewrite.h"

typedef struct timeline {
  hlo_job *job;
  const hlo_program *program;
  int *argument_free_from;
  int now;  // the launches so far; the program lists them in the order of its steps
} timeline;

static void keep_until(const timeline *t, hlo_place place, int launch) {
  if (place.space == HLO_IN_ARGUMENT && t->argument_free_from[place.number] < launch)
    t->argument_free_from[place.number] = launch;
}

// An argument read in step has as many elements as the kernel's outputs. So an output of as many
// bytes has the same element size, and each element replaces the one that it was made from.
static void follow_launch(timeline *t, int busy_until) {
  const hlo_launch *launch = &t->program->launches.at[t->now];
  const hlo_module *callee = launch->fusion->callees[0];
  const bool *out_of_step = hlo_find_out_of_step(t->job, callee);
  for (int i = 0; i < callee->parameter_count; i++) {
    keep_until(t, launch->places[i], t->now + out_of_step[callee->parameters[i]->id]);
    keep_until(t, launch->places[i], busy_until);
  }
  t->now++;
}

static int count_launches(const hlo_program_step *step) {
  int count = step->kind == HLO_STEP_LAUNCH;
  for (int b = 0; b < step->block_count; b++)
    for (int i = 0; i < step->blocks[b].count; i++) count += count_launches(&step->blocks[b].at[i]);
  return count;
}

// What a loop reads is needed until `busy_until`, the end of the outermost loop.
static void follow(timeline *t, hlo_steps steps, int busy_until) {
  for (int i = 0; i < steps.count; i++) {
    const hlo_program_step *step = &steps.at[i];
    if (step->kind == HLO_STEP_LAUNCH) follow_launch(t, busy_until);
    if (step->kind == HLO_STEP_WHILE && busy_until <= t->now)
      busy_until = t->now + count_launches(step);
    if (step->kind == HLO_STEP_CONDITIONAL)
      keep_until(t, step->selector, t->now > busy_until ? t->now : busy_until);
    for (int b = 0; b < step->block_count; b++) follow(t, step->blocks[b], busy_until);
  }
}

void hlo_program_lifetimes(hlo_job *job, const hlo_program *program, int *argument_free_from,
                           int *result_written_by) {
  follow(&(timeline){job, program, argument_free_from, 0}, program->steps, 0);
  for (int number = program->launches.count - 1; number >= 0; number--) {
    const hlo_launch *launch = &program->launches.at[number];
    for (int i = launch->fusion->operand_count; i < launch->place_count; i++)
      if (launch->places[i].space == HLO_IN_RESULT)
        result_written_by[launch->places[i].number] = number;
  }
}
