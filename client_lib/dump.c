// A program as text, at any stage of compiling.
#include "client_lib/client.h"
#include "client_lib/targets.h"
#include "fusion/passes.h"
#include "fusion/rewrite.h"
#include "hlofuse/formats.h"

typedef struct request {
  const hlo_client *client;
  hlo_device *device;
  const hlo_module *module;
  const hlo_options *options;
  hlo_dump_stage stage;
  char **out;
} request;

static void dump(hlo_job *job, void *context) {
  const request *r = context;
  const hlo_module *module = r->module;
  if (r->stage != HLO_DUMP_HLO) module = hlo_resolve_calls(job, r->client, module, &job->arena);
  if (r->stage == HLO_DUMP_COMPOSED)
    module = hlo_remove_dead_ops(job, hlo_composed_module(job, module, r->device, r->options));
  else if (r->stage != HLO_DUMP_HLO)
    module = hlo_fused_module(job, module, r->device, r->options);

  if (r->stage < HLO_DUMP_KERNEL) {
    hlo_job_check(job, hlo_module_to_text(module, r->out, job->error));
    return;
  }
  if (r->stage == HLO_DUMP_DOT) {
    hlo_job_check(job, hlo_module_to_dot(module, r->out, job->error));
    return;
  }
  if (!r->device->dump)
    hlo_job_fail(job, HLO_UNSUPPORTED, "the reference backend has no kernels to dump");
  hlo_text text = {.job = job};
  r->device->dump(job, r->device, hlo_plan(job, module, r->options->fast_math), r->stage, &text);
  *r->out = hlo_text_export(&text);
}

hlo_status hlo_dump(hlo_client *client, const hlo_module *module, const hlo_options *options,
                    hlo_dump_stage stage, char **out, hlo_error *error) {
  HLO_REQUIRE(out, error);
  *out = NULL;
  HLO_REQUIRE(client, error);
  HLO_REQUIRE(module, error);
  if ((unsigned)stage > HLO_DUMP_DOT)
    return hlo_fail(error, HLO_INVALID_ARGUMENT, "there is no dump stage %d", (int)stage);
  request r = {client, client->device, module, hlo_options_or_defaults(options), stage, out};
  return hlo_job_run(dump, &r, error);
}
