// The version, which the build takes from the project's own.
#include "hlofuse/core.h"

const char *hlo_version(void) { return HLOFUSE_VERSION; }
