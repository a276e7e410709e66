// Arrays in the memory of a client's device.
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "client_lib/client.h"

static hlo_status out_of_memory(const hlo_buffer *buffer, hlo_error *error) {
  return hlo_fail(error, HLO_OUT_OF_MEMORY, "out of memory for %s", HLO_SHAPE_TEXT(buffer->shape));
}

// Allocates the memory, or takes the caller's if `given` points to it.
static hlo_status attach_on_host(hlo_buffer *buffer, void *const *given, hlo_error *error) {
  if (!given) {
    buffer->memory =
        hlo_array_allocate(hlo_shape_bytes(buffer->shape),
                           atomic_fetch_add(&buffer->client->buffers_made, 1), &buffer->arena);
    return buffer->memory ? HLO_OK : out_of_memory(buffer, error);
  }
  buffer->memory = *given;
  if (buffer->shape->element_count &&
      (uintptr_t)*given % (uintptr_t)hlo_type_size(buffer->shape->type))
    return hlo_fail(error, HLO_INVALID_ARGUMENT, "the memory for %s is not aligned as its elements",
                    HLO_SHAPE_TEXT(buffer->shape));
  return HLO_OK;
}

static hlo_status attach_on_device(hlo_buffer *buffer, void *const *given, hlo_error *error) {
  hlo_device *device = buffer->client->device;
  int64_t bytes = hlo_shape_bytes(buffer->shape);
  if (!bytes) return HLO_OK;
  if (given) buffer->memory = *given;
  hlo_status status = given ? device->retain(device, bytes, *given, error)
                            : device->allocate(device, bytes, &buffer->memory, error);
  if (status == HLO_OK && !hlo_arena_adopt(&buffer->arena, device->release, buffer->memory))
    return out_of_memory(buffer, error);
  return status;
}

static hlo_status attach(hlo_buffer *buffer, void *const *given, hlo_error *error) {
  if (given && !*given && buffer->shape->element_count)
    return hlo_fail(error, HLO_INVALID_ARGUMENT, "the memory for %s is NULL",
                    HLO_SHAPE_TEXT(buffer->shape));
  return hlo_client_uses_host_memory(buffer->client) ? attach_on_host(buffer, given, error)
                                                     : attach_on_device(buffer, given, error);
}

static hlo_status make_buffer(hlo_client *client, hlo_type type, int rank, const int64_t *dims,
                              void *const *given, hlo_buffer **out, hlo_error *error) {
  if (out) *out = NULL;
  if (!client || !out)
    return hlo_fail(error, HLO_INVALID_ARGUMENT, "making a buffer: `%s` is NULL",
                    client ? "out" : "client");
  hlo_buffer *buffer = calloc(1, sizeof *buffer);
  if (!buffer) return hlo_fail(error, HLO_OUT_OF_MEMORY, "out of memory");
  atomic_init(&buffer->references, 1);
  buffer->client = hlo_client_retain(client);
  hlo_status status = hlo_shape_array(&buffer->arena, type, rank, dims, &buffer->shape, error);
  if (status == HLO_OK) status = attach(buffer, given, error);
  if (status == HLO_OK)
    *out = buffer;
  else
    hlo_buffer_destroy(buffer);
  return status;
}

hlo_status hlo_buffer_create(hlo_client *client, hlo_type type, int rank, const int64_t *dims,
                             hlo_buffer **out, hlo_error *error) {
  return make_buffer(client, type, rank, dims, NULL, out, error);
}

hlo_status hlo_buffer_wrap(hlo_client *client, hlo_type type, int rank, const int64_t *dims,
                           void *memory, hlo_buffer **out, hlo_error *error) {
  return make_buffer(client, type, rank, dims, &memory, out, error);
}

void hlo_buffer_destroy(hlo_buffer *buffer) {
  if (!buffer || atomic_fetch_sub(&buffer->references, 1) > 1) return;
  hlo_arena_free(&buffer->arena);
  hlo_client_destroy(buffer->client);
  free(buffer);
}

const hlo_shape *hlo_buffer_shape(const hlo_buffer *buffer) {
  return buffer ? buffer->shape : NULL;
}

void *hlo_buffer_memory(const hlo_buffer *buffer) { return buffer ? buffer->memory : NULL; }

hlo_status hlo_buffer_write(hlo_buffer *buffer, const void *source, bool wait, hlo_error *error) {
  HLO_REQUIRE(buffer, error);
  int64_t bytes = hlo_shape_bytes(buffer->shape);
  if (!bytes) return wait ? hlo_client_wait(buffer->client, error) : HLO_OK;
  HLO_REQUIRE(source, error);
  hlo_device *device = buffer->client->device;
  if (device->write) return device->write(device, buffer->memory, source, bytes, wait, error);
  memmove(buffer->memory, source, (size_t)bytes);
  return HLO_OK;
}

hlo_status hlo_buffer_read(const hlo_buffer *buffer, void *destination, bool wait,
                           hlo_error *error) {
  HLO_REQUIRE(buffer, error);
  int64_t bytes = hlo_shape_bytes(buffer->shape);
  if (!bytes) return wait ? hlo_client_wait(buffer->client, error) : HLO_OK;
  HLO_REQUIRE(destination, error);
  hlo_device *device = buffer->client->device;
  if (device->read) return device->read(device, buffer->memory, destination, bytes, wait, error);
  memmove(destination, buffer->memory, (size_t)bytes);
  return HLO_OK;
}
