#include "cpu_emitter/target.h"

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>
#include <omp.h>
#include <string.h>
#include <unistd.h>

enum { MOST_THREADS = 1024, USUAL_CACHE_BYTES = 16 << 20 };

static void dispose_message(void *message) { LLVMDisposeMessage(message); }

static const char *keep(hlo_job *job, hlo_arena *owner, char *message) {
  hlo_job_adopt(job, dispose_message, message);
  return hlo_job_keep_text(job, owner, message);
}

hlo_cpu hlo_cpu_host(hlo_job *job, int vector_bits, int threads, hlo_arena *owner) {
  if (vector_bits != 0 && vector_bits != 128 && vector_bits != 256 && vector_bits != 512)
    hlo_job_fail(job, HLO_INVALID_ARGUMENT, "vectors have 128, 256 or 512 bits, not %d",
                 vector_bits);
  if (threads < 0 || threads > MOST_THREADS)
    hlo_job_fail(job, HLO_INVALID_ARGUMENT, "the thread count must be 0 to %d, not %d",
                 MOST_THREADS, threads);
  hlo_cpu cpu = {.triple = keep(job, owner, LLVMGetDefaultTargetTriple()),
                 .name = keep(job, owner, LLVMGetHostCPUName()),
                 .cache_bytes = sysconf(_SC_LEVEL3_CACHE_SIZE),
                 .threads = threads ? threads : omp_get_max_threads()};
  if (cpu.threads > MOST_THREADS) cpu.threads = MOST_THREADS;
  if (cpu.cache_bytes <= 0) cpu.cache_bytes = USUAL_CACHE_BYTES;
  cpu.x86 = !strncmp(cpu.triple, "x86_64", strlen("x86_64"));

  const char *host = hlo_format(job, "%s,", keep(job, &job->arena, LLVMGetHostCPUFeatures()));
  int widest = vector_bits ? vector_bits : 512;
  bool avx2 = widest >= 256 && strstr(host, "+avx2,");
  cpu.avx512 = widest >= 512 && strstr(host, "+avx512bw,") && strstr(host, "+avx512dq,") &&
               strstr(host, "+avx512vl,");
  cpu.byte_permutes = cpu.avx512 && strstr(host, "+avx512vbmi,");
  cpu.vector_bytes = cpu.avx512 ? 64 : avx2 ? 32 : 16;
  cpu.target = (hlo_target){.float_fields = cpu.avx512,
                            .f16_conversions = !cpu.x86 || strstr(host, "+f16c,"),
                            .doubles = true};
  // Turning a feature off turns off those that build on it.
  const char *limit = !cpu.x86 || cpu.avx512 ? "" : avx2 ? "-avx512f" : "-avx2";
  cpu.features = hlo_job_keep_text(job, owner, hlo_format(job, "%s%s", host, limit));
  return cpu;
}
