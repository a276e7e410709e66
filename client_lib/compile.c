// Making an executable, and what it tells about itself.
#include <stdlib.h>

#include "client_lib/cache.h"
#include "client_lib/targets.h"
#include "fusion/calls.h"
#include "fusion/passes.h"

typedef struct compilation {
  hlo_client *client;
  const hlo_module *module, *fused;
  const hlo_options *options;
  hlo_executable *executable;
} compilation;

static const hlo_port *make_ports(hlo_job *job, hlo_executable *e, const hlo_shape *whole) {
  const hlo_shape **leaves = HLO_NEW(job, const hlo_shape *, whole->leaf_count);
  hlo_shape_flatten(whole, leaves);
  hlo_port *ports = HLO_NEW_IN(job, &e->arena, hlo_port, whole->leaf_count);
  for (int i = 0; i < whole->leaf_count; i++) {
    const hlo_shape *leaf = leaves[i];
    hlo_job_check(job, hlo_shape_array(&e->arena, leaf->type, leaf->rank, leaf->dims,
                                       &ports[i].shape, job->error));
    ports[i].bytes = (uintptr_t)hlo_shape_bytes(leaf);
    ports[i].alignment_mask = (uintptr_t)hlo_type_size(leaf->type) - 1;
  }
  return ports;
}

static void describe_interface(hlo_job *job, hlo_executable *e, const hlo_module *module) {
  const hlo_shape **each = HLO_NEW(job, const hlo_shape *, module->parameter_count), *all = NULL;
  for (int i = 0; i < module->parameter_count; i++) each[i] = module->parameters[i]->shape;
  hlo_job_check(job, hlo_shape_tuple(&job->arena, module->parameter_count, each, &all, job->error));
  e->argument_count = all->leaf_count;
  e->arguments = make_ports(job, e, all);
  e->argument_free_from = HLO_NEW_IN(job, &e->arena, int, e->argument_count);
  e->result_count = module->root->shape->leaf_count;
  e->results = make_ports(job, e, module->root->shape);
  e->result_written_by = HLO_NEW_IN(job, &e->arena, int, e->result_count);
}

static void release_module(void *module) { hlo_module_destroy(module); }

static hlo_program *plan(hlo_job *job, compilation *c) {
  hlo_executable *e = c->executable;
  c->fused = hlo_fused_module(job, c->module, c->client->device, c->options);
  hlo_program *program = hlo_plan(job, c->fused, c->options->fast_math);
  hlo_program_lifetimes(job, program, e->argument_free_from, e->result_written_by);
  e->kernel_count = program->launches.count;
  return program;
}

static void compile_through_cache(hlo_job *job, compilation *c) {
  hlo_executable *e = c->executable;
  hlo_device *device = c->client->device;
  hlo_call_list list = {0};
  hlo_digest key = hlo_executable_key(job, device, c->module, c->options, &list);
  hlo_record record = hlo_cache_find(job, device->cache, key);
  if (!record.count) {
    hlo_program *program = plan(job, c);
    record = device->save(job, device, program);
    e->scratch_bytes = program->scratch_bytes;
    HLO_PUSH(job, record, hlo_save_calls(job, program, &list));
    hlo_push_plan_facts(job, e, &record);
    hlo_cache_store(job, device->cache, key, record);
  }
  hlo_pop_plan_facts(e, &record);
  const hlo_kept_call *calls = hlo_load_calls(job, record.at[--record.count], &list, &e->arena);
  e->code = device->load(job, device, record, calls, &e->arena);
}

static void compile(hlo_job *job, void *context) {
  compilation *c = context;
  hlo_executable *e = c->executable = hlo_job_require(job, calloc(1, sizeof *e));
  e->client = hlo_client_retain(c->client);
  describe_interface(job, e, c->module);

  c->module = hlo_resolve_calls(job, c->client, c->module, &e->arena);
  hlo_device *device = c->client->device;
  if (!device->compile) {
    e->code = hlo_module_retain(c->module);
    hlo_job_hand_to(job, &e->arena, release_module, e->code);
    return;
  }
  if (device->cache && device->save) {
    compile_through_cache(job, c);
    return;
  }
  hlo_program *program = plan(job, c);
  e->code = device->compile(job, device, program, &e->arena);
  if (device->profile) e->kernels = hlo_describe_kernels(job, c->fused, program, &e->arena);
  e->scratch_bytes = program->scratch_bytes;
}

hlo_status hlo_compile(hlo_client *client, const hlo_module *module, const hlo_options *options,
                       hlo_executable **out, hlo_error *error) {
  HLO_REQUIRE(out, error);
  *out = NULL;
  HLO_REQUIRE(client, error);
  HLO_REQUIRE(module, error);
  compilation c = {.client = client, .module = module, .options = hlo_options_or_defaults(options)};
  hlo_status status = hlo_job_run(compile, &c, error);
  if (status == HLO_OK)
    *out = c.executable;
  else
    hlo_executable_destroy(c.executable);
  return status;
}

void hlo_executable_destroy(hlo_executable *executable) {
  if (!executable) return;
  hlo_arena_free(&executable->arena);
  hlo_client_destroy(executable->client);
  free(executable);
}

int hlo_executable_parameter_count(const hlo_executable *executable) {
  return executable ? executable->argument_count : 0;
}

int hlo_executable_result_count(const hlo_executable *executable) {
  return executable ? executable->result_count : 0;
}

const hlo_shape *hlo_executable_parameter_shape(const hlo_executable *executable, int index) {
  bool exists = executable && index >= 0 && index < executable->argument_count;
  return exists ? executable->arguments[index].shape : NULL;
}

const hlo_shape *hlo_executable_result_shape(const hlo_executable *executable, int index) {
  bool exists = executable && index >= 0 && index < executable->result_count;
  return exists ? executable->results[index].shape : NULL;
}

int hlo_executable_kernel_count(const hlo_executable *executable) {
  return executable ? executable->kernel_count : 0;
}

int64_t hlo_executable_scratch_bytes(const hlo_executable *executable) {
  return executable ? executable->scratch_bytes : 0;
}

// The types must agree, or OpenCL C would let a driver move a write ahead of a read.
bool hlo_executable_may_overwrite(const hlo_executable *executable, int result, int parameter) {
  return hlo_executable_result_shape(executable, result) &&
         hlo_executable_parameter_shape(executable, parameter) &&
         executable->results[result].shape->type == executable->arguments[parameter].shape->type &&
         executable->results[result].bytes == executable->arguments[parameter].bytes &&
         executable->result_written_by[result] >= executable->argument_free_from[parameter];
}

hlo_status hlo_executable_device_seconds(hlo_executable *executable, double *seconds,
                                         hlo_error *error) {
  HLO_REQUIRE(executable, error);
  HLO_REQUIRE(seconds, error);
  const hlo_device *device = executable->client->device;
  if (!device->seconds)
    return hlo_fail(error, HLO_UNSUPPORTED, "only an OpenCL client has a device clock");
  return device->seconds(executable->code, seconds, error);
}
