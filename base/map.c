#include "base/map.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

typedef struct hlo_map_entry {
  void *value;
  uint64_t hash;
  size_t key_size;
  char key[];
} entry;

static entry **probe(const hlo_map *map, uint64_t hash, const void *key, size_t key_size) {
  for (size_t i = hash;; i++) {
    entry **slot = &map->slots[i & (map->capacity - 1)];
    const entry *e = *slot;
    if (!e || (e->hash == hash && e->key_size == key_size && !memcmp(e->key, key, key_size)))
      return slot;
  }
}

static void grow(hlo_job *job, hlo_map *map) {
  hlo_map old = *map;
  map->capacity = old.capacity ? 4 * old.capacity : 16;
  map->slots = HLO_NEW(job, entry *, map->capacity);
  for (size_t i = 0; i < old.capacity; i++) {
    entry *e = old.slots[i];
    if (e) *probe(map, e->hash, e->key, e->key_size) = e;
  }
}

void **hlo_map_slot(hlo_job *job, hlo_map *map, const void *key, size_t key_size) {
  if (2 * map->count >= map->capacity) grow(job, map);
  uint64_t hash = XXH3_64bits(key, key_size);
  entry **slot = probe(map, hash, key, key_size);
  if (!*slot) {
    entry *added = (entry *)HLO_NEW(job, char, sizeof(entry) + key_size);
    added->hash = hash;
    added->key_size = key_size;
    memcpy(added->key, key, key_size);
    *slot = added;
    map->count++;
  }
  return &(*slot)->value;
}

void *hlo_map_find(const hlo_map *map, const void *key, size_t key_size) {
  const entry *found = map->count ? *probe(map, XXH3_64bits(key, key_size), key, key_size) : NULL;
  return found ? found->value : NULL;
}
