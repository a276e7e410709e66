// Merges kernels across the fuser's barriers. A kernel that only one other reads is computed inside
// it, if that repeats little work: a producer inside a reduction, or a reduction along rows inside
// the kernel that spreads it over those rows. Reductions that read one array become one kernel.
#include <limits.h>

#include "fusion/passes.h"
#include "fusion/rewrite.h"

enum {
  MAX_OPS = 250,
  MAX_REDUCTIONS = 8,
  MAX_BUFFERS = 32,
  MAX_CHEAP_REPEATS = 4,  // of work without math functions, rather than a trip through memory
  FEWEST_PARALLEL_ROWS = 8,
  MOST_SERIAL_ELEMENTS = 1 << 15,
};

// How a kernel reads a value. A read is *aligned* if, however the kernel's results are cut into
// equal rows, each row of them needs only its own row of the value.
typedef struct use {
  bool aligned;
  double spread;   // elements read by aligned broadcasts, which a row may share
  double stray;    // elements read elsewhere
  bool scattered;  // in an order that suits only an array in memory
} use;

// Fusions that become one kernel.
typedef struct cluster {
  hlo_ops members, outputs;
  int op_count, reduction_count, buffer_count;
  int64_t size;       // of each result
  int64_t rows;       // that its inner reductions give, or 0
  int position;       // the id where it runs
} cluster;

typedef struct node {
  cluster *home;    // of a fusion
  cluster *reader;  // the only one, unless `shared`
  bool shared;
  int first_read;  // a position
  use use;
  cluster *last_reducer;  // the latest kernel with reductions to read it
} node;

typedef struct absorber {
  hlo_job *job;
  const hlo_device *device;
  node *nodes;  // by id
} absorber;

static int64_t count_of(const hlo_op *op) { return hlo_first_array(op->shape)->element_count; }

// The op whose memory this one names.
static hlo_op *origin(hlo_op *op) {
  while (op->opcode == HLO_OP_RESHAPE || op->opcode == HLO_OP_GET_TUPLE_ELEMENT) op = op->operands[0];
  return op;
}

// ---- Following reads

static bool reduces_rows(const hlo_op *op) {
  if (op->opcode != HLO_OP_REDUCE) return false;
  const hlo_shape *source = op->operands[0]->shape;
  bool reducing = false;
  for (int i = 0; i < source->rank; i++) {
    bool reduced = hlo_ints_contain(op->attributes[HLO_REDUCE_DIMENSIONS], i);
    if (reducing && !reduced && source->dims[i] > 1) return false;
    reducing |= reduced && source->dims[i] > 1;
  }
  return true;
}

static bool spreads_over_rows(const hlo_op *op) {
  if (op->opcode != HLO_OP_BROADCAST) return false;
  const hlo_shape *source = op->operands[0]->shape;
  for (int i = 0, next = 0; i < source->rank; i++) {
    if (source->dims[i] == 1) continue;
    while (op->shape->dims[next] == 1) next++;
    if (op->attributes[HLO_BROADCAST_DIMENSIONS].at[i] != next++) return false;
  }
  return true;
}

static double larger(double a, double b) { return a > b ? a : b; }

// Readers in step share their elements; others each compute their own.
static void add_use(use *total, use more, bool in_step) {
  total->aligned |= more.aligned;
  total->scattered |= more.scattered;
  total->spread = larger(total->spread, more.spread);
  total->stray = in_step ? larger(total->stray, more.stray) : total->stray + more.stray;
}

static double elements_read(use u, int64_t count) { return u.stray + u.spread + (u.aligned ? (double)count : 0); }

static use use_of_operand(const hlo_op *op, int operand, use u) {
  if (hlo_reads_in_step(op, operand)) return u;
  double ratio = op->opcode == HLO_OP_REDUCE ? (double)count_of(op->operands[operand]) / (double)count_of(op) : 1;
  if (spreads_over_rows(op)) return (use){false, larger(u.spread, u.aligned ? (double)count_of(op) : 0), u.stray, u.scattered};
  if (reduces_rows(op) && ratio >= 1) return (use){u.aligned, 0, (u.stray + u.spread) * ratio, u.scattered};
  bool in_order = op->opcode == HLO_OP_REDUCE || op->opcode == HLO_OP_BROADCAST || op->opcode == HLO_OP_SLICE;
  return (use){.stray = elements_read(u, count_of(op)) * larger(ratio, 1), .scattered = u.scattered || !in_order};
}

static void add_reader(node *read, cluster *reader, int position) {
  read->shared |= !reader || (read->reader && read->reader != reader);
  read->reader = reader;
  if (!read->first_read || position < read->first_read) read->first_read = position;
}

