#include "client_lib/targets.h"

#include <string.h>

#include "base/digest.h"
#include "base/map.h"
#include "client_lib/collectives/collectives.h"
#include "client_lib/lapack/lapack.h"
#include "fusion/expand/arrays.h"
#include "fusion/passes.h"

// The list only grows, so walking it needs no lock.
typedef struct hlo_named_target {
  hlo_custom_target target;
  struct hlo_named_target *next;
  hlo_arena arena;
} named_target;

static const hlo_custom_target *find(const named_target *list, const char *name) {
  while (list && strcmp(list->target.name, name) != 0) list = list->next;
  return list ? &list->target : NULL;
}

static bool is_bound(const hlo_custom_target *target) {
  return target->function || target->opencl_source;
}

hlo_status hlo_client_register_target(hlo_client *client, const hlo_custom_target *target,
                                      hlo_error *error) {
  HLO_REQUIRE(client, error);
  const char *fault = hlo_target_fault(target);
  if (!fault && !is_bound(target)) fault = "the target has neither a function nor a source";
  if (fault) return hlo_fail(error, HLO_INVALID_ARGUMENT, "%s: %s", __func__, fault);
  hlo_arena arena = {0};
  named_target *added =
      hlo_arena_copy(&arena, &(named_target){.target = *target}, 1, sizeof *added);
  if (!added || !hlo_target_keep_texts(&added->target, &arena)) {
    hlo_arena_free(&arena);
    return hlo_fail(error, HLO_OUT_OF_MEMORY, "out of memory");
  }
  added->arena = arena;
  added->next = client->targets;
  while (!find(added->next, target->name))
    if (atomic_compare_exchange_weak(&client->targets, &added->next, added)) return HLO_OK;
  hlo_arena_free(&arena);
  return hlo_fail(error, HLO_ALREADY_EXISTS, "the target '%s' is already registered", target->name);
}

void hlo_forget_targets(hlo_client *client) {
  for (named_target *known = client->targets, *next = NULL; known; known = next) {
    next = known->next;
    hlo_arena_free(&known->arena);
  }
}

// ---- Resolving

typedef struct resolver {
  const hlo_client *client;
  hlo_arena *owner;
  hlo_map done;   // by module
  hlo_map calls;  // by all that tells two apart
} resolver;

static const hlo_module *resolved(hlo_job *job, resolver *r, const hlo_module *module);

static const hlo_custom *bind_call(hlo_job *job, const resolver *r, const hlo_custom *old) {
  // The reference backend keeps the module, and any of its callees may make this call.
  hlo_custom *custom = hlo_job_require(job, hlo_custom_copy(old, r->owner));
  hlo_custom_target *target = &custom->target;
  const hlo_custom_target *known = is_bound(target) ? NULL : find(r->client->targets, target->name);
  if (known) {
    *target = *known;
    target->config = old->target.config;
    target->has_side_effect |= old->target.has_side_effect;
  }
  if (!is_bound(target)) hlo_lapack_bind(job, custom, r->client, r->owner);
  if (!is_bound(target))
    hlo_job_fail(job, HLO_UNSUPPORTED,
                 "the custom call '%s' is not supported: no target of that name is registered",
                 target->name);
  if (!target->function && hlo_client_uses_host_memory(r->client))
    hlo_job_fail(job, HLO_UNSUPPORTED,
                 "the custom call '%s' has only an OpenCL kernel, and no C function", target->name);
  return custom;
}

