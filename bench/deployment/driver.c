// Runs the object of `hlofuse compile -o program`, with nothing but the static runtime.
//
// Usage: driver THREADS SECONDS INPUT.npy ...
// It writes the results' bytes to standard output or, if SECONDS is not 0, the median time in us.
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

#include "hlofuse/runtime.h"

enum { MOST_ARRAYS = 256, MOST_RUNS = 1 << 16, HUGE_PAGE = 1 << 21, STAGGER_BYTES = 320 };

extern const hlo_compiled program_compiled;

static void *arguments[MOST_ARRAYS], *results[MOST_ARRAYS], *scratch;
static double microseconds[MOST_RUNS];

// Much as the library places its buffers, so that times can be compared.
static void *allocate(int64_t bytes) {
  static size_t serial;
  size_t size = (size_t)bytes + 2UL * HUGE_PAGE;
  char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) err(1, "mmap");
  if (bytes >= HUGE_PAGE) (void)madvise(memory, size, MADV_HUGEPAGE);
  return memory + -(uintptr_t)memory % HUGE_PAGE + serial++ % 12 * STAGGER_BYTES;
}

// The elements are the end of the file.
static void *load(const char *path, int64_t bytes) {
  void *elements = allocate(bytes);
  FILE *file = fopen(path, "rb");
  if (!file || fseek(file, -bytes, SEEK_END) || fread(elements, 1, bytes, file) != (size_t)bytes)
    err(1, "%s", path);
  (void)fclose(file);
  return elements;
}

static double now(void) {
  struct timespec time;
  (void)clock_gettime(CLOCK_MONOTONIC, &time);
  return 1e6 * (double)time.tv_sec + 1e-3 * (double)time.tv_nsec;
}

static double run(hlo_threads *threads) {
  hlo_error error;
  double start = now();
  if (hlo_compiled_run(&program_compiled, threads, (const void *const *)arguments, results, scratch,
                       &error) != HLO_OK)
    errx(1, "%s", error.message);
  return now() - start;
}

static int ascending(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_time(hlo_threads *threads, double seconds) {
  size_t runs = 0;
  for (double end = now() + 1e6 * seconds; !runs || (runs < MOST_RUNS && now() < end);)
    microseconds[runs++] = run(threads);
  qsort(microseconds, runs, sizeof *microseconds, ascending);
  return microseconds[runs / 2];
}

int main(int argc, char **argv) {
  const hlo_compiled *p = &program_compiled;
  if (argc != 3 + p->argument_count || argc > MOST_ARRAYS || p->result_count > MOST_ARRAYS)
    errx(2, "give THREADS, SECONDS and %d inputs", (int)p->argument_count);
  for (int i = 0; i < p->argument_count; i++)
    arguments[i] = load(argv[3 + i], p->argument_bytes[i]);
  for (int i = 0; i < p->result_count; i++) results[i] = allocate(p->result_bytes[i]);
  scratch = allocate(p->scratch_bytes);
  hlo_threads *threads = hlo_threads_create((int)strtol(argv[1], NULL, 10));
  run(threads);
  double seconds = strtod(argv[2], NULL);
  if (seconds > 0)
    printf("%.3f\n", median_time(threads, seconds));
  else
    for (int i = 0; i < p->result_count; i++)
      (void)fwrite(results[i], 1, p->result_bytes[i], stdout);
  hlo_threads_destroy(threads);
  return fflush(stdout) != 0;
}
