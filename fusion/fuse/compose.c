// The composition pass: finds unary chains by their structure, and makes each one op.
//
// From a chain's last op it walks backwards, keeping the frontier: the values that the ops taken so
// far read. The latest of them joins if nothing else reads it. Whenever the frontier is one value,
// the ops taken are a function of that value alone, whatever diamonds lie among them.
#include "base/text.h"
#include "fusion/fuse/outline.h"
#include "fusion/passes.h"

// A walk gives up when it has gone this far, or grown this wide, since it last saw one value.
enum { MAX_LINK_OPS = 128, MAX_FRONTIER = 16 };

typedef struct frontier {
  int count;
  struct reading {
    hlo_op *value;
    int uses;  // by the ops taken
  } at[MAX_FRONTIER];
} frontier;

typedef struct chain {
  hlo_ops members;
  const char *label;
} chain;

typedef struct composer {
  hlo_outliner outliner;
  const chain **chain_of;  // by id; one without a label is a single link, and is left as it is
} composer;

// False if the frontier is full.
static bool note_use(frontier *f, hlo_op *value) {
  int i = 0;
  while (i < f->count && f->at[i].value != value) i++;
  if (i == MAX_FRONTIER) return false;
  if (i == f->count) f->at[f->count++] = (struct reading){value, 0};
  f->at[i].uses++;
  return true;
}

static struct reading take_latest(frontier *f) {
  int latest = 0;
  for (int i = 1; i < f->count; i++)
    if (f->at[i].value->id > f->at[latest].value->id) latest = i;
  struct reading taken = f->at[latest];
  f->at[latest] = f->at[--f->count];
  return taken;
}

// Leaves in `taken` the longest chain that ends at `last`, last op first.
static void walk_back(const hlo_rewriter *r, hlo_op *last, hlo_ops *taken) {
  frontier f = {.count = 1, .at = {{last, r->uses[last->id]}}};
  int length = taken->count = 0;
  for (bool fits = true; fits && f.count && taken->count - length < MAX_LINK_OPS;) {
    struct reading next = take_latest(&f);
    hlo_op *op = next.value;
    if (!hlo_op_has(op, HLO_ELEMENTWISE) || next.uses < r->uses[op->id]) break;
    HLO_PUSH(r->draft.job, *taken, op);
    for (int i = 0; i < op->operand_count; i++)
      fits = fits && (hlo_splat(op->operands[i]) || note_use(&f, op->operands[i]));
    if (f.count == 1) length = taken->count;
    if (length >= HLO_MAX_OUTLINED_OPS) break;
  }
  taken->count = length;
}

// The names of the links, or NULL if there is only one.
static const char *name_links(hlo_draft draft, hlo_ops members) {
  hlo_text text = {.job = draft.job};
  int links = 0;
  for (int i = 0; i < members.count; i++) {
    const hlo_op *op = members.at[i];
    if (i && op->label && op->label == members.at[i - 1]->label) continue;
    hlo_print(&text, "%s%s", links++ ? "," : "",
              op->label ? op->label : hlo_op_table[op->opcode].name);
  }
  return links > 1 ? hlo_draft_text(draft, text.chars) : NULL;
}

static void find_chains(const hlo_rewriter *r, const chain **chain_of) {
  hlo_job *job = r->draft.job;
  hlo_ops taken = {0};
  for (int id = r->old->op_count - 1; id >= 0; id--) {
    if (!r->uses[id] || chain_of[id]) continue;
    walk_back(r, r->old->ops[id], &taken);
    if (taken.count < 2) continue;
    chain *found = HLO_NEW(job, chain, 1);
    for (int i = taken.count - 1; i >= 0; i--) {
      HLO_PUSH(job, found->members, taken.at[i]);
      chain_of[taken.at[i]->id] = found;
    }
    found->label = name_links(r->draft, found->members);
  }
}

static hlo_op *compose_op(hlo_rewriter *r, const hlo_op *op, void *context) {
  const composer *c = context;
  const chain *found = c->chain_of[op->id];
  if (!found || !found->label) return hlo_rewriter_copy(r, op);
  hlo_ops last = {.at = &found->members.at[found->members.count - 1], .count = 1};
  if (op != last.at[0]) return NULL;
  return hlo_outline(&c->outliner, HLO_OP_CHAIN, found->label, found->members, last);
}

const hlo_module *hlo_compose(hlo_job *job, const hlo_module *module) {
  hlo_rewriter r = hlo_rewriter_begin(job, module);
  bool *splats = HLO_NEW(job, bool, module->op_count);
  for (int id = 0; id < module->op_count; id++) splats[id] = hlo_splat(module->ops[id]);
  composer c = {.outliner = {&r, splats, HLO_NEW(job, hlo_op *, module->op_count)},
                .chain_of = HLO_NEW(job, const chain *, module->op_count)};
  find_chains(&r, c.chain_of);
  return hlo_draft_finish(r.draft, hlo_rewriter_walk(&r, compose_op, &c));
}
