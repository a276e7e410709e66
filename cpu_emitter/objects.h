// Compiles a program's functions into objects, on several threads.
#ifndef HLO_CPU_EMITTER_OBJECTS_H
#define HLO_CPU_EMITTER_OBJECTS_H

#include "cpu_emitter/machine.h"
#include "cpu_emitter/runtime/runtime.h"

// The name of the hlo_entry.
#define HLO_ENTRY_NAME "program"

typedef struct hlo_objects_request {
  const hlo_cpu *cpu;
  hlo_machine *machine;
  hlo_pool *pool;
  const hlo_program *program;
  const hlo_unit *unit;
  hlo_tally *tallies;  // see hlo_codegen_entry
} hlo_objects_request;

// Appends the objects to `record`, and returns whether the program has work for several threads.
// How it is split depends on its size alone.
bool hlo_compile_objects(hlo_job *job, const hlo_objects_request *request, hlo_record *record);

#endif
