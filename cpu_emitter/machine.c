#include "cpu_emitter/machine.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Target.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <pthread.h>
#include <string.h>

#include "base/lender.h"

struct hlo_machine {
  const hlo_cpu *cpu;
  LLVMTargetRef target;
  hlo_lender target_machines;  // each serves one thread at a time, and is slow to warm up
};

static void dispose_error_message(void *message) { LLVMDisposeErrorMessage(message); }
static void dispose_buffer(void *buffer) { LLVMDisposeMemoryBuffer(buffer); }
static void dispose_target_machine(void *machine) { LLVMDisposeTargetMachine(machine); }

static _Noreturn void fail(hlo_job *job, const char *message) {
  hlo_job_fail(job, HLO_INTERNAL, "LLVM: %s", message);
}

void hlo_llvm_check(hlo_job *job, LLVMErrorRef error) {
  if (!error) return;
  char *message = LLVMGetErrorMessage(error);
  hlo_job_adopt(job, dispose_error_message, message);
  fail(job, message);
}

static bool is_supported(const char *name) {
  return !strcmp(name, "X86") || !strcmp(name, "AArch64");
}

// The lists hold the targets that this LLVM was built with.
static void initialize_llvm(void) {
#define LLVM_TARGET(name)               \
  if (is_supported(#name)) {            \
    LLVMInitialize##name##TargetInfo(); \
    LLVMInitialize##name##Target();     \
    LLVMInitialize##name##TargetMC();   \
  }
#include <llvm/Config/Targets.def>
#define LLVM_ASM_PRINTER(name) \
  if (is_supported(#name)) LLVMInitialize##name##AsmPrinter();
#include <llvm/Config/AsmPrinters.def>
}

hlo_machine *hlo_machine_create(hlo_job *job, const hlo_cpu *cpu, hlo_arena *owner) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, initialize_llvm);
  hlo_machine *machine = HLO_NEW_IN(job, owner, hlo_machine, 1);
  machine->cpu = cpu;
  char *message = NULL;
  if (LLVMGetTargetFromTriple(cpu->triple, &machine->target, &message))
    fail(job, hlo_llvm_message(job, message));
  hlo_job_hand_to(job, owner, hlo_lender_free, &machine->target_machines);
  return machine;
}

hlo_digest hlo_machine_identity(const hlo_machine *machine) {
  const hlo_cpu *cpu = machine->cpu;
  unsigned major = 0, minor = 0, patch = 0;
  LLVMGetVersion(&major, &minor, &patch);
  hlo_digest identity = {0};
  HLO_DIGEST_ADD_NUMBERS(&identity, major, minor, patch, cpu->cache_bytes, cpu->threads);
  hlo_digest_add_text(&identity, cpu->triple);
  hlo_digest_add_text(&identity, cpu->name);
  hlo_digest_add_text(&identity, cpu->features);
  return identity;
}

// For the rest of the job.
static LLVMTargetMachineRef borrow_target_machine(hlo_job *job, hlo_machine *machine) {
  hlo_loan *loan = hlo_job_require(job, hlo_borrow(&machine->target_machines));
  hlo_job_adopt(job, hlo_give_back, loan);
  if (loan->thing) return loan->thing;
  const hlo_cpu *cpu = machine->cpu;
  LLVMTargetMachineRef made = LLVMCreateTargetMachine(
      machine->target, cpu->triple, cpu->x86 ? "x86-64" : "generic", cpu->features,
      LLVMCodeGenLevelLess, LLVMRelocPIC, LLVMCodeModelSmall);
  hlo_job_hand_to(job, &loan->arena, dispose_target_machine, made);
  return loan->thing = made;
}

// The kernel IR arrives optimised, but for local arrays that can be registers.
static LLVMTargetMachineRef prepare(hlo_machine *machine, hlo_codegen *g) {
  LLVMTargetMachineRef borrowed = borrow_target_machine(g->job, machine);
  LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(borrowed);
  LLVMSetModuleDataLayout(g->module, layout);
  LLVMDisposeTargetData(layout);
#ifndef NDEBUG
  char *message = NULL;
  if (LLVMVerifyModule(g->module, LLVMReturnStatusAction, &message))
    fail(g->job, hlo_llvm_message(g->job, message));
  LLVMDisposeMessage(message);
#endif
  if (g->wants_registers) {
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(g->module, "sroa,early-cse", borrowed, options);
    LLVMDisposePassBuilderOptions(options);
    hlo_llvm_check(g->job, error);
  }
  return borrowed;
}

static hlo_bytes emit(hlo_machine *machine, hlo_codegen *g, LLVMCodeGenFileType kind,
                      hlo_arena *owner) {
  char *message = NULL;
  LLVMMemoryBufferRef buffer = NULL;
  if (LLVMTargetMachineEmitToMemoryBuffer(prepare(machine, g), g->module, kind, &message,
                                          &buffer)) {
    LLVMDisposeMemoryBuffer(buffer);  // which is made on failure too
    fail(g->job, hlo_llvm_message(g->job, message));
  }
  hlo_job_hand_to(g->job, owner, dispose_buffer, buffer);
  if (g->complaint) fail(g->job, g->complaint);
  return (hlo_bytes){LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)};
}

hlo_bytes hlo_machine_object(hlo_machine *machine, hlo_codegen *g, hlo_arena *owner) {
  return emit(machine, g, LLVMObjectFile, owner);
}

void hlo_machine_print(hlo_machine *machine, hlo_codegen *g, bool assembly, hlo_text *text) {
  if (assembly) {
    hlo_bytes bytes = emit(machine, g, LLVMAssemblyFile, &g->job->arena);
    hlo_print(text, "%.*s", (int)bytes.size, (const char *)bytes.at);
    return;
  }
  prepare(machine, g);
  hlo_print(text, "%s", hlo_llvm_message(g->job, LLVMPrintModuleToString(g->module)));
}
