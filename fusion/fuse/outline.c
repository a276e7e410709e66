#include "fusion/fuse/outline.h"

typedef struct callee {
  const hlo_outliner *outliner;
  hlo_draft draft;
  hlo_ops operands;
} callee;

static hlo_op *value_inside(callee *c, const hlo_op *op);

static hlo_op *copy_inside(callee *c, const hlo_op *op) {
  hlo_op **operands = HLO_NEW(c->draft.job, hlo_op *, op->operand_count);
  for (int i = 0; i < op->operand_count; i++) operands[i] = value_inside(c, op->operands[i]);
  hlo_op prototype = *op;
  prototype.operands = operands;
  return c->outliner->inner[op->id] = hlo_draft_add(c->draft, &prototype);
}

static hlo_op *value_inside(callee *c, const hlo_op *op) {
  hlo_op **inner = &c->outliner->inner[op->id];
  if (*inner && (*inner)->builder == c->draft.b) return *inner;
  if (c->outliner->duplicated[op->id]) return copy_inside(c, op);
  HLO_PUSH(c->draft.job, c->operands, c->outliner->r->mapped[op->id]);
  return *inner = hlo_draft_parameter(c->draft, c->operands.count - 1, op->shape, NULL);
}

hlo_op *hlo_outline(const hlo_outliner *outliner, hlo_opcode opcode, const char *label,
                    hlo_ops members, hlo_ops outputs) {
  const hlo_rewriter *r = outliner->r;
  hlo_job *job = r->draft.job;
  callee c = {.outliner = outliner,
              .draft = hlo_draft_begin(job, hlo_op_table[opcode].name, r->old)};
  for (int i = 0; i < members.count; i++) copy_inside(&c, members.at[i]);
  hlo_ops results = {0};
  for (int i = 0; i < outputs.count; i++) HLO_PUSH(job, results, value_inside(&c, outputs.at[i]));
  hlo_op *root = results.count == 1 ? results.at[0] : hlo_draft_tuple(c.draft, results);
  return hlo_draft_add(r->draft,
                       &(hlo_op){.opcode = opcode,
                                 .operand_count = c.operands.count,
                                 .operands = c.operands.at,
                                 .callee_count = 1,
                                 .callees = (const hlo_module *[]){hlo_draft_finish(c.draft, root)},
                                 .label = label});
}
