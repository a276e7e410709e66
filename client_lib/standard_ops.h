// The composition ops that every registry starts with.
#ifndef HLO_CLIENT_LIB_STANDARD_OPS_H
#define HLO_CLIENT_LIB_STANDARD_OPS_H

#include "hlofuse/registry.h"

hlo_status hlo_registry_add_standard_ops(hlo_registry *registry, hlo_error *error);

#endif
