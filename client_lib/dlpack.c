// Exchanging buffers with other libraries as DLPack tensors, without copies.
#include <dlpack/dlpack.h>
#include <inttypes.h>
#include <stdlib.h>

#include "client_lib/client.h"

enum { DL_BOOL = 6 };  // kDLBool, which headers before version 0.8 lack

static DLDataType data_type(hlo_type type) {
  uint8_t code = hlo_type_in(type, HLO_SIGNED)     ? kDLInt
                 : hlo_type_in(type, HLO_UNSIGNED) ? kDLUInt
                 : hlo_type_in(type, HLO_COMPLEX)  ? kDLComplex
                 : type == HLO_PRED                ? DL_BOOL
                 : type == HLO_BF16                ? kDLBfloat
                                                   : kDLFloat;
  return (DLDataType){code, (uint8_t)(8 * hlo_type_size(type)), 1};
}

static hlo_type element_type(DLDataType given) {
  for (hlo_type type = HLO_PRED; (int)type < HLO_TYPE_COUNT; type++) {
    if (!hlo_type_in(type, HLO_ANY_TYPE)) continue;
    DLDataType own = data_type(type);
    if (own.code == given.code && own.bits == given.bits && own.lanes == given.lanes) return type;
  }
  return HLO_INVALID_TYPE;
}

static DLDeviceType device_type(const hlo_client *client) {
  return hlo_client_uses_host_memory(client) ? kDLCPU : kDLOpenCL;
}

static void row_major_strides(const hlo_shape *shape, int64_t *strides) {
  int64_t stride = 1;
  for (int d = shape->rank - 1; d >= 0; d--) {
    strides[d] = stride;
    if (shape->element_count) stride *= shape->dims[d];
  }
}

// A stride says nothing along a dimension of length 1, or in an empty array.
static hlo_status check_strides(const hlo_shape *shape, const int64_t *strides, hlo_error *error) {
  int64_t dense[HLO_MAX_RANK];
  row_major_strides(shape, dense);
  for (int d = 0; strides && shape->element_count && d < shape->rank; d++)
    if (shape->dims[d] != 1 && strides[d] != dense[d])
      return hlo_fail(error, HLO_UNSUPPORTED,
                      "the DLPack tensor %s is not dense and row-major: stride %d is %" PRId64
                      ", not %" PRId64,
                      HLO_SHAPE_TEXT(shape), d, strides[d], dense[d]);
  return HLO_OK;
}

static void delete_imported(void *context) {
  DLManagedTensor *tensor = *(DLManagedTensor **)context;
  if (tensor && tensor->deleter) tensor->deleter(tensor);
}

// A failed adoption releases its object, so the tensor is handed over only afterwards.
static hlo_status take_ownership(hlo_buffer *buffer, DLManagedTensor *tensor, hlo_error *error) {
  DLManagedTensor **owned =
      (DLManagedTensor **)hlo_arena_allocate(&buffer->arena, 1, sizeof(DLManagedTensor *));
  if (!owned || !hlo_arena_adopt(&buffer->arena, delete_imported, (void *)owned))
    return hlo_fail(error, HLO_OUT_OF_MEMORY, "out of memory");
  *owned = tensor;
  return HLO_OK;
}

hlo_status hlo_buffer_from_dlpack(hlo_client *client, DLManagedTensor *tensor, hlo_buffer **out,
                                  hlo_error *error) {
  HLO_REQUIRE(out, error);
  *out = NULL;
  HLO_REQUIRE(client, error);
  HLO_REQUIRE(tensor, error);
  const DLTensor *t = &tensor->dl_tensor;
  if (t->device.device_type != device_type(client))
    return hlo_fail(error, HLO_UNSUPPORTED,
                    "the DLPack tensor is on device type %d, and the client works on type %d",
                    (int)t->device.device_type, (int)device_type(client));
  hlo_type type = element_type(t->dtype);
  if (type == HLO_INVALID_TYPE)
    return hlo_fail(error, HLO_UNSUPPORTED,
                    "no element type has DLPack code %d, %d bits and %d lanes", t->dtype.code,
                    t->dtype.bits, t->dtype.lanes);
  if (t->byte_offset && !hlo_client_uses_host_memory(client))
    return hlo_fail(error, HLO_UNSUPPORTED, "a DLPack tensor on OpenCL must have no byte offset");

  void *memory = t->data ? (char *)t->data + t->byte_offset : NULL;
  hlo_status status = hlo_buffer_wrap(client, type, t->ndim, t->shape, memory, out, error);
  if (status != HLO_OK) return status;
  status = check_strides((*out)->shape, t->strides, error);
  if (status == HLO_OK) status = take_ownership(*out, tensor, error);
  if (status != HLO_OK) {
    hlo_buffer_destroy(*out);
    *out = NULL;
  }
  return status;
}

typedef struct exported {
  DLManagedTensor tensor;
  int64_t dims[HLO_MAX_RANK], strides[HLO_MAX_RANK];
} exported;

static void delete_exported(DLManagedTensor *tensor) {
  hlo_buffer_destroy(tensor->manager_ctx);
  free(tensor);
}

hlo_status hlo_buffer_to_dlpack(hlo_buffer *buffer, DLManagedTensor **out, hlo_error *error) {
  HLO_REQUIRE(out, error);
  *out = NULL;
  HLO_REQUIRE(buffer, error);
  exported *e = calloc(1, sizeof *e);
  if (!e) return hlo_fail(error, HLO_OUT_OF_MEMORY, "out of memory");
  const hlo_shape *shape = buffer->shape;
  for (int d = 0; d < shape->rank; d++) e->dims[d] = shape->dims[d];
  row_major_strides(shape, e->strides);
  atomic_fetch_add(&buffer->references, 1);
  e->tensor =
      (DLManagedTensor){.dl_tensor = {.data = buffer->memory,
                                      .device = {.device_type = device_type(buffer->client)},
                                      .ndim = shape->rank,
                                      .dtype = data_type(shape->type),
                                      .shape = e->dims,
                                      .strides = e->strides},
                        .manager_ctx = buffer,
                        .deleter = delete_exported};
  *out = &e->tensor;
  return HLO_OK;
}
