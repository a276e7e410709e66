// A hash map from byte strings to pointers, in a job's memory.
#ifndef HLO_BASE_MAP_H
#define HLO_BASE_MAP_H

#include "base/job.h"

// A zeroed map is empty.
typedef struct hlo_map {
  struct hlo_map_entry **slots;
  size_t count, capacity;
} hlo_map;

// The place of the key's value, which is NULL for a new key and never moves. The key is copied.
void **hlo_map_slot(hlo_job *job, hlo_map *map, const void *key, size_t key_size);
// The key's value, or NULL.
void *hlo_map_find(const hlo_map *map, const void *key, size_t key_size);

#endif
