#include "client_lib/cache.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { USUAL_CACHE_BYTES = 1 << 30 };

extern const char hlo_build_id[];  // see cmake/30-build-id.cmake

static int64_t cache_bytes(hlo_job *job, const hlo_options *options) {
  if (options->cache_bytes < 0)
    hlo_job_fail(job, HLO_INVALID_ARGUMENT, "a cache cannot hold %" PRId64 " bytes",
                 options->cache_bytes);
  if (options->cache_bytes) return options->cache_bytes;
  const char *text = secure_getenv("HLOFUSE_CACHE_BYTES");
  if (!text || !*text) return USUAL_CACHE_BYTES;
  char *end = NULL;
  int64_t bytes = strtoll(text, &end, 10);
  if (*end || bytes <= 0)
    hlo_job_fail(job, HLO_INVALID_ARGUMENT,
                 "HLOFUSE_CACHE_BYTES is a whole number of bytes from 1, not '%s'", text);
  return bytes;
}

const hlo_cache *hlo_open_client_cache(hlo_job *job, const hlo_options *options, hlo_arena *owner) {
  const char *folder =
      options->cache_folder ? options->cache_folder : secure_getenv("HLOFUSE_CACHE_DIR");
  if (!folder || !*folder) return NULL;
  return hlo_cache_open(job, folder, cache_bytes(job, options), hlo_build_id, owner);
}

hlo_digest hlo_executable_key(hlo_job *job, const hlo_device *device, const hlo_module *module,
                              const hlo_options *options, hlo_call_list *calls) {
  hlo_digest key = hlo_fingerprint_with_calls(job, module, calls);
  hlo_digest_add(&key, &device->identity, sizeof device->identity);
  HLO_DIGEST_ADD_NUMBERS(&key, options->fast_math, options->fusion);
  return key;
}

enum { FACT_COUNT = 4 };

static hlo_bytes fact(hlo_executable *e, int number) {
  hlo_bytes facts[FACT_COUNT] = {{&e->kernel_count, sizeof e->kernel_count},
                                 {&e->scratch_bytes, sizeof e->scratch_bytes},
                                 {e->argument_free_from, (size_t)e->argument_count * sizeof(int)},
                                 {e->result_written_by, (size_t)e->result_count * sizeof(int)}};
  return facts[number];
}

void hlo_push_plan_facts(hlo_job *job, hlo_executable *e, hlo_record *record) {
  for (int i = 0; i < FACT_COUNT; i++) HLO_PUSH(job, *record, fact(e, i));
}

void hlo_pop_plan_facts(hlo_executable *e, hlo_record *record) {
  record->count -= FACT_COUNT;
  for (int i = 0; i < FACT_COUNT; i++)
    memmove((void *)fact(e, i).at, record->at[record->count + i].at, fact(e, i).size);
}
