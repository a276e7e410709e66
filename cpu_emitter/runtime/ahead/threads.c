// The pool, as programs that were compiled ahead of time get it.
#include <stdlib.h>

#include "base/cores.h"
#include "cpu_emitter/runtime/ahead/compiled.h"

hlo_threads *hlo_threads_create(int count) {
  hlo_threads *threads = count < 0 ? NULL : malloc(sizeof *threads);
  if (!threads) return NULL;
  *threads = (hlo_threads){hlo_pool_run, hlo_pool_create(count ? count : hlo_default_threads())};
  if (!threads->pool) {
    free(threads);
    return NULL;
  }
  hlo_pool_start(threads->pool);
  return threads;
}

void hlo_threads_destroy(hlo_threads *threads) {
  if (threads) hlo_pool_destroy(threads->pool);
  free(threads);
}
