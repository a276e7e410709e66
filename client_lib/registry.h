// What the plugin loader needs of the registry and of the API.
#ifndef HLO_CLIENT_LIB_REGISTRY_H
#define HLO_CLIENT_LIB_REGISTRY_H

#include "hlofuse/registry.h"

// Has the plugin add its ops, and takes them out again if it fails.
hlo_status hlo_registry_add_all_or_none(hlo_registry *registry, const hlo_plugin *plugin,
                                        hlo_error *error);

// Every function of the public headers, and then a NULL name. The build writes it.
extern const hlo_plugin_import hlo_public_functions[];

#endif
