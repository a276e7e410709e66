// Calls that stand for a few others which programs nearly always make together.
#include <stdlib.h>

#include "client_lib/client.h"
#include "hlofuse/builder.h"

hlo_status hlo_builder_compile(hlo_builder *b, hlo_op *root, hlo_client *client,
                               const hlo_options *options, hlo_executable **out, hlo_error *error) {
  HLO_REQUIRE(out, error);
  *out = NULL;
  hlo_module *module = NULL;
  hlo_status status = hlo_builder_finish(b, root, &module, error);
  if (status == HLO_OK) status = hlo_compile(client, module, options, out, error);
  hlo_module_destroy(module);
  return status;
}

static hlo_status write_zeros(hlo_buffer *buffer, hlo_error *error) {
  void *zeros = calloc((size_t)hlo_shape_bytes(buffer->shape) + 1, 1);
  if (!zeros) return hlo_fail(error, HLO_OUT_OF_MEMORY, "out of memory");
  hlo_status status = hlo_buffer_write(buffer, zeros, true, error);
  free(zeros);
  return status;
}

hlo_status hlo_buffer_create_from(hlo_client *client, const hlo_shape *shape, const void *elements,
                                  hlo_buffer **out, hlo_error *error) {
  HLO_REQUIRE(out, error);
  *out = NULL;
  HLO_REQUIRE(shape, error);
  hlo_buffer *buffer = NULL;
  hlo_status status =
      hlo_buffer_create(client, shape->type, shape->rank, shape->dims, &buffer, error);
  if (status == HLO_OK)
    status =
        elements ? hlo_buffer_write(buffer, elements, true, error) : write_zeros(buffer, error);
  if (status == HLO_OK)
    *out = buffer;
  else
    hlo_buffer_destroy(buffer);
  return status;
}