// Passes the use of a fusion's results on to its operands.
static void follow_reads(absorber *a, const hlo_op *fusion, use of_results) {
  const hlo_module *body = fusion->callees[0];
  use *uses = HLO_NEW(a->job, use, body->op_count);
  uses[body->root->id] = of_results;
  for (int id = body->root->id; id >= 0; id--) {
    const hlo_op *op = body->ops[id];
    for (int i = 0; i < op->operand_count; i++)
      add_use(&uses[op->operands[i]->id], use_of_operand(op, i, uses[id]), hlo_reads_in_step(op, i));
  }
  cluster *home = a->nodes[fusion->id].home;
  for (int i = 0; i < fusion->operand_count; i++) {
    node *read = &a->nodes[origin(fusion->operands[i])->id];
    add_reader(read, home, home->position);
    add_use(&read->use, uses[body->parameters[i]->id], false);
  }
}

// ---- Forming clusters

typedef struct contents {
  int reduction_count;
  bool only_rows, has_math;
  int64_t largest;
} contents;

static void survey(const hlo_module *body, contents *c) {
  for (int id = 0; id < body->op_count; id++) {
    const hlo_op *op = body->ops[id];
    if (op->opcode == HLO_OP_CHAIN) survey(op->callees[0], c);
    c->has_math |= hlo_op_has(op, HLO_APPROXIMATE) || op->opcode == HLO_OP_LOOKUP;
    if (!hlo_loops_over_terms(op)) continue;
    c->reduction_count++;
    c->only_rows &= reduces_rows(op);
    if (count_of(op->operands[0]) > c->largest) c->largest = count_of(op->operands[0]);
  }
}

static bool has_room(const cluster *a, const cluster *b) {
  return a->op_count + b->op_count <= MAX_OPS && a->reduction_count + b->reduction_count <= MAX_REDUCTIONS &&
         a->buffer_count + b->buffer_count <= MAX_BUFFERS;
}

static void merge(absorber *a, cluster *into, const cluster *from) {
  into->op_count += from->op_count;
  into->reduction_count += from->reduction_count;
  into->buffer_count += from->buffer_count;
  for (int i = 0; i < from->members.count; i++) {
    HLO_PUSH(a->job, into->members, from->members.at[i]);
    a->nodes[from->members.at[i]->id].home = into;
  }
}

// If the reader can take the fusion in, sets *u to how it will be read there.
static bool can_absorb(const absorber *a, cluster *reader, const cluster *own, contents c, use *u) {
  int64_t count = own->size;
  if (!has_room(reader, own) || u->scattered) return false;
  bool once_a_row = !u->stray && (reader->rows ? reader->rows == count : c.reduction_count && reader->size % count == 0);
  if (once_a_row && c.only_rows && a->device->keeps_rows &&
      (count >= FEWEST_PARALLEL_ROWS || c.largest <= MOST_SERIAL_ELEMENTS)) {
    reader->rows = count;
    *u = (use){.aligned = true};
    return true;
  }
  if (c.reduction_count || elements_read(*u, count) > (double)count * (c.has_math ? 1 : MAX_CHEAP_REPEATS)) return false;
  *u = (use){.aligned = u->aligned, .stray = u->stray + u->spread};
  return true;
}

static void place(absorber *a, hlo_op *fusion) {
  node *n = &a->nodes[fusion->id];
  contents c = {.only_rows = true};
  survey(fusion->callees[0], &c);
  cluster *own = n->home = HLO_NEW(a->job, cluster, 1);
  *own = (cluster){.op_count = fusion->callees[0]->op_count,
                   .reduction_count = c.reduction_count,
                   .buffer_count = fusion->operand_count + fusion->shape->leaf_count,
                   .size = count_of(fusion),
                   .position = fusion->id};
  HLO_PUSH(a->job, own->members, fusion);
  use u = n->use;
  if (n->reader && !n->shared && can_absorb(a, n->reader, own, c, &u)) {
    merge(a, n->reader, own);
  } else {
    HLO_PUSH(a->job, own->outputs, fusion);
    u = (use){.aligned = true};
  }
  follow_reads(a, fusion, u);
}

// Delays an earlier kernel that reduces one of the same arrays until this one, if nothing needs its
// results before then.
static void join_siblings(absorber *a, cluster *later) {
  for (int m = 0, count = later->members.count; m < count; m++) {
    const hlo_op *member = later->members.at[m];
    for (int i = 0; i < member->operand_count; i++) {
      if (count_of(member->operands[i]) <= later->size) continue;
      node *input = &a->nodes[origin(member->operands[i])->id];
      cluster *earlier = input->last_reducer;
      input->last_reducer = later;
      if (!earlier || earlier == later || !earlier->outputs.count || earlier->size != later->size ||
          earlier->rows != later->rows || !has_room(later, earlier))
        continue;
      bool stays = false;
      for (int k = 0; k < earlier->outputs.count; k++)
        stays |= a->nodes[earlier->outputs.at[k]->id].first_read <= later->position;
      if (stays) continue;
      merge(a, later, earlier);
      for (int k = 0; k < earlier->outputs.count; k++) HLO_PUSH(a->job, later->outputs, earlier->outputs.at[k]);
      earlier->outputs.count = 0;
    }
  }
}

// ---- Building the merged fusions

typedef struct merger {
  const absorber *a;
  hlo_rewriter *r;
  const cluster *cluster;
  hlo_draft draft;
  hlo_ops operands;
  hlo_map inside;  // by the id of an old op
} merger;

