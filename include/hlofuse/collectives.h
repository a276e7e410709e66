// Ops that exchange arrays between replicas: processes that run the same program, each on a client
// of its own. A client is the only replica until it is given a transport, as mpi/transport.h does.
// See builder.h for the conventions.
#ifndef HLOFUSE_COLLECTIVES_H
#define HLOFUSE_COLLECTIVES_H

#include "hlofuse/builder.h"
#include "hlofuse/client.h"

#ifdef __cplusplus
extern "C" {
#endif

// `count` groups of `size` replicas, which exchange among themselves and in the order given. With
// a count of 0 all replicas are one group, and `size` is their number. NULL means that too, for the
// ops whose shape does not depend on the size.
typedef struct hlo_groups {
  int count, size;
  const int64_t *replicas;  // row by row
} hlo_groups;

// Gives every member the members' x, combined element by element. The combiner is a module of two
// scalars, as for hlo_reduce; it must be associative, but need not be commutative. NULL adds.
HLO_API hlo_op *hlo_all_reduce(hlo_op *x, const hlo_module *combiner, const hlo_groups *groups);
// Gives every member the members' x, concatenated along the dimension.
HLO_API hlo_op *hlo_all_gather(hlo_op *x, int dimension, const hlo_groups *groups);
// An all-reduce, of which member i gets only part i along the dimension.
HLO_API hlo_op *hlo_reduce_scatter(hlo_op *x, const hlo_module *combiner, int dimension,
                                   const hlo_groups *groups);
// Cuts x along one dimension, and sends part i to member i, which concatenates along another.
HLO_API hlo_op *hlo_all_to_all(hlo_op *x, int split_dimension, int concat_dimension,
                               const hlo_groups *groups);
// Gives every member the x of the first. A replica in no group gets zeros.
HLO_API hlo_op *hlo_collective_broadcast(hlo_op *x, const hlo_groups *groups);
// Sends x from the first replica of each pair to the second. One that is sent nothing gets zeros.
HLO_API hlo_op *hlo_collective_permute(hlo_op *x, int pair_count, const int64_t *pairs);

// A u32: the number of this replica; and 0, since each has one partition.
HLO_API hlo_op *hlo_replica_id(hlo_builder *b);
HLO_API hlo_op *hlo_partition_id(hlo_builder *b);

// ---- Transports

typedef enum hlo_transfer_kind {
  HLO_TRANSFER_ALL_GATHER = 0,  // sends one block, and receives one from each member
  HLO_TRANSFER_ALL_TO_ALL = 1,  // sends a block to each member, and receives one from each
  HLO_TRANSFER_BROADCAST = 2,   // receives the first member's block
  // Sends a block to members[1] and receives one from members[0]. Either may be -1, for nobody.
  HLO_TRANSFER_SHIFT = 3
} hlo_transfer_kind;

typedef struct hlo_transfer {
  hlo_transfer_kind kind;
  int member_count;
  const int *members;
  int64_t block_bytes;  // never 0
} hlo_transfer;

// How a replica reaches the others. All members make the same transfers in the same order.
typedef struct hlo_transport {
  int replica, replica_count;
  void *context;
  // Returns once `received` is filled, or else writes error->message. Blocks are in host memory, in
  // the order of the members.
  hlo_status (*transfer)(void *context, const hlo_transfer *transfer, const void *sent,
                         void *received, hlo_error *error);
  void (*release)(void *context);  // called when the client is gone; may be NULL
} hlo_transport;

// Makes the client one of several replicas, for what it compiles from now on. Call it at most once,
// while no other thread uses the client. The struct is copied; on failure it is not released.
HLO_API HLO_MUST_USE hlo_status hlo_client_set_transport(hlo_client *client,
                                                         const hlo_transport *transport,
                                                         hlo_error *error);
// 0 and 1 without a transport.
HLO_API int hlo_client_replica(const hlo_client *client);
HLO_API int hlo_client_replica_count(const hlo_client *client);

#ifdef __cplusplus
}
#endif
#endif
