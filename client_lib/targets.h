// The targets that a client knows by name, and the pass that binds a module's calls to them.
#ifndef HLO_CLIENT_LIB_TARGETS_H
#define HLO_CLIENT_LIB_TARGETS_H

#include "client_lib/client.h"

// The module with a function or a kernel that the client can run in each custom call. It may be
// `module` itself. What the functions need when they run goes to `owner`.
const hlo_module *hlo_resolve_calls(hlo_job *job, const hlo_client *client,
                                    const hlo_module *module, hlo_arena *owner);
void hlo_forget_targets(hlo_client *client);

#endif
