// The processor that code is made for.
#ifndef HLO_CPU_EMITTER_TARGET_H
#define HLO_CPU_EMITTER_TARGET_H

#include "fusion/kernel/ir.h"

typedef struct hlo_cpu {
  const char *triple, *name, *features;  // as LLVM writes them
  int vector_bytes;
  bool x86;
  bool avx512;          // masks for every element size
  bool byte_permutes;   // AVX-512 VBMI
  int64_t cache_bytes;  // of the last level
  int threads;
  hlo_target target;
} hlo_cpu;

// The host, without any vectors wider than `vector_bits`, unless that is 0. `owner` has its text.
hlo_cpu hlo_cpu_host(hlo_job *job, int vector_bits, int threads, hlo_arena *owner);

#endif
