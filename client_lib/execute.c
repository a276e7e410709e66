// Checking a call and handing it to the backend. A small kernel takes a few nanoseconds, so this
// path starts no job, takes no lock and allocates nothing.
#include <stdlib.h>
#include <string.h>

#include "client_lib/client.h"

// The most buffers whose addresses are gathered on the stack.
enum { STACK_BUFFERS = 2048 };

static hlo_status check_counts(const hlo_executable *e, int argument_count, const void *arguments,
                               int result_count, const void *results, hlo_error *error) {
  if (!e) return hlo_fail(error, HLO_INVALID_ARGUMENT, "the executable is NULL");
  if (argument_count != e->argument_count || result_count != e->result_count)
    return hlo_fail(error, HLO_INVALID_ARGUMENT,
                    "the executable takes %d arguments and %d results, not %d and %d",
                    e->argument_count, e->result_count, argument_count, result_count);
  if ((argument_count && !arguments) || (result_count && !results))
    return hlo_fail(error, HLO_INVALID_ARGUMENT, "the list of %s is NULL",
                    argument_count && !arguments ? "arguments" : "results");
  return HLO_OK;
}

static bool overlap(const void *a, uintptr_t a_bytes, const void *b, uintptr_t b_bytes) {
  return ((uintptr_t)b - (uintptr_t)a < a_bytes && b_bytes) ||
         ((uintptr_t)a - (uintptr_t)b < b_bytes && a_bytes);
}

static inline hlo_status check_pointers(const char *role, int count, const hlo_port *ports,
                                        const void *const *pointers, const void *scratch,
                                        uintptr_t scratch_bytes, hlo_error *error) {
  for (int i = 0; i < count; i++) {
    const void *p = pointers[i];
    const char *fault = !p                                       ? "is NULL"
                        : (uintptr_t)p & ports[i].alignment_mask ? "is not aligned as its elements"
                        : overlap(p, ports[i].bytes, scratch, scratch_bytes)
                            ? "overlaps the scratch"
                            : NULL;
    if (fault && ports[i].bytes)
      return hlo_fail(error, HLO_INVALID_ARGUMENT, "%s %d, %s, %s", role, i,
                      HLO_SHAPE_TEXT(ports[i].shape), fault);
  }
  return HLO_OK;
}

// A device's memory is known only by its handle, which clashes with itself alone.
static uintptr_t extent(const hlo_port *port, bool on_host) {
  return on_host ? port->bytes : port->bytes != 0;
}

static inline hlo_status check_overlaps(const hlo_executable *e, const void *const *arguments,
                                        void *const *results, bool on_host, hlo_error *error) {
  for (int r = 0; r < e->result_count; r++) {
    uintptr_t bytes = extent(&e->results[r], on_host);
    for (int other = 0; other < r; other++)
      if (overlap(results[r], bytes, results[other], extent(&e->results[other], on_host)))
        return hlo_fail(error, HLO_INVALID_ARGUMENT, "result %d overlaps result %d", r, other);
    for (int a = 0; a < e->argument_count; a++) {
      if (!overlap(results[r], bytes, arguments[a], extent(&e->arguments[a], on_host))) continue;
      bool allowed = hlo_executable_may_overwrite(e, r, a);
      if (!allowed || results[r] != arguments[a])
        return hlo_fail(
            error, HLO_INVALID_ARGUMENT, "result %d overlaps argument %d, %s", r, a,
            allowed ? "but does not start where it does" : "which it may not overwrite");
    }
  }
  return HLO_OK;
}

hlo_status hlo_execute_with_scratch(hlo_executable *executable, int argument_count,
                                    const void *const *arguments, int result_count,
                                    void *const *results, void *scratch, hlo_error *error) {
  const hlo_executable *e = executable;
  hlo_status status = check_counts(e, argument_count, (const void *)arguments, result_count,
                                   (const void *)results, error);
  if (status != HLO_OK) return status;
  if ((uintptr_t)scratch % 8)
    return hlo_fail(error, HLO_INVALID_ARGUMENT, "the scratch is not aligned to 8 bytes");
  uintptr_t scratch_bytes = scratch ? (uintptr_t)e->scratch_bytes : 0;
  status = check_pointers("argument", argument_count, e->arguments, arguments, scratch,
                          scratch_bytes, error);
  if (status == HLO_OK)
    status = check_pointers("result", result_count, e->results, (const void *const *)results,
                            scratch, scratch_bytes, error);
  if (status == HLO_OK) status = check_overlaps(e, arguments, results, true, error);
  if (status != HLO_OK) return status;
  return e->client->device->run_on_host(e->code, arguments, results, scratch, error);
}

hlo_status hlo_execute(hlo_executable *executable, int argument_count, const void *const *arguments,
                       int result_count, void *const *results, hlo_error *error) {
  return hlo_execute_with_scratch(executable, argument_count, arguments, result_count, results,
                                  NULL, error);
}

static hlo_status gather(const hlo_client *client, const char *role, int count,
                         const hlo_port *ports, hlo_buffer *const *buffers, void **memories,
                         hlo_error *error) {
  for (int i = 0; i < count; i++) {
    const hlo_buffer *buffer = buffers[i];
    if (!buffer || buffer->client != client)
      return hlo_fail(error, HLO_INVALID_ARGUMENT, "%s %d %s", role, i,
                      buffer ? "belongs to another client" : "is NULL");
    if (!hlo_shape_equal(buffer->shape, ports[i].shape))
      return hlo_fail(error, HLO_INVALID_ARGUMENT, "%s %d is %s, not %s", role, i,
                      HLO_SHAPE_TEXT(buffer->shape), HLO_SHAPE_TEXT(ports[i].shape));
    memories[i] = buffer->memory;
  }
  return HLO_OK;
}

// `memories` has room for the arguments and the results.
static hlo_status run_on_buffers(const hlo_executable *e, hlo_buffer *const *arguments,
                                 hlo_buffer *const *results, void **memories, hlo_error *error) {
  const void *const *inputs = (const void *const *)memories;
  void **outputs = memories + e->argument_count;
  bool on_host = hlo_client_uses_host_memory(e->client);
  hlo_status status =
      gather(e->client, "argument", e->argument_count, e->arguments, arguments, memories, error);
  if (status == HLO_OK)
    status = gather(e->client, "result", e->result_count, e->results, results, outputs, error);
  if (status == HLO_OK) status = check_overlaps(e, inputs, outputs, on_host, error);
  if (status != HLO_OK) return status;
  const hlo_device *device = e->client->device;
  return (on_host ? device->run_on_host : device->run_on_device)(e->code, inputs, outputs, NULL,
                                                                 error);
}

hlo_status hlo_execute_buffers(hlo_executable *executable, int argument_count,
                               hlo_buffer *const *arguments, int result_count,
                               hlo_buffer *const *results, hlo_error *error) {
  hlo_status status = check_counts(executable, argument_count, (const void *)arguments,
                                   result_count, (const void *)results, error);
  if (status != HLO_OK) return status;
  size_t count = (size_t)argument_count + (size_t)result_count;
  if (count <= STACK_BUFFERS) {
    void *memories[count + 1];
    memset((void *)memories, 0, sizeof memories);
    return run_on_buffers(executable, arguments, results, memories, error);
  }
  void **memories = (void **)calloc(count, sizeof *memories);
  if (!memories) return hlo_fail(error, HLO_OUT_OF_MEMORY, "out of memory");
  status = run_on_buffers(executable, arguments, results, memories, error);
  free((void *)memories);
  return status;
}
