// The rules of gather and scatter, which are each other's transposes, and of the sorts.
#include "builder/state.h"
#include "client_lib/gradient/backward.h"

static hlo_indexing indexing_of(const hlo_op *op) {
  const hlo_ints *lists = op->attributes;
  return (hlo_indexing){.window_dims = lists[HLO_INDEXING_WINDOW_DIMS],
                        .collapsed_dims = lists[HLO_INDEXING_COLLAPSED_DIMS],
                        .index_map = lists[HLO_INDEXING_INDEX_MAP],
                        .operand_batching_dims = lists[HLO_INDEXING_OPERAND_BATCHING_DIMS],
                        .indices_batching_dims = lists[HLO_INDEXING_INDICES_BATCHING_DIMS],
                        .index_vector_dim = hlo_op_number(op, HLO_INDEXING_VECTOR_DIM)};
}

// Of numbers for each dimension of the operand, those for each component of an index, in a form
// that broadcasts against the indices. They saturate.
static hlo_op *by_component(hlo_draft d, const hlo_op *indices, const hlo_indexing *indexing,
                            const int64_t *numbers) {
  const hlo_shape *shape = indices->shape;
  int64_t count = indexing->index_map.count, elements[HLO_MAX_RANK];
  for (int i = 0; i < count; i++)
    hlo_element_set(shape->type, elements, i, (double)numbers[indexing->index_map.at[i]]);
  if (indexing->index_vector_dim == shape->rank)
    return hlo_constant(d.b, shape->type, 0, NULL, elements);
  return hlo_align(hlo_constant(d.b, shape->type, 1, &count, elements), shape->rank, 1,
                   &indexing->index_vector_dim);
}

static hlo_op *scatter_add(hlo_draft d, hlo_op *x, hlo_op *indices, hlo_op *updates,
                           const hlo_indexing *indexing, bool is_unique) {
  const hlo_module *add = hlo_plain_combiner(d.job, HLO_OP_ADD, hlo_built(d, x)->shape->type);
  return hlo_scatter(d.b, 1, &x, indices, &updates, add, indexing, is_unique);
}

// A gather clamps its starts, where a scatter would drop them.
void hlo_backward_gather(const hlo_turn *t) {
  hlo_draft d = t->to.d;
  const hlo_shape *x = t->op->operands[0]->shape;
  hlo_indexing indexing = indexing_of(t->op);
  int64_t last[HLO_MAX_RANK];
  for (int i = 0; i < x->rank; i++)
    last[i] = x->dims[i] - t->op->attributes[HLO_GATHER_SLICE_SIZES].at[i];
  hlo_op *indices = t->op->operands[1], *zero = hlo_scalar_like(indices, 0);
  indices = hlo_clamp(zero, indices, by_component(d, indices, &indexing, last));
  hlo_give(t, 0, scatter_add(d, hlo_take_back(t, 0), indices, t->g, &indexing, false));
}

// ---- Scatter

static hlo_op *indices_of(const hlo_op *scatter) {
  return scatter->operands[scatter->operand_count / 2];
}

// For each update, the element of x at its place, or zero if that is outside. A margin as wide as
// a window catches those.
static hlo_op *at_updates(hlo_draft d, const hlo_op *scatter, hlo_op *x) {
  const hlo_shape *shape = scatter->operands[0]->shape;
  const hlo_shape *updates = scatter->operands[scatter->operand_count - 1]->shape;
  hlo_indexing indexing = indexing_of(scatter);
  if (!updates->element_count) return hlo_filled(d, hlo_op_type(x), updates, 0);
  int64_t sizes[HLO_MAX_RANK], margin[HLO_MAX_RANK];
  for (int i = 0, next = 0; i < shape->rank; i++) {
    bool is_thin = hlo_ints_contain(indexing.collapsed_dims, i) ||
                   hlo_ints_contain(indexing.operand_batching_dims, i);
    sizes[i] = is_thin ? 1 : updates->dims[indexing.window_dims.at[next++]];
    margin[i] = hlo_ints_contain(indexing.index_map, i) ? sizes[i] : 0;
  }
  hlo_op *indices = indices_of(scatter);
  indices = hlo_min(indices, by_component(d, indices, &indexing, shape->dims));
  indices = hlo_built(d, hlo_convert(indices, HLO_S64));
  indices = hlo_add(indices, by_component(d, indices, &indexing, margin));
  x = hlo_pad(x, hlo_scalar_like(x, 0), shape->rank, margin, margin, NULL);
  return hlo_gather(x, indices, &indexing, shape->rank, sizes);
}

