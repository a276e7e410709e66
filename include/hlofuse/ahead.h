// Compiling ahead of time, to an object file that runs without this library. See hlofuse/runtime.h.
#ifndef HLOFUSE_AHEAD_H
#define HLOFUSE_AHEAD_H

#include "hlofuse/client.h"

#ifdef __cplusplus
extern "C" {
#endif

// Writes `path`.o, with the code that a CPU client with these options would run, and `path`.h,
// which declares a function named for the last part of `path`. That must be a C identifier.
//
// `target` is "x86_64-linux-gnu" or "aarch64-linux-gnu"; NULL means the host's. `cpu` is "native",
// "generic", or a level from "x86-64" and "x86-64-v2" to "x86-64-v4"; NULL means "native" on the
// host's target and "generic" on the other.
HLO_API HLO_MUST_USE hlo_status hlo_compile_ahead(const hlo_module *module,
                                                  const hlo_options *options, const char *target,
                                                  const char *cpu, const char *path,
                                                  hlo_error *error);

#ifdef __cplusplus
}
#endif
#endif
