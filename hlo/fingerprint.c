#include "hlo/fingerprint.h"

#include "base/map.h"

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

// `known` has the modules seen so far, since one may be called from many places.
static const hlo_digest *fingerprint(hlo_job *job, const hlo_module *module, hlo_map *known) {
  void **slot = hlo_map_slot(job, known, (const void *)&module, sizeof(hlo_module *));
  if (*slot) return *slot;
  hlo_digest *digest = *slot = HLO_NEW(job, hlo_digest, 1);
  HLO_DIGEST_ADD_NUMBERS(digest, module->op_count, module->root->id);
  hlo_digest_add(digest, module->donors,
                 module->donors ? (size_t)module->root->shape->leaf_count * sizeof(int) : 0);
  for (int id = 0; id < module->op_count; id++) {
    const hlo_op *op = module->ops[id];
    add_op(digest, op);
    for (int i = 0; i < op->callee_count; i++)
      hlo_digest_add(digest, fingerprint(job, op->callees[i], known), sizeof *digest);
  }
  return digest;
}

hlo_digest hlo_fingerprint(hlo_job *job, const hlo_module *module) {
  return *fingerprint(job, module, &(hlo_map){0});
}
