// The time that a profiled program spends in one of its launches.
#ifndef HLO_CPU_EMITTER_RUNTIME_TALLY_H
#define HLO_CPU_EMITTER_RUNTIME_TALLY_H

#include <stdint.h>
#include <time.h>

typedef struct hlo_tally {
  _Atomic int64_t launches, nanoseconds;
} hlo_tally;

static inline int64_t hlo_tally_start(void) {
  struct timespec now;
  (void)clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline void hlo_tally_stop(hlo_tally *tally, int64_t start) {
  tally->nanoseconds += hlo_tally_start() - start;
  tally->launches++;
}

#endif