// Equal calls get the same answer, by whose address the simplifier merges them.
static const hlo_custom *bound(hlo_job *job, resolver *r, const hlo_custom *old) {
  const hlo_custom_target *t = &old->target;
  hlo_digest key = {0};
  HLO_DIGEST_ADD_NUMBERS(&key, (intptr_t)t->function, (intptr_t)t->user_data, t->has_side_effect,
                         t->workspace_bytes, t->work_items, t->group_size, old->operand_count);
  const char *texts[] = {t->name, t->config, t->opencl_source ? t->opencl_source : ""};
  for (int i = 0; i < HLO_COUNT(texts); i++) hlo_digest_add_text(&key, texts[i]);
  for (int i = 0; i < old->operand_count + old->result_count; i++) {
    const hlo_shape *shape = old->shapes[i];
    HLO_DIGEST_ADD_NUMBERS(&key, shape->type);
    hlo_digest_add(&key, shape->dims, (size_t)shape->rank * sizeof *shape->dims);
  }
  void **known = hlo_map_slot(job, &r->calls, &key, sizeof key);
  if (!*known) *known = (void *)bind_call(job, r, old);
  return *known;
}

// No call can be made from the computation of a reduction or the like.
static bool may_call_from(const hlo_op *op) {
  return op->opcode == HLO_OP_CALL || hlo_is_control_flow(op);
}

static bool goes_to_lapack(hlo_job *job, const resolver *r, const hlo_op *op) {
  return r->client->device->has_routines && hlo_lapack_speeds_up(job, r->client, op);
}

static hlo_op *on_lapack(hlo_draft draft, resolver *r, const hlo_op *op) {
  hlo_op *call = hlo_built(draft, hlo_lapack_replacement(op));
  call->custom = bound(draft.job, r, call->custom);
  return hlo_built(draft, hlo_convert(hlo_get_tuple_element(call, 0), op->shape->type));
}

static const hlo_module *callee_of(hlo_job *job, resolver *r, const hlo_op *op, int index) {
  const hlo_module *callee = op->callees[index];
  return may_call_from(op) || callee->has_custom_calls ? resolved(job, r, callee) : callee;
}

static hlo_op *resolve_op(hlo_rewriter *rewriter, const hlo_op *old, void *r) {
  hlo_draft draft = rewriter->draft;
  hlo_op op = hlo_rewriter_map(rewriter, old);
  if (goes_to_lapack(draft.job, r, old)) return on_lapack(draft, r, &op);
  if (op.custom) op.custom = bound(draft.job, r, op.custom);
  const hlo_module **callees = HLO_NEW(draft.job, const hlo_module *, op.callee_count);
  for (int i = 0; i < op.callee_count; i++) callees[i] = callee_of(draft.job, r, old, i);
  op.callees = callees;
  return hlo_draft_add(draft, &op);
}

static bool has_work(hlo_job *job, resolver *r, const hlo_module *module) {
  for (int id = 0; !module->has_custom_calls && id < module->op_count; id++) {
    const hlo_op *op = module->ops[id];
    if (goes_to_lapack(job, r, op)) return true;
    for (int i = 0; i < op->callee_count; i++)
      if (callee_of(job, r, op, i) != op->callees[i]) return true;
  }
  return module->has_custom_calls;
}

static const hlo_module *resolved(hlo_job *job, resolver *r, const hlo_module *module) {
  void **known = hlo_map_slot(job, &r->done, (const void *)&module, sizeof(hlo_module *));
  if (*known) return *known;
  if (!has_work(job, r, module)) return *known = (void *)module;
  // Until a call is bound, nobody knows whether it has a side effect and so is needed.
  hlo_rewriter rewriter = hlo_rewriter_begin(job, module);
  hlo_rewriter_keep_all(&rewriter);
  hlo_op *root = hlo_rewriter_walk(&rewriter, resolve_op, r);
  hlo_module *fresh = (hlo_module *)hlo_draft_finish(rewriter.draft, root);
  fresh->donors = module->donors;
  return *known = fresh;
}

const hlo_module *hlo_resolve_calls(hlo_job *job, const hlo_client *client,
                                    const hlo_module *module, hlo_arena *owner) {
  hlo_check_limits(job, module);  // here, ahead of every pass and the reference evaluator
  module = hlo_lower_collectives(job, module, client->transport, owner);
  return resolved(job, &(resolver){.client = client, .owner = owner}, module);
}
