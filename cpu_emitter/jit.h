// Turns LLVM modules into machine code, and loads it into the process.
#ifndef HLO_CPU_EMITTER_JIT_H
#define HLO_CPU_EMITTER_JIT_H

#include "cpu_emitter/codegen.h"

// Any number of threads may use it at once.
typedef struct hlo_jit hlo_jit;

hlo_jit *hlo_jit_create(hlo_job *job, const hlo_cpu *cpu, hlo_arena *owner);
// Returns the address of the module's one exported function, whose name no other loaded module
// has. The code is unloaded with `owner`.
uint64_t hlo_jit_load(hlo_jit *jit, hlo_codegen *g, const char *name, hlo_arena *owner);
// Prints the module as LLVM's IR, or as assembly.
void hlo_jit_print(hlo_jit *jit, hlo_codegen *g, bool assembly, hlo_text *text);

#endif