// What stands for an old op after its fusion is built, even if that was delayed past its own place.
static hlo_op *outside(hlo_rewriter *r, const hlo_op *op) {
  if (r->mapped[op->id]) return r->mapped[op->id];
  outside(r, op->operands[0]);
  return r->mapped[op->id] = hlo_rewriter_copy(r, op);
}

static hlo_op *copy_op(hlo_rewriter *r, const hlo_op *op, void *arguments) {
  if (op->opcode == HLO_OP_PARAMETER) return ((hlo_op **)arguments)[hlo_op_number(op, HLO_PARAMETER_NUMBER)];
  return hlo_rewriter_copy(r, op);
}

static hlo_op *part_of(hlo_draft draft, hlo_op *tuple, int index) {
  return tuple->opcode == HLO_OP_TUPLE ? tuple->operands[index] : hlo_draft_element(draft, tuple, index);
}

static hlo_op *inside(merger *m, hlo_op *op) {
  hlo_job *job = m->draft.job;
  void **known = hlo_map_slot(job, &m->inside, &op->id, sizeof op->id);
  if (*known) return *known;
  if (m->a->nodes[origin(op)->id].home != m->cluster) {
    HLO_PUSH(job, m->operands, outside(m->r, op));
    return *known = hlo_draft_parameter(m->draft, m->operands.count - 1, op->shape, NULL);
  }
  hlo_op **operands = HLO_NEW(job, hlo_op *, op->operand_count);
  for (int i = 0; i < op->operand_count; i++) operands[i] = inside(m, op->operands[i]);
  if (op->opcode == HLO_OP_GET_TUPLE_ELEMENT)
    return *known = part_of(m->draft, operands[0], (int)hlo_op_number(op, HLO_TUPLE_INDEX));
  if (op->opcode == HLO_OP_FUSION) {
    hlo_rewriter body = hlo_rewriter_into(m->draft, op->callees[0]);
    return *known = hlo_rewriter_walk(&body, copy_op, (void *)operands);
  }
  hlo_op reshape = *op;
  reshape.operands = operands;
  return *known = hlo_draft_add(m->draft, &reshape);
}

static void build_cluster(const absorber *a, hlo_rewriter *r, const cluster *c) {
  merger m = {.a = a, .r = r, .cluster = c, .draft = hlo_draft_begin(a->job, "fusion", r->old)};
  hlo_ops results = {0};
  for (int i = 0; i < c->outputs.count; i++) {
    hlo_op *value = inside(&m, c->outputs.at[i]);
    for (int k = 0; k < value->shape->leaf_count; k++)
      HLO_PUSH(a->job, results, value->shape->type == HLO_TUPLE ? part_of(m.draft, value, k) : value);
  }
  const hlo_module *body = hlo_remove_dead_ops(a->job, hlo_draft_finish(m.draft, results.count == 1 ? results.at[0] : hlo_draft_tuple(m.draft, results)));
  hlo_op *fusion = hlo_draft_add(r->draft, &(hlo_op){.opcode = HLO_OP_FUSION,
                                                     .operand_count = m.operands.count,
                                                     .operands = m.operands.at,
                                                     .callee_count = 1,
                                                     .callees = &body});
  for (int i = 0; i < c->outputs.count; i++)
    r->mapped[c->outputs.at[i]->id] = c->outputs.count == 1 ? fusion : hlo_draft_element(r->draft, fusion, i);
}

static hlo_op *rebuild(hlo_rewriter *r, const hlo_op *op, void *context) {
  const absorber *a = context;
  const cluster *home = a->nodes[origin(r->old->ops[op->id])->id].home;
  if (home && home->members.count > 1) {
    if (op->id == home->position) build_cluster(a, r, home);
    return r->mapped[op->id];
  }
  for (int i = 0; i < op->operand_count; i++) outside(r, op->operands[i]);
  return hlo_rewriter_copy(r, op);
}

const hlo_module *hlo_absorb(hlo_job *job, const hlo_module *fused, const hlo_device *device) {
  absorber a = {job, device, HLO_NEW(job, node, fused->op_count)};
  add_reader(&a.nodes[origin(fused->root)->id], NULL, INT_MAX);
  for (int id = fused->op_count - 1; id >= 0; id--) {
    hlo_op *op = fused->ops[id];
    if (op->opcode == HLO_OP_FUSION && !hlo_updated_operand(op, 0)) {
      place(&a, op);
    } else if (origin(op) == op) {
      for (int i = 0; i < op->operand_count; i++) add_reader(&a.nodes[origin(op->operands[i])->id], NULL, id);
    }
  }
  for (int id = 0; id < fused->op_count; id++) {
    cluster *c = a.nodes[id].home;
    if (c && c->position == id && c->reduction_count && fused->ops[id]->shape->type != HLO_TUPLE) join_siblings(&a, c);
  }
  hlo_rewriter r = hlo_rewriter_begin(job, fused);
  hlo_rewriter_walk(&r, rebuild, &a);
  return hlo_draft_finish(r.draft, outside(&r, fused->root));
}