// The scatter with other arrays, and with updates that replace.
static hlo_op *overwrite(hlo_draft d, const hlo_op *scatter, hlo_op *x, hlo_op *updates) {
  hlo_type type = hlo_built(d, x)->shape->type;
  hlo_draft second = hlo_draft_begin(d.job, "second", NULL);
  hlo_parameter(second.b, 0, type, 0, NULL, NULL);
  const hlo_module *replace =
      hlo_draft_finish(second, hlo_parameter(second.b, 1, type, 0, NULL, NULL));
  hlo_indexing indexing = indexing_of(scatter);
  return hlo_scatter(d.b, 1, &x, indices_of(scatter), &updates, replace, &indexing,
                     hlo_op_number(scatter, HLO_SCATTER_UNIQUE_INDICES));
}

// Of the updates to one place, only the one that stays has a slope. Scattering their numbers shows
// which that is.
static void pull_back_overwrite(const hlo_turn *t) {
  hlo_draft d = t->to.d;
  const hlo_op *op = t->op;
  const hlo_shape *updates = op->operands[2]->shape;
  hlo_give(t, 0, overwrite(d, op, t->g, hlo_filled(d, op->shape->type, updates, 0)));
  hlo_op *g = at_updates(d, op, t->g);
  if (!hlo_op_number(op, HLO_SCATTER_UNIQUE_INDICES)) {
    hlo_type type = hlo_type_for_index(updates->element_count);
    hlo_op *numbers = hlo_reshape_like(hlo_iota(d.b, type, 1, &updates->element_count, 0), updates);
    hlo_op *stayed = overwrite(d, op, hlo_filled(d, type, op->shape, 0), numbers);
    g = hlo_masked(hlo_eq(at_updates(d, op, stayed), numbers), g);
  }
  hlo_give(t, 2, g);
}

// All that equal the result share its gradient.
static void pull_back_extreme(const hlo_turn *t) {
  hlo_draft d = t->to.d;
  hlo_op *y = t->op;
  hlo_type type = hlo_type_widened(y->shape->type);
  hlo_op *stays = hlo_eq(hlo_convert(y->operands[0], y->shape->type), y);
  hlo_op *wins = hlo_eq(hlo_convert(y->operands[2], y->shape->type), at_updates(d, y, y));
  hlo_indexing indexing = indexing_of(y);
  hlo_op *ties = scatter_add(d, hlo_convert(stays, type), indices_of(y), hlo_convert(wins, type),
                             &indexing, false);
  hlo_op *share = hlo_div(hlo_convert(t->g, type), ties);
  hlo_give(t, 0, hlo_masked(stays, share));
  hlo_give(t, 2, hlo_masked(wins, at_updates(d, y, share)));
}

// With no place updated twice, any scatter reads, combines and overwrites.
static hlo_op *expand_unique_scatter(hlo_draft d, const hlo_op *op) {
  int count = op->operand_count / 2;
  hlo_op **old = HLO_NEW(d.job, hlo_op *, count);
  for (int i = 0; i < count; i++) old[i] = at_updates(d, op, op->operands[i]);
  hlo_op **results = hlo_combine_arrays(d, op->callees[0], count, old, op->operands + count + 1);
  for (int i = 0; i < count; i++) results[i] = overwrite(d, op, op->operands[i], results[i]);
  return hlo_as_result(d, count, results);
}

