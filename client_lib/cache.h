// A client's disk cache.
#ifndef HLO_CLIENT_LIB_CACHE_H
#define HLO_CLIENT_LIB_CACHE_H

#include "client_lib/client.h"
#include "hlo/fingerprint.h"

// The cache that the options or the environment name, or NULL.
const hlo_cache *hlo_open_client_cache(hlo_job *job, const hlo_options *options, hlo_arena *owner);

// Covers all that the device's record of the module depends on, but for the library's build.
// Adds the module's custom calls to the list.
hlo_digest hlo_executable_key(hlo_job *job, const hlo_device *device, const hlo_module *module,
                              const hlo_options *options, hlo_call_list *calls);

// An entry is the device's record, its custom calls, and what planning tells an executable about
// itself.
void hlo_push_plan_facts(hlo_job *job, hlo_executable *e, hlo_record *record);
void hlo_pop_plan_facts(hlo_executable *e, hlo_record *record);

#endif
