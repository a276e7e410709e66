// A 128-bit hash of a sequence of byte strings, long enough to stand for them.
#ifndef HLO_BASE_DIGEST_H
#define HLO_BASE_DIGEST_H

#include <stddef.h>
#include <stdint.h>

// Zeroed, it is that of the empty sequence.
typedef struct hlo_digest {
  uint64_t low, high;
} hlo_digest;

void hlo_digest_add(hlo_digest *digest, const void *bytes, size_t size);
void hlo_digest_add_text(hlo_digest *digest, const char *text);

// Adds a list of integers.
#define HLO_DIGEST_ADD_NUMBERS(digest, ...) \
  hlo_digest_add(digest, (int64_t[]){__VA_ARGS__}, sizeof((int64_t[]){__VA_ARGS__}))

#endif