void hlo_backward_scatter(const hlo_turn *t) {
  const hlo_module *combiner = t->op->callees[0];
  const hlo_op *root = combiner->root;
  hlo_opcode opcode = hlo_combining_opcode(combiner);
  bool subtracts = root->opcode == HLO_OP_SUB && root->operands[0] == combiner->parameters[0] &&
                   root->operands[1] == combiner->parameters[1];
  if (opcode == HLO_OP_ADD || subtracts) {
    hlo_op *g = at_updates(t->to.d, t->op, t->g);
    hlo_give(t, 0, t->g);
    hlo_give(t, 2, subtracts ? hlo_neg(g) : g);
  } else if (root == combiner->parameters[1]) {
    pull_back_overwrite(t);
  } else if (opcode == HLO_OP_MAX || opcode == HLO_OP_MIN) {
    pull_back_extreme(t);
  } else if (hlo_op_number(t->op, HLO_SCATTER_UNIQUE_INDICES)) {
    hlo_pull_back_expanded(t, expand_unique_scatter);
  } else {
    hlo_refuse(t, " with this combiner, unless its indices are unique");
  }
}

// ---- Sorts

// Gives an operand each element of g, at the place along the axis that it came from.
static void give_at(const hlo_turn *t, int operand, hlo_op *g, hlo_op *places, int64_t axis) {
  if (!g || !hlo_wants(t, operand)) return;
  int rank = g->shape->rank;
  int64_t others[HLO_MAX_RANK];
  for (int i = 0; i < rank - 1; i++) others[i] = i + (i >= axis);
  hlo_indexing indexing = {.collapsed_dims = {1, &axis},
                           .index_map = {1, &axis},
                           .operand_batching_dims = {rank - 1, others},
                           .indices_batching_dims = {rank - 1, others},
                           .index_vector_dim = rank};
  hlo_give(t, operand, scatter_add(t->to.d, hlo_take_back(t, operand), places, g, &indexing, true));
}

void hlo_backward_topk(const hlo_turn *t) {
  give_at(t, 0, t->g, hlo_get_tuple_element(t->op, 1), t->g->shape->rank - 1);
}

// Sorts again, with each element's place as one more operand.
void hlo_backward_sort(const hlo_turn *t) {
  hlo_draft d = t->to.d;
  const hlo_op *op = t->op;
  const hlo_shape *shape = op->operands[0]->shape;
  int count = op->operand_count, axis = (int)hlo_op_number(op, HLO_SORT_DIMENSION);
  hlo_type index = hlo_type_for_index(shape->dims[axis]);
  hlo_op **operands = HLO_NEW(d.job, hlo_op *, count + 1);
  for (int i = 0; i < count; i++) operands[i] = op->operands[i];
  operands[count] = hlo_iota(d.b, index, shape->rank, shape->dims, axis);

  hlo_draft test = hlo_draft_begin(d.job, "goes_first", NULL);
  hlo_op **parameters = HLO_NEW(d.job, hlo_op *, 2 * count + 2);
  for (int i = 0; i < 2 * count + 2; i++) {
    hlo_type type = hlo_built(d, operands[i / 2])->shape->type;
    parameters[i] = hlo_built(test, hlo_parameter(test.b, i, type, 0, NULL, NULL));
  }
  const hlo_module *comparator = op->callees[0];
  comparator =
      hlo_draft_finish(test, hlo_replay(test, comparator, parameters)[comparator->root->id]);
  hlo_op *sorted = hlo_sort(d.b, count + 1, operands, comparator, axis, true);
  hlo_op *places = hlo_get_tuple_element(sorted, count);
  for (int i = 0; i < count; i++) give_at(t, i, t->result[i].gradient, places, axis);
}
