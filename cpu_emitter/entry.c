// The function that runs a whole program: see hlo_entry.
#include "cpu_emitter/codegen.h"
#include "cpu_emitter/schedule.h"

enum { ARGUMENTS, RESULTS, CONSTANTS, SCRATCH, RUN_PARALLEL, POOL, PARAMETER_COUNT };

// Enough claims for threads to even out their loads, and no more.
enum { CLAIMS_PER_THREAD = 64 };

static LLVMValueRef item(hlo_codegen *g, LLVMTypeRef type, LLVMValueRef array, int64_t index) {
  return LLVMBuildGEP2(g->builder, type, array, (LLVMValueRef[]){hlo_codegen_index(g, index)}, 1,
                       "");
}

static LLVMValueRef locate(hlo_codegen *g, const hlo_program *program, hlo_place place) {
  static const int parameters[] = {[HLO_IN_ARGUMENT] = ARGUMENTS,
                                   [HLO_IN_RESULT] = RESULTS,
                                   [HLO_IN_CONSTANT] = CONSTANTS,
                                   [HLO_IN_SCRATCH] = SCRATCH};
  LLVMValueRef space = LLVMGetParam(g->function, parameters[place.space]);
  if (place.space == HLO_IN_SCRATCH)
    return item(g, LLVMInt8TypeInContext(g->context), space,
                program->slots.at[place.number].offset);
  return LLVMBuildLoad2(g->builder, g->pointer, item(g, g->pointer, space, place.number), "");
}

static void launch_in_parallel(hlo_codegen *g, const hlo_function *kernel, LLVMValueRef buffers) {
  LLVMTypeRef types[] = {g->pointer, g->pointer, g->pointer, g->i64, g->i64};
  LLVMValueRef arguments[] = {
      LLVMGetParam(g->function, POOL), LLVMGetNamedFunction(g->module, kernel->name), buffers,
      hlo_codegen_index(g, kernel->task_count),
      hlo_codegen_index(g, 1 + kernel->task_count / CLAIMS_PER_THREAD / g->cpu->threads)};
  LLVMBuildCall2(g->builder, LLVMFunctionType(LLVMVoidTypeInContext(g->context), types, 5, false),
                 LLVMGetParam(g->function, RUN_PARALLEL), arguments, 5, "");
}

bool hlo_codegen_entry(hlo_codegen *g, const char *name, const hlo_program *program,
                       const hlo_unit *unit) {
  LLVMTypeRef parameters[PARAMETER_COUNT];
  for (int i = 0; i < PARAMETER_COUNT; i++) parameters[i] = g->pointer;
  LLVMTypeRef type =
      LLVMFunctionType(LLVMVoidTypeInContext(g->context), parameters, PARAMETER_COUNT, false);
  hlo_codegen_begin_function(g, name, type, true);

  int most_buffers = 0;
  for (int i = 0; i < program->launches.count; i++)
    if (program->launches.at[i].place_count > most_buffers)
      most_buffers = program->launches.at[i].place_count;
  LLVMValueRef buffers = hlo_codegen_stack(g, LLVMArrayType2(g->pointer, most_buffers));

  bool any_parallel = false;
  for (int i = 0; i < program->launches.count; i++) {
    const hlo_launch *launch = &program->launches.at[i];
    const hlo_function *kernel = unit->kernels.at[launch->kernel];
    for (int k = 0; k < launch->place_count; k++)
      LLVMBuildStore(g->builder, locate(g, program, launch->places[k]),
                     item(g, g->pointer, buffers, k));
    bool parallel = g->cpu->threads > 1 && kernel->task_count >= HLO_CPU_FEWEST_PARALLEL_TASKS;
    if (parallel)
      launch_in_parallel(g, kernel, buffers);
    else
      hlo_codegen_call(g, kernel->name, 3,
                       (LLVMValueRef[]){buffers, hlo_codegen_index(g, 0),
                                        hlo_codegen_index(g, kernel->task_count)});
    any_parallel |= parallel;
  }
  LLVMBuildRetVoid(g->builder);
  return any_parallel;
}
