// Timing something that may take nanoseconds or minutes.
#include <stdlib.h>
#include <time.h>

#include "cli/harness.h"

// Runs are timed in batches at least this long, beside which reading the clock costs nothing.
static const double shortest_batch = 20e-6;
enum { LARGEST_BATCH = 1 << 16, FEWEST_BATCHES = 3 };

double seconds_now(void) {
  struct timespec now;
  (void)clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static int ascending(const void *a, const void *b) {
  double x = *(const double *)a, y = *(const double *)b;
  return (x > y) - (x < y);
}

timing measure(double (*run)(void *context, int64_t count), void *context, budget limit) {
  run(context, 1);  // touches the pages and starts the threads
  int64_t batch = 1;
  while (run(context, batch) < shortest_batch && batch < LARGEST_BATCH) batch *= 2;

  double *samples = NULL, total = 0, deadline = seconds_now() + limit.seconds;
  size_t count = 0, capacity = 0;
  int64_t runs = 0;
  do {
    if (count == capacity) {
      capacity = 2 * capacity + 1024;
      samples = require(reallocarray(samples, capacity, sizeof *samples));
    }
    if (limit.runs && batch > limit.runs - runs) batch = limit.runs - runs;
    double seconds = run(context, batch);
    samples[count++] = seconds / (double)batch;
    total += seconds;
    runs += batch;
  } while (limit.runs ? runs < limit.runs : count < FEWEST_BATCHES || seconds_now() < deadline);

  qsort(samples, count, sizeof *samples, ascending);
  timing result = {(samples[(count - 1) / 2] + samples[count / 2]) / 2, total / (double)runs, runs};
  free(samples);
  return result;
}
