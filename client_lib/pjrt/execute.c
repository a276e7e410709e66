// Running an executable: holding its arguments, and finding storage for its results.
#include <stdlib.h>

#include "client_lib/pjrt/plugin.h"

// Each list has the arguments and then the results.
typedef struct call {
  const pjrt_executable *e;
  pjrt_storage **held;
  hlo_buffer **arrays;
} call;

static pjrt_error *create_storage(const call *c, size_t place, const hlo_shape *shape) {
  return pjrt_storage_create(c->e->client->pool, pjrt_form_of(shape), &c->held[place]);
}

static pjrt_error *hold_argument(const call *c, size_t number, pjrt_buffer *buffer) {
  if (!buffer) return pjrt_fail(HLO_INVALID_ARGUMENT, "argument %zu is NULL", number);
  // A host that has no token yet passes any empty array.
  const hlo_shape *shape = hlo_executable_parameter_shape(c->e->executable, (int)number);
  if (!buffer->bytes && hlo_shape_type(shape) == HLO_TOKEN) return create_storage(c, number, shape);
  return pjrt_buffer_use(buffer, &c->held[number]);
}

static bool is_kept(const pjrt_execute_options *options, int argument) {
  if (!options || options->header.size < sizeof *options) return false;
  for (size_t i = 0; i < options->kept_arguments.count; i++)
    if (options->kept_arguments.at[i] == argument) return true;
  return false;
}

// A donated argument whose storage is shared stays as it is: the executable then copies it.
static pjrt_error *hold_result(const call *c, size_t number, pjrt_buffer *const *arguments,
                               const pjrt_execute_options *options) {
  size_t place = c->e->argument_count + number;
  int donor = c->e->donors[number];
  if (donor >= 0 && !is_kept(options, donor)) {
    pjrt_buffer_give_up(arguments[donor]);
    if (pjrt_storage_is_private(c->held[donor])) {
      c->held[place] = pjrt_storage_retain(c->held[donor]);
      return NULL;
    }
  }
  return create_storage(c, place, hlo_executable_result_shape(c->e->executable, (int)number));
}

static pjrt_error *hand_over(const call *c, pjrt_buffer **results) {
  for (size_t r = 0; r < c->e->result_count; r++) {
    pjrt_storage *storage = pjrt_storage_retain(c->held[c->e->argument_count + r]);
    pjrt_error *error = pjrt_buffer_create(c->e->client, storage, &results[r]);
    if (!error) continue;
    while (r--) pjrt_buffer_destroy(results[r]);
    return error;
  }
  return NULL;
}

static pjrt_error *run(const call *c, pjrt_buffer *const *arguments, pjrt_buffer **results,
                       const pjrt_execute_options *options) {
  size_t inputs = c->e->argument_count, outputs = c->e->result_count;
  for (size_t i = 0; i < inputs + outputs; i++) {
    pjrt_error *error = i < inputs ? hold_argument(c, i, arguments[i])
                                   : hold_result(c, i - inputs, arguments, options);
    if (error) return error;
    c->arrays[i] = pjrt_storage_array(c->held[i]);
  }
  hlo_error cause;
  hlo_status status = hlo_execute_buffers(c->e->executable, (int)inputs, c->arrays, (int)outputs,
                                          c->arrays + inputs, &cause);
  return status == HLO_OK ? hand_over(c, results) : pjrt_check(status, &cause);
}

static pjrt_error *execute(const struct pjrt_LoadedExecutable_Execute_arguments *a) {
  const pjrt_executable *e = a->executable;
  if (a->device_count != 1)
    return pjrt_fail(HLO_UNSUPPORTED, "'%s' runs on one device, not %zu", e->name, a->device_count);
  if (a->argument_count != e->argument_count)
    return pjrt_fail(HLO_INVALID_ARGUMENT, "'%s' takes %zu arguments, not %zu", e->name,
                     e->argument_count, a->argument_count);
  size_t count = e->argument_count + e->result_count;
  void *lists = calloc(count + 1, sizeof(pjrt_storage *) + sizeof(hlo_buffer *));
  if (!lists) return pjrt_out_of_memory();
  call c = {e, (pjrt_storage **)lists, (hlo_buffer **)lists + count};
  pjrt_buffer *none[1] = {0};  // a host need not give a list that would be empty
  pjrt_error *error = run(&c, e->argument_count ? a->arguments[0] : none,
                          e->result_count ? a->results[0] : none, a->options);
  for (size_t i = 0; i < count; i++) pjrt_storage_release(c.held[i]);
  free(lists);
  return error;
}

// On OpenCL, `done` means queued. A result's own event waits for the device.
PJRT_FUNCTION(LoadedExecutable_Execute) {
  if (!pjrt_executable_enter(a->executable))
    return pjrt_fail(HLO_INVALID_ARGUMENT, "'%s' has been deleted", a->executable->name);
  pjrt_error *error = execute(a);
  pjrt_executable_leave(a->executable);
  if (!error && a->done) a->done[0] = pjrt_event_over(NULL);
  return error;
}
