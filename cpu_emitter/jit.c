#include "cpu_emitter/jit.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Target.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

struct hlo_jit {
  const hlo_cpu *cpu;
  LLVMTargetRef target;
  LLVMOrcLLJITRef loader;
  // A target machine serves one thread at a time and is slow to warm up, so one is kept.
  _Atomic(LLVMTargetMachineRef) spare_machine;
};

// What LLVM may call where the processor has no instruction. They are handed over by address, since
// a host that loaded us with RTLD_LOCAL hides our libraries from a search.
#define LIBRARY(name) {#name, (void (*)(void))(name)}
static const struct {
  const char *name;
  void (*address)(void);
} library[] = {LIBRARY(memcpy), LIBRARY(memset), LIBRARY(fmod),   LIBRARY(fmodf), LIBRARY(fma),
               LIBRARY(fmaf),   LIBRARY(floor),  LIBRARY(floorf), LIBRARY(ceil),  LIBRARY(ceilf),
               LIBRARY(trunc),  LIBRARY(truncf), LIBRARY(rint),   LIBRARY(rintf)};

static void dispose_message(void *message) { LLVMDisposeMessage(message); }
static void dispose_error_message(void *message) { LLVMDisposeErrorMessage(message); }
static void dispose_buffer(void *buffer) { LLVMDisposeMemoryBuffer(buffer); }

static _Noreturn void fail(hlo_job *job, char *message, void (*dispose)(void *)) {
  hlo_job_adopt(job, dispose, message);
  hlo_job_fail(job, HLO_INTERNAL, "LLVM: %s", message);
}

static void check(hlo_job *job, LLVMErrorRef error) {
  if (error) fail(job, LLVMGetErrorMessage(error), dispose_error_message);
}

// The call that failed reports the error too; left alone, LLVM would print it.
static void ignore_error(void *context, LLVMErrorRef error) {
  (void)context;
  LLVMConsumeError(error);
}

static void initialize_llvm(void) {
  LLVMInitializeNativeTarget();
  LLVMInitializeNativeAsmPrinter();
}

static void destroy(void *argument) {
  hlo_jit *jit = argument;
  if (jit->spare_machine) LLVMDisposeTargetMachine(jit->spare_machine);
  LLVMConsumeError(LLVMOrcDisposeLLJIT(jit->loader));
}

static void define_library(hlo_job *job, hlo_jit *jit) {
  LLVMOrcCSymbolMapPair symbols[HLO_COUNT(library)];
  for (int i = 0; i < HLO_COUNT(library); i++)
    symbols[i] = (LLVMOrcCSymbolMapPair){
        LLVMOrcLLJITMangleAndIntern(jit->loader, library[i].name),
        {(uintptr_t)library[i].address,
         {LLVMJITSymbolGenericFlagsExported | LLVMJITSymbolGenericFlagsCallable, 0}}};
  check(job, LLVMOrcJITDylibDefine(LLVMOrcLLJITGetMainJITDylib(jit->loader),
                                   LLVMOrcAbsoluteSymbols(symbols, HLO_COUNT(library))));
}

hlo_jit *hlo_jit_create(hlo_job *job, const hlo_cpu *cpu, hlo_arena *owner) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, initialize_llvm);
  hlo_jit *jit = HLO_NEW_IN(job, owner, hlo_jit, 1);
  jit->cpu = cpu;
  char *message = NULL;
  if (LLVMGetTargetFromTriple(cpu->triple, &jit->target, &message))
    fail(job, message, dispose_message);
  check(job, LLVMOrcCreateLLJIT(&jit->loader, NULL));
  hlo_job_hand_to(job, owner, destroy, jit);
  LLVMOrcExecutionSessionSetErrorReporter(LLVMOrcLLJITGetExecutionSession(jit->loader),
                                          ignore_error, NULL);
  define_library(job, jit);
  return jit;
}

typedef struct loan {
  hlo_jit *jit;
  LLVMTargetMachineRef machine;
} loan;

static void return_machine(void *argument) {
  const loan *l = argument;
  LLVMTargetMachineRef surplus = atomic_exchange(&l->jit->spare_machine, l->machine);
  if (surplus) LLVMDisposeTargetMachine(surplus);
}

// A target machine for the rest of the job.
static LLVMTargetMachineRef borrow_machine(hlo_job *job, hlo_jit *jit) {
  loan *l = HLO_NEW(job, loan, 1);
  *l = (loan){jit, atomic_exchange(&jit->spare_machine, NULL)};
  if (!l->machine)
    l->machine =
        LLVMCreateTargetMachine(jit->target, jit->cpu->triple, jit->cpu->name, jit->cpu->features,
                                LLVMCodeGenLevelLess, LLVMRelocPIC, LLVMCodeModelSmall);
  hlo_job_adopt(job, return_machine, l);
  return l->machine;
}

// The kernel IR arrives optimised, but for local arrays that can be registers.
static LLVMTargetMachineRef prepare(hlo_jit *jit, hlo_codegen *g) {
  LLVMTargetMachineRef machine = borrow_machine(g->job, jit);
  LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(machine);
  LLVMSetModuleDataLayout(g->module, layout);
  LLVMDisposeTargetData(layout);
#ifndef NDEBUG
  char *message = NULL;
  if (LLVMVerifyModule(g->module, LLVMReturnStatusAction, &message))
    fail(g->job, message, dispose_message);
  LLVMDisposeMessage(message);
#endif
  if (g->wants_registers) {
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(g->module, "sroa,early-cse", machine, options);
    LLVMDisposePassBuilderOptions(options);
    check(g->job, error);
  }
  return machine;
}

static LLVMMemoryBufferRef emit(hlo_jit *jit, hlo_codegen *g, LLVMCodeGenFileType kind) {
  char *message = NULL;
  LLVMMemoryBufferRef buffer = NULL;
  if (LLVMTargetMachineEmitToMemoryBuffer(prepare(jit, g), g->module, kind, &message, &buffer))
    fail(g->job, message, dispose_message);
  return buffer;
}

static void unload(void *tracker) {
  LLVMConsumeError(LLVMOrcResourceTrackerRemove(tracker));
  LLVMOrcReleaseResourceTracker(tracker);
}

uint64_t hlo_jit_load(hlo_jit *jit, hlo_codegen *g, const char *name, hlo_arena *owner) {
  LLVMOrcResourceTrackerRef tracker =
      LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(jit->loader));
  hlo_job_hand_to(g->job, owner, unload, tracker);
  check(g->job,
        LLVMOrcLLJITAddObjectFileWithRT(jit->loader, tracker, emit(jit, g, LLVMObjectFile)));
  LLVMOrcExecutorAddress address = 0;
  check(g->job, LLVMOrcLLJITLookup(jit->loader, &address, name));
  return address;
}

void hlo_jit_print(hlo_jit *jit, hlo_codegen *g, bool assembly, hlo_text *text) {
  if (assembly) {
    LLVMMemoryBufferRef buffer = emit(jit, g, LLVMAssemblyFile);
    hlo_job_adopt(g->job, dispose_buffer, buffer);
    hlo_print(text, "%.*s", (int)LLVMGetBufferSize(buffer), LLVMGetBufferStart(buffer));
    return;
  }
  prepare(jit, g);
  char *ir = LLVMPrintModuleToString(g->module);
  hlo_job_adopt(g->job, dispose_message, ir);
  hlo_print(text, "%s", ir);
}
