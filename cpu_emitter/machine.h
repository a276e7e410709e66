// Turns LLVM modules into machine code.
#ifndef HLO_CPU_EMITTER_MACHINE_H
#define HLO_CPU_EMITTER_MACHINE_H

#include <llvm-c/Error.h>

#include "base/record.h"
#include "cpu_emitter/codegen.h"

// Any number of threads may use it at once.
typedef struct hlo_machine hlo_machine;

hlo_machine *hlo_machine_create(hlo_job *job, const hlo_cpu *cpu, hlo_arena *owner);
// Covers all that the code depends on: the processor, the thread count and LLVM's version.
hlo_digest hlo_machine_identity(const hlo_machine *machine);
// The module as an ELF object, which `owner` releases.
hlo_bytes hlo_machine_object(hlo_machine *machine, hlo_codegen *g, hlo_arena *owner);
// Prints the module as LLVM's IR, or as assembly.
void hlo_machine_print(hlo_machine *machine, hlo_codegen *g, bool assembly, hlo_text *text);

// Ends the job if there is an error.
void hlo_llvm_check(hlo_job *job, LLVMErrorRef error);

#endif
