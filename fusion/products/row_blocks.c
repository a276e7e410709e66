// Runs a dot, the row-wise work after it and a second dot as a loop over blocks of rows, when the
// array between the dots is large. Attention's scores then stay in the cache, and are never whole.
#include "fusion/expand/arrays.h"
#include "fusion/kernel/index.h"
#include "fusion/products/products.h"

enum {
  WHOLE = -1,  // in place of the dimension that is cut
  MAX_NODES = 96,
  FEWEST_BLOCKS = 3,
  // Each block reads the operands that are not cut, so it is this much larger than they are.
  BLOCK_TO_WHOLE = 2,
};

// An op that the loop's body needs, as a block, or whole, or both.
typedef struct node {
  hlo_op *op;
  int cut;  // the dimension
  int own_uses;
  bool is_whole_needed;
  bool is_made_in_blocks;  // from its operands; otherwise a block is a slice of the whole
  hlo_op *block, *whole;
} node;

typedef struct region {
  hlo_rewriter *r;
  const bool *is_free;  // by id: it depends on no array, so repeating it moves no memory
  int count;
  node nodes[MAX_NODES];  // the latest first
  bool failed;
} region;

// ---- Following a dimension to the operands

// The dimension of a dot's operand that becomes the result's `dimension`, or WHOLE.
static int dot_source(const hlo_op *dot, int side, int dimension) {
  int next = dot->attributes[HLO_DOT_LHS_BATCH].count;
  for (int s = 0; s <= side; s++) {
    hlo_ints batch = dot->attributes[s ? HLO_DOT_RHS_BATCH : HLO_DOT_LHS_BATCH];
    hlo_ints summed = dot->attributes[s ? HLO_DOT_RHS_CONTRACTING : HLO_DOT_LHS_CONTRACTING];
    if (s == side && dimension < batch.count) return (int)batch.at[dimension];
    for (int i = 0; i < dot->operands[s]->shape->rank; i++)
      if (!hlo_ints_contain(batch, i) && !hlo_ints_contain(summed, i) && next++ == dimension)
        return s == side ? i : WHOLE;
  }
  return WHOLE;
}

static int reshape_source(const hlo_op *op, int dimension) {
  const hlo_shape *from = op->operands[0]->shape;
  int64_t before = 1;
  for (int i = 0; i < dimension; i++) before *= op->shape->dims[i];
  for (int64_t i = 0, seen = 1; i < from->rank; seen *= from->dims[i++])
    if (seen == before && from->dims[i] == op->shape->dims[dimension]) return (int)i;
  return WHOLE;
}

static int source_dimension(const hlo_op *op, int operand, int dimension) {
  const hlo_shape *from = op->operands[operand]->shape;
  switch (op->opcode) {
    case HLO_OP_DOT: return dot_source(op, operand, dimension);
    case HLO_OP_RESHAPE: return reshape_source(op, dimension);
    case HLO_OP_TRANSPOSE: return (int)op->attributes[HLO_TRANSPOSE_PERMUTATION].at[dimension];
    case HLO_OP_BROADCAST:
      for (int i = 0; i < from->rank; i++)
        if (op->attributes[HLO_BROADCAST_DIMENSIONS].at[i] == dimension && from->dims[i] > 1)
          return i;
      return WHOLE;
    case HLO_OP_REDUCE:
      for (int i = 0; i < from->rank; i++)
        if (!hlo_ints_contain(op->attributes[HLO_REDUCE_DIMENSIONS], i) && !dimension--) return i;
      return WHOLE;
    default: return dimension;
  }
}

static bool can_make_in_blocks(const hlo_op *op, int dimension) {
  switch (op->opcode) {
    case HLO_OP_DOT:
    case HLO_OP_TRANSPOSE:
    case HLO_OP_BROADCAST: return true;
    case HLO_OP_RESHAPE: return reshape_source(op, dimension) != WHOLE;
    case HLO_OP_REDUCE: return op->operand_count == 2;
    default: return hlo_op_has(op, HLO_ELEMENTWISE);
  }
}

// ---- Finding the region

