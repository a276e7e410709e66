// Where a program's time goes, kernel by kernel.
#include <stdio.h>
#include <stdlib.h>

#include "cli/verbs.h"

enum { MOST_RUNS = 100 };

void print_profile(launch *l, int64_t runs, bool json) {
  int count = hlo_executable_kernel_count(l->executable);
  hlo_kernel_profile *kernels = require(calloc((size_t)count + 1, sizeof *kernels));
  double *us = require(calloc((size_t)count + 1, sizeof *us)), total = 0;
  if (runs > MOST_RUNS) runs = MOST_RUNS;
  for (int64_t run = 0; run < runs; run++) {
    launch_run(l, 1);
    MUST(hlo_executable_profile, l->executable, count, kernels);
    for (int i = 0; i < count; i++) us[i] += 1e6 * kernels[i].seconds / (double)runs;
  }
  for (int i = 0; i < count; i++) total += us[i];

  if (json)
    printf(", \"profile\": [");
  else
    printf("\n%12s %6s %9s %14s %14s  %s\n", "us", "share", "launches", "bytes", "operations",
           "kernel");
  for (int i = 0; i < count; i++) {
    const hlo_kernel_profile *k = &kernels[i];
    double bytes = (double)k->bytes * (double)k->launches;
    double operations = (double)k->operations * (double)k->launches;
    if (json)
      printf(
          "%s{\"name\": \"%s\", \"us\": %.3f, \"launches\": %lld, \"bytes\": %.0f, "
          "\"operations\": %.0f}",
          i ? ", " : "", k->name, us[i], (long long)k->launches, bytes, operations);
    else
      printf("%12.3f %5.1f%% %9lld %14.0f %14.0f  %s\n", us[i], total > 0 ? 100 * us[i] / total : 0,
             (long long)k->launches, bytes, operations, k->name);
  }
  if (json) printf("]");
  free(us);
  free(kernels);
}
