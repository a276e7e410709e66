// When a program is done with each argument, and when it writes each result.
#include "fusion/passes.h"
#include "fusion/rewrite.h"

// By id: whether a kernel may need an element of the op at some other position of its outputs.
static const bool *find_out_of_step(hlo_job *job, const hlo_module *callee) {
  bool *out_of_step = HLO_NEW(job, bool, callee->op_count);
  for (int id = callee->op_count - 1; id >= 0; id--) {
    const hlo_op *op = callee->ops[id];
    for (int i = 0; op->opcode != HLO_OP_TUPLE && i < op->operand_count; i++)
      out_of_step[op->operands[i]->id] |= out_of_step[id] || !hlo_reads_in_step(op, i);
  }
  return out_of_step;
}

// An argument read in step has as many elements as the kernel's outputs. So an output of as many
// bytes has the same element size, and each element replaces the one that it was made from.
void hlo_program_lifetimes(hlo_job *job, const hlo_program *program, int *argument_free_from,
                           int *result_written_by) {
  for (int number = 0; number < program->launches.count; number++) {
    const hlo_launch *launch = &program->launches.at[number];
    const hlo_module *callee = launch->fusion->callees[0];
    const bool *out_of_step = find_out_of_step(job, callee);
    for (int i = 0; i < launch->place_count; i++) {
      hlo_place place = launch->places[i];
      if (place.space == HLO_IN_ARGUMENT)
        argument_free_from[place.number] = number + out_of_step[callee->parameters[i]->id];
      else if (place.space == HLO_IN_RESULT && i >= callee->parameter_count)
        result_written_by[place.number] = number;
    }
  }
}