static node *node_of(region *g, hlo_op *op) {
  int at = 0;
  while (at < g->count && g->nodes[at].op->id > op->id) at++;
  if (at < g->count && g->nodes[at].op == op) return &g->nodes[at];
  g->failed |= g->count == MAX_NODES;
  if (g->failed) return NULL;
  for (int i = g->count++; i > at; i--) g->nodes[i] = g->nodes[i - 1];
  g->nodes[at] = (node){.op = op, .cut = WHOLE};
  return &g->nodes[at];
}

static void need(region *g, hlo_op *op, int cut, bool is_own_use) {
  node *n = node_of(g, op);
  if (!n) return;
  g->failed |= cut != WHOLE && n->cut != WHOLE && n->cut != cut;
  n->is_whole_needed |= cut == WHOLE;
  n->own_uses += is_own_use && cut != WHOLE;
  if (cut != WHOLE) n->cut = cut;
}

static bool is_repeatable(const region *g, const hlo_op *op) {
  return g->is_free[op->id] || (op->operand_count == 1 && hlo_op_has(op, HLO_INDEX_ONLY));
}

// Work moves into the loop if nothing else needs it. Only the last dot's left operand is followed.
static void grow(region *g) {
  for (int i = 0; i < g->count && !g->failed; i++) {
    node *n = &g->nodes[i];
    bool is_own = !i || n->own_uses == g->r->uses[n->op->id];
    if (n->cut != WHOLE) {
      n->is_made_in_blocks =
          (is_own || is_repeatable(g, n->op)) && can_make_in_blocks(n->op, n->cut);
      n->is_whole_needed |= !n->is_made_in_blocks;
    }
    for (int k = 0; k < n->op->operand_count; k++) {
      bool follows = is_own && (n->op->opcode != HLO_OP_DOT || (!i && !k));
      if (n->is_made_in_blocks)
        need(g, n->op->operands[k], source_dimension(n->op, k, n->cut), follows);
      if (n->is_whole_needed && is_repeatable(g, n->op)) need(g, n->op->operands[k], WHOLE, false);
    }
  }
}

// The length of a block along the cut dimension, or 0 if a loop would not pay.
static int64_t block_length(const region *g, int64_t block_bytes) {
  const hlo_op *last = g->nodes[0].op;
  int64_t between = hlo_shape_bytes(last->operands[0]->shape), whole_bytes = 0;
  bool has_first_dot = false;
  for (int i = 0; i < g->count; i++) {
    const node *n = &g->nodes[i];
    if (!n->is_made_in_blocks || n->op->opcode != HLO_OP_DOT) continue;
    has_first_dot |= i && n->op->shape->element_count >= last->operands[0]->shape->element_count;
    for (int k = 0; k < 2; k++)
      if (source_dimension(n->op, k, n->cut) == WHOLE)
        whole_bytes += hlo_shape_bytes(n->op->operands[k]->shape);
  }
  if (block_bytes / BLOCK_TO_WHOLE < whole_bytes) block_bytes = BLOCK_TO_WHOLE * whole_bytes;
  if (g->failed || !has_first_dot || between / FEWEST_BLOCKS < block_bytes) return 0;
  int64_t extent = last->shape->dims[g->nodes[0].cut];
  return hlo_even_step(extent, block_bytes / (between / extent), 1);
}

// ---- Building the loop

static hlo_op *rebuilt(region *g, hlo_draft body, const hlo_op *op, int cut, const int64_t *dims) {
  hlo_op copy = *op, **operands = HLO_NEW(body.job, hlo_op *, op->operand_count);
  for (int k = 0; k < op->operand_count; k++) {
    const node *n = node_of(g, op->operands[k]);
    operands[k] = cut == WHOLE || source_dimension(op, k, cut) == WHOLE ? n->whole : n->block;
  }
  copy.operands = operands;
  copy.shape = hlo_draft_shape(body, op->shape->type, op->shape->rank, dims);
  return hlo_draft_add(body, &copy);
}

