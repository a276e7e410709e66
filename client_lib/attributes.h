// Attributes against a declaration, which is text as hlo_registry_declare_attributes takes.
#ifndef HLO_CLIENT_LIB_ATTRIBUTES_H
#define HLO_CLIENT_LIB_ATTRIBUTES_H

#include "hlofuse/registry.h"

bool hlo_attributes_well_declared(const char *declaration);
// Whether the attributes are as declared. If not, `b` has an error.
bool hlo_attributes_check(hlo_builder *b, const hlo_attributes *attributes,
                          const char *declaration);

#endif
