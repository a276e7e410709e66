// The rule of reduce, and what the rules of other ops with a combiner share with it.
#include "builder/state.h"
#include "client_lib/gradient/backward.h"

hlo_op *hlo_sum_over(hlo_draft d, hlo_op *x, hlo_ints dimensions) {
  if (!dimensions.count) return x;
  const hlo_module *add = hlo_plain_combiner(d.job, HLO_OP_ADD, hlo_built(d, x)->shape->type);
  hlo_op *zero = hlo_scalar_like(x, 0);
  return hlo_reduce(d.b, 1, &x, &zero, add, dimensions.count, dimensions.at);
}

hlo_op *hlo_sum_all(hlo_draft d, hlo_op *x) {
  return hlo_sum_over(d, x, hlo_ints_or_in_order(hlo_op_rank(x), NULL));
}

hlo_opcode hlo_combining_opcode(const hlo_module *combiner) {
  const hlo_op *op = hlo_reorderable_op(combiner);
  return op ? op->opcode : HLO_OP_CALL;
}

hlo_op *hlo_as_result(hlo_draft d, int count, hlo_op *const *results) {
  return count == 1 ? results[0] : hlo_tuple(d.b, count, results);
}

// A map gives one array, so each gets its own.
hlo_op **hlo_combine_arrays(hlo_draft d, const hlo_module *combiner, int count, hlo_op *const *left,
                            hlo_op *const *right) {
  hlo_op **arrays = HLO_NEW(d.job, hlo_op *, 2 * count),
         **results = HLO_NEW(d.job, hlo_op *, count);
  hlo_op **parameters = HLO_NEW(d.job, hlo_op *, 2 * count);
  for (int i = 0; i < 2 * count; i++) arrays[i] = i < count ? left[i] : right[i - count];
  for (int k = 0; k < count; k++) {
    hlo_draft one = hlo_draft_begin(d.job, "combine", NULL);
    for (int i = 0; i < 2 * count; i++)
      parameters[i] = hlo_parameter_of_shape(one.b, i, combiner->parameters[i]->shape, NULL);
    hlo_op *result = hlo_split_leaves(one, hlo_call(one.b, combiner, 2 * count, parameters))[k];
    results[k] =
        hlo_built(d, hlo_map_elements(d.b, 2 * count, arrays, hlo_draft_finish(one, result)));
  }
  return results;
}

// Writes the dimensions of a reduce's operand that its result keeps.
static hlo_ints kept_dimensions(const hlo_op *reduce, int64_t *kept) {
  int count = 0;
  for (int i = 0; i < reduce->operands[0]->shape->rank; i++)
    if (!hlo_ints_contain(reduce->attributes[HLO_REDUCE_DIMENSIONS], i)) kept[count++] = i;
  return (hlo_ints){count, kept};
}

// A row for each result: its initial value, and then its terms in order.
static hlo_op *terms_in_rows(hlo_draft d, const hlo_op *reduce, hlo_op *x, hlo_op *initial) {
  int64_t order[HLO_MAX_RANK], rows = hlo_first_array(reduce->shape)->element_count;
  hlo_ints kept = kept_dimensions(reduce, order);
  for (int i = 0, next = kept.count; i < x->shape->rank; i++)
    if (!hlo_ints_contain(kept, i)) order[next++] = i;
  x = hlo_reshape(hlo_transpose(x, x->shape->rank, order),
                  HLO_INTS(rows, x->shape->element_count / rows));
  return hlo_built(d, hlo_pad_axis(d, x, initial, 1, 1, 0));
}

static hlo_op *every_other_column(hlo_op *x, int64_t start, int64_t limit) {
  return hlo_slice(x, 2, (int64_t[]){0, start}, (int64_t[]){hlo_op_dims(x)[0], limit},
                   (int64_t[]){1, 2});
}

// A reduce with any combiner, as a tree of maps. Neighbours are combined, so it need not commute.
static hlo_op *as_tree_of_maps(hlo_draft d, const hlo_op *op) {
  int count = op->operand_count / 2;
  hlo_op **rows = HLO_NEW(d.job, hlo_op *, count), **even = HLO_NEW(d.job, hlo_op *, count),
         **odd = HLO_NEW(d.job, hlo_op *, count);
  for (int i = 0; i < count; i++)
    rows[i] = terms_in_rows(d, op, op->operands[i], op->operands[count + i]);
  for (int64_t length = rows[0]->shape->dims[1]; length > 1; length -= length / 2) {
    int64_t paired = length - length % 2;
    for (int i = 0; i < count; i++) {
      even[i] = every_other_column(rows[i], 0, paired);
      odd[i] = every_other_column(rows[i], 1, paired);
    }
    hlo_op **pairs = hlo_combine_arrays(d, op->callees[0], count, even, odd);
    for (int i = 0; i < count; i++) {
      hlo_op *rest = hlo_slice_axis(d, rows[i], 1, paired, length);
      rows[i] = hlo_built(d, hlo_concatenate(d.b, HLO_OPS(pairs[i], rest), 1));
    }
  }
  for (int i = 0; i < count; i++) rows[i] = hlo_reshape_like(rows[i], hlo_first_array(op->shape));
  return hlo_as_result(d, count, rows);
}

// Repeats an array like the result over the terms.
static hlo_op *spread(const hlo_op *reduce, hlo_op *y) {
  const hlo_shape *x = reduce->operands[0]->shape;
  hlo_ints kept = kept_dimensions(reduce, (int64_t[HLO_MAX_RANK]){0});
  return hlo_broadcast_in_dim(y, x->rank, x->dims, kept.count, kept.at);
}

// The terms that equal the result share its gradient. If none does, the initial value has it.
static void pull_back_extreme(const hlo_turn *t) {
  hlo_draft d = t->to.d;
  hlo_op *y = t->op;
  hlo_type type = hlo_type_widened(y->shape->type);
  hlo_op *wins = hlo_eq(y->operands[0], spread(y, y));
  hlo_op *ties = hlo_sum_over(d, hlo_convert(wins, type), y->attributes[HLO_REDUCE_DIMENSIONS]);
  hlo_op *none = hlo_eq(ties, hlo_scalar_like(ties, 0));
  hlo_op *share =
      hlo_div(hlo_convert(t->g, type), hlo_select(none, hlo_scalar_like(ties, 1), ties));
  hlo_give(t, 0, hlo_masked(wins, spread(y, share)));
  if (hlo_wants(t, 1)) hlo_give(t, 1, hlo_sum_all(d, hlo_masked(none, t->g)));
}

void hlo_backward_reduce(const hlo_turn *t) {
  hlo_opcode opcode = hlo_combining_opcode(t->op->callees[0]);
  if (opcode == HLO_OP_ADD) {
    hlo_give(t, 0, spread(t->op, t->g));
    if (hlo_wants(t, 1)) hlo_give(t, 1, hlo_sum_all(t->to.d, t->g));
  } else if (opcode == HLO_OP_MAX || opcode == HLO_OP_MIN) {
    pull_back_extreme(t);
  } else {
    hlo_pull_back_expanded(t, as_tree_of_maps);
  }
}
