// Records kept in a folder, by key. Any number of threads and processes may share it. An entry that
// is damaged is a miss, and one that cannot be written is dropped.
#ifndef HLO_BASE_CACHE_H
#define HLO_BASE_CACHE_H

#include "base/digest.h"
#include "base/record.h"

typedef struct hlo_cache hlo_cache;

// Makes the folder, and any above it that are missing. `version` is part of every key.
const hlo_cache *hlo_cache_open(hlo_job *job, const char *folder, int64_t most_bytes,
                                const char *version, hlo_arena *owner);
// The record, in the job's memory; or an empty one.
hlo_record hlo_cache_find(hlo_job *job, const hlo_cache *cache, hlo_digest key);
// Then removes the entries used least lately, until the rest are within the cache's size.
void hlo_cache_store(hlo_job *job, const hlo_cache *cache, hlo_digest key, hlo_record record);

#endif
