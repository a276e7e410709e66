// Keeping compiled code on disk, for later clients and other processes.
#ifndef HLOFUSE_CACHE_H
#define HLOFUSE_CACHE_H

#include "hlofuse/client.h"

#ifdef __cplusplus
extern "C" {
#endif

// Client: the cache's folder, which is made if it is missing. Whoever can write there can run code
// in this process. "" means no cache; NULL, the default, means $HLOFUSE_CACHE_DIR if that is set.
HLO_API HLO_MUST_USE hlo_status hlo_options_set_cache_dir(hlo_options *options, const char *folder,
                                                          hlo_error *error);
// Client: the size past which the entries used least lately are removed. 0, the default, means
// $HLOFUSE_CACHE_BYTES, or else 1 GiB.
HLO_API void hlo_options_set_cache_bytes(hlo_options *options, int64_t bytes);

#ifdef __cplusplus
}
#endif
#endif