// A last block that would pass the end is moved back, by the slices and the update alike.
static hlo_op *build_loop(region *g, int64_t length) {
  hlo_draft outer = g->r->draft;
  const hlo_shape *shape = g->nodes[0].op->shape;
  int64_t extent = shape->dims[g->nodes[0].cut];
  hlo_ops state = {0};
  for (int i = g->count - 1; i > 0; i--)
    if (g->nodes[i].is_whole_needed && !is_repeatable(g, g->nodes[i].op))
      HLO_PUSH(outer.job, state, g->r->mapped[g->nodes[i].op->id]);
  HLO_PUSH(outer.job, state, hlo_filled(outer, shape->type, shape, 0));
  hlo_counted_loop loop = hlo_counted_loop_begin(outer, "row_blocks", hlo_ceil_div(extent, length),
                                                 state.count, state.at);
  hlo_op **carried = loop.values, *step = hlo_convert(loop.step, hlo_type_for_index(2 * extent));
  hlo_op *first = hlo_mul(step, hlo_scalar_like(step, (double)length)), *starts[HLO_MAX_RANK];
  for (int i = g->count - 1; i >= 0; i--) {
    node *n = &g->nodes[i];
    int64_t dims[HLO_MAX_RANK];
    int rank = n->op->shape->rank;
    for (int k = 0; k < rank; k++) {
      dims[k] = k == n->cut ? length : n->op->shape->dims[k];
      starts[k] = k == n->cut ? first : hlo_scalar_like(first, 0);
    }
    if (n->is_whole_needed)
      n->whole = is_repeatable(g, n->op) ? rebuilt(g, loop.body, n->op, WHOLE, n->op->shape->dims)
                                         : *carried++;
    if (n->cut == WHOLE) continue;
    n->block = n->is_made_in_blocks
                   ? rebuilt(g, loop.body, n->op, n->cut, dims)
                   : hlo_built(loop.body, hlo_dynamic_slice(n->whole, rank, starts, dims));
  }
  *carried = hlo_dynamic_update_slice(*carried, g->nodes[0].block, shape->rank, starts);
  hlo_counted_loop_end(&loop);
  return *carried;
}

// ---- The pass

typedef struct blocker {
  int64_t block_bytes;
  const bool *is_free;
  bool changed;
} blocker;

static bool is_candidate(const hlo_op *op, int64_t block_bytes) {
  return op->opcode == HLO_OP_DOT &&
         hlo_shape_bytes(op->operands[0]->shape) / FEWEST_BLOCKS >= block_bytes &&
         op->operands[0]->shape->element_count / 2 >= op->shape->element_count;
}

static hlo_op *in_blocks(hlo_rewriter *r, const hlo_op *op, void *context) {
  blocker *b = context;
  for (int cut = 0; is_candidate(op, b->block_bytes) && cut < op->shape->rank; cut++) {
    if (op->shape->dims[cut] == 1 || dot_source(op, 0, cut) == WHOLE) continue;
    region *g = HLO_NEW(r->draft.job, region, 1);
    g->r = r;
    g->is_free = b->is_free;
    need(g, r->old->ops[op->id], cut, true);
    grow(g);
    int64_t length = block_length(g, b->block_bytes);
    b->changed |= length;
    if (length) return build_loop(g, length);
  }
  return hlo_rewriter_copy(r, op);
}

const hlo_module *hlo_block_rows(hlo_job *job, const hlo_module *module, int64_t block_bytes) {
  bool *is_free = HLO_NEW(job, bool, module->op_count), has_candidate = false;
  for (int id = 0; id < module->op_count; id++) {
    const hlo_op *op = module->ops[id];
    has_candidate |= is_candidate(op, block_bytes);
    is_free[id] =
        hlo_splat(op) || hlo_op_has(op, HLO_ELEMENTWISE) || hlo_op_has(op, HLO_INDEX_ONLY);
    for (int k = 0; k < op->operand_count; k++) is_free[id] &= is_free[op->operands[k]->id];
  }
  blocker b = {block_bytes, is_free, false};
  const hlo_module *blocked = has_candidate ? hlo_rewrite(job, module, in_blocks, &b) : module;
  return b.changed ? blocked : module;
}
