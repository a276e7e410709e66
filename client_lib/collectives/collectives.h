// How collectives run. Once a client knows which replica it is, a pass turns each into transfers
// of bytes, which are custom calls with side effects, and ordinary ops that arrange and combine:
//   pass.c      the order of the work, and which all-reduces travel together
//   exchange.c  each collective, from transfers
//   transport.c the client's transport, and a transfer as a custom call
// So every backend runs them, a combiner is fused like any other work, and all members of a group
// get the same bits.
#ifndef HLO_CLIENT_LIB_COLLECTIVES_COLLECTIVES_H
#define HLO_CLIENT_LIB_COLLECTIVES_COLLECTIVES_H

#include "builder/collectives.h"
#include "fusion/expand/arrays.h"
#include "hlofuse/collectives.h"

// The module with no collectives. `transport`, which is NULL for a lone replica, and `owner` must
// last as long as the result can run.
const hlo_module *hlo_lower_collectives(hlo_job *job, const hlo_module *module,
                                        const hlo_transport *transport, hlo_arena *owner);

// Where a replica's collectives are being built.
typedef struct hlo_replica {
  hlo_draft d;
  const hlo_transport *transport;
  hlo_arena *owner;
} hlo_replica;

// What stands for a collective op, applied to x. An all-reduce takes an x of any dimensions.
hlo_op *hlo_exchange(hlo_replica r, const hlo_op *op, hlo_op *x);

// A transfer's call. It gives an array like x, or for an all-gather a stack of them.
hlo_op *hlo_call_transfer(hlo_replica r, hlo_transfer transfer, hlo_op *x);

#endif
