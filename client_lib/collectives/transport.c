// A client's transport, and the custom call that makes one transfer on it.
#include <string.h>

#include "client_lib/client.h"
#include "client_lib/collectives/collectives.h"

static void release_transport(void *object) {
  const hlo_transport *transport = object;
  if (transport->release) transport->release(transport->context);
}

hlo_status hlo_client_set_transport(hlo_client *client, const hlo_transport *transport,
                                    hlo_error *error) {
  HLO_REQUIRE(client, error);
  HLO_REQUIRE(transport, error);
  HLO_REQUIRE(transport->transfer, error);
  if (transport->replica < 0 || transport->replica >= transport->replica_count ||
      transport->replica_count > HLO_MAX_REPLICAS)
    return hlo_fail(error, HLO_INVALID_ARGUMENT, "%s: there is no replica %d of %d", __func__,
                    transport->replica, transport->replica_count);
  if (client->transport) return hlo_fail(error, HLO_ALREADY_EXISTS, "the client has a transport");
  hlo_transport *kept = hlo_arena_allocate(&client->arena, 1, sizeof *kept);
  if (!kept || !hlo_arena_adopt(&client->arena, release_transport, kept))
    return hlo_fail(error, HLO_OUT_OF_MEMORY, "out of memory");
  *kept = *transport;
  client->transport = kept;
  return HLO_OK;
}

int hlo_client_replica(const hlo_client *client) {
  return client && client->transport ? client->transport->replica : 0;
}

int hlo_client_replica_count(const hlo_client *client) {
  return client && client->transport ? client->transport->replica_count : 1;
}

typedef struct {
  const hlo_transport *transport;
  hlo_transfer transfer;
} planned_transfer;

static hlo_status run_transfer(const hlo_custom_frame *frame, hlo_error *error) {
  const planned_transfer *p = frame->user_data;
  return p->transport->transfer(p->transport->context, &p->transfer, frame->operands[0],
                                frame->results[0], error);
}

hlo_op *hlo_call_transfer(hlo_replica r, hlo_transfer transfer, hlo_op *x) {
  static const char *const names[] = {[HLO_TRANSFER_ALL_GATHER] = "all-gather",
                                      [HLO_TRANSFER_ALL_TO_ALL] = "all-to-all",
                                      [HLO_TRANSFER_BROADCAST] = "collective-broadcast",
                                      [HLO_TRANSFER_SHIFT] = "collective-permute"};
  const hlo_shape *shape = hlo_built(r.d, x)->shape;
  int count = transfer.member_count, stacks = transfer.kind == HLO_TRANSFER_ALL_GATHER;
  int64_t dims[HLO_MAX_RANK + 1] = {count};
  for (int d = 0; d < shape->rank; d++) dims[stacks + d] = shape->dims[d];

  int *members = HLO_NEW_IN(r.d.job, r.owner, int, count);
  transfer.members = memcpy(members, transfer.members, (size_t)count * sizeof *members);
  transfer.block_bytes =
      hlo_shape_bytes(shape) / (transfer.kind == HLO_TRANSFER_ALL_TO_ALL ? count : 1);
  planned_transfer *planned = HLO_NEW_IN(r.d.job, r.owner, planned_transfer, 1);
  *planned = (planned_transfer){r.transport, transfer};
  hlo_custom_target target = {.name = names[transfer.kind],
                              .has_side_effect = true,
                              .function = run_transfer,
                              .user_data = planned};
  hlo_array_spec result = {shape->type, stacks + shape->rank, dims};
  return hlo_built(r.d, hlo_custom_call(r.d.b, &target, 1, &x, 1, &result));
}
