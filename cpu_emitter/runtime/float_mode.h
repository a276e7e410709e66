// Kernels run in IEEE 754's default mode, whatever the host thread has set. This reads the control
// register itself because fegetenv and fesetenv together cost more than a whole small call.
#ifndef HLO_CPU_EMITTER_RUNTIME_FLOAT_MODE_H
#define HLO_CPU_EMITTER_RUNTIME_FLOAT_MODE_H

#include <stdint.h>

#if defined(__x86_64__)
#include <xmmintrin.h>
enum { HLO_DEFAULT_FLOAT_MODE = 0x1f80, HLO_FLOAT_STATUS_FLAGS = 0x3f };
static inline uint64_t hlo_float_mode(void) { return _mm_getcsr(); }
static inline void hlo_set_float_mode(uint64_t mode) { _mm_setcsr((unsigned)mode); }
#elif defined(__aarch64__)
enum { HLO_DEFAULT_FLOAT_MODE = 0, HLO_FLOAT_STATUS_FLAGS = 0 };
static inline uint64_t hlo_float_mode(void) {
  uint64_t mode = 0;
  __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}
static inline void hlo_set_float_mode(uint64_t mode) {
  __asm__ volatile("msr fpcr, %0" ::"r"(mode));
}
#else
#error "the CPU backend supports x86-64 and AArch64"
#endif

static inline int hlo_float_mode_is_default(uint64_t mode) {
  return (mode & ~(uint64_t)HLO_FLOAT_STATUS_FLAGS) == HLO_DEFAULT_FLOAT_MODE;
}

// Returns the host's mode, to be given back on leaving.
static inline uint64_t hlo_enter_default_float_mode(void) {
  uint64_t host_mode = hlo_float_mode();
  if (!hlo_float_mode_is_default(host_mode)) hlo_set_float_mode(HLO_DEFAULT_FLOAT_MODE);
  return host_mode;
}

static inline void hlo_leave_default_float_mode(uint64_t host_mode) {
  if (!hlo_float_mode_is_default(host_mode)) hlo_set_float_mode(host_mode);
}

#endif
