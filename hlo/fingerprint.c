#include "hlo/fingerprint.h"

int hlo_call_number(hlo_job *job, hlo_call_list *calls, const hlo_custom *custom) {
  void **slot = hlo_map_slot(job, &calls->numbers, (const void *)&custom, sizeof(hlo_custom *));
  if (!*slot) {
    *slot = HLO_COPY(job, int, &calls->customs.count, 1);
    HLO_PUSH(job, calls->customs, custom);
  }
  return *(const int *)*slot;
}

static void add_shape(hlo_digest *digest, const hlo_shape *shape) {
  HLO_DIGEST_ADD_NUMBERS(digest, shape->type, shape->tuple_count);
  hlo_digest_add(digest, shape->dims, (size_t)shape->rank * sizeof *shape->dims);
  for (int i = 0; i < shape->tuple_count; i++) add_shape(digest, shape->tuple[i]);
}

static void add_op(hlo_digest *digest, const hlo_op *op) {
  HLO_DIGEST_ADD_NUMBERS(digest, op->opcode, op->operand_count, op->attribute_count,
                         op->callee_count);
  add_shape(digest, op->shape);
  for (int i = 0; i < op->operand_count; i++) HLO_DIGEST_ADD_NUMBERS(digest, op->operands[i]->id);
  for (int i = 0; i < op->attribute_count; i++)
    hlo_digest_add(digest, op->attributes[i].at, (size_t)op->attributes[i].count * sizeof(int64_t));
  if (op->opcode == HLO_OP_CONSTANT)
    hlo_digest_add(digest, op->literal, (size_t)hlo_shape_bytes(op->shape));
}

// The number tells which calls are the same, and so may have been merged.
static void add_call(hlo_digest *digest, const hlo_custom *custom, int number) {
  HLO_DIGEST_ADD_NUMBERS(digest, number, custom->target.has_side_effect,
                         custom->target.workspace_bytes, custom->uses_helpers);
}

// `known` has the modules seen so far, since one may be called from many places.
static const hlo_digest *fingerprint(hlo_job *job, const hlo_module *module, hlo_map *known,
                                     hlo_call_list *calls) {
  void **slot = hlo_map_slot(job, known, (const void *)&module, sizeof(hlo_module *));
  if (*slot) return *slot;
  hlo_digest *digest = *slot = HLO_NEW(job, hlo_digest, 1);
  HLO_DIGEST_ADD_NUMBERS(digest, module->op_count, module->root->id);
  hlo_digest_add(digest, module->donors,
                 module->donors ? (size_t)module->root->shape->leaf_count * sizeof(int) : 0);
  for (int id = 0; id < module->op_count; id++) {
    const hlo_op *op = module->ops[id];
    add_op(digest, op);
    if (op->custom) add_call(digest, op->custom, hlo_call_number(job, calls, op->custom));
    for (int i = 0; i < op->callee_count; i++)
      hlo_digest_add(digest, fingerprint(job, op->callees[i], known, calls), sizeof *digest);
  }
  return digest;
}

hlo_digest hlo_fingerprint_with_calls(hlo_job *job, const hlo_module *module,
                                      hlo_call_list *calls) {
  return *fingerprint(job, module, &(hlo_map){0}, calls);
}
