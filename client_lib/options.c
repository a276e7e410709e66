// Settings for clients and for compiling.
#include <stdlib.h>
#include <string.h>

#include "client_lib/client.h"
#include "hlofuse/cache.h"

static const hlo_options defaults = {.device = -1, .fusion = true};

const hlo_options *hlo_options_or_defaults(const hlo_options *options) {
  return options ? options : &defaults;
}

hlo_status hlo_options_create(hlo_options **out, hlo_error *error) {
  HLO_REQUIRE(out, error);
  *out = malloc(sizeof **out);
  if (!*out) return hlo_fail(error, HLO_OUT_OF_MEMORY, "out of memory");
  **out = defaults;
  return HLO_OK;
}

void hlo_options_destroy(hlo_options *options) {
  if (!options) return;
  free(options->cache_folder);
  free(options->lapack);
  free(options);
}

void hlo_options_set_threads(hlo_options *options, int threads) {
  if (options) options->threads = threads;
}

void hlo_options_set_vector_bits(hlo_options *options, int bits) {
  if (options) options->vector_bits = bits;
}

void hlo_options_set_device(hlo_options *options, int device) {
  if (options) options->device = device;
}

void hlo_options_set_profiling(hlo_options *options, bool enabled) {
  if (options) options->profiling = enabled;
}

void hlo_options_set_fast_math(hlo_options *options, bool enabled) {
  if (options) options->fast_math = enabled;
}

void hlo_options_set_fusion(hlo_options *options, bool enabled) {
  if (options) options->fusion = enabled;
}

static hlo_status set_text(char **field, const char *text, hlo_error *error) {
  char *copy = text ? strdup(text) : NULL;
  if (text && !copy) return hlo_fail(error, HLO_OUT_OF_MEMORY, "out of memory");
  free(*field);
  *field = copy;
  return HLO_OK;
}

hlo_status hlo_options_set_lapack(hlo_options *options, const char *path, hlo_error *error) {
  HLO_REQUIRE(options, error);
  return set_text(&options->lapack, path, error);
}

hlo_status hlo_options_set_cache_dir(hlo_options *options, const char *folder, hlo_error *error) {
  HLO_REQUIRE(options, error);
  return set_text(&options->cache_folder, folder, error);
}

void hlo_options_set_cache_bytes(hlo_options *options, int64_t bytes) {
  if (options) options->cache_bytes = bytes;
}
