#include "base/digest.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

void hlo_digest_add(hlo_digest *digest, const void *bytes, size_t size) {
  XXH128_hash_t pair[] = {{digest->low, digest->high}, XXH3_128bits(size ? bytes : "", size)};
  XXH128_hash_t both = XXH3_128bits(pair, sizeof pair);
  *digest = (hlo_digest){both.low64, both.high64};
}

void hlo_digest_add_text(hlo_digest *digest, const char *text) {
  hlo_digest_add(digest, text, strlen(text));
}
