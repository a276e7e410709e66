// The checks on attributes, operands and callees that several rules make.
#include "hlo/rules/rules.h"

// ---- Attributes

static const char *name_of(const hlo_op *op, int attribute) {
  return hlo_signatures[op->opcode].attributes[attribute].name;
}

bool hlo_check_count(hlo_inference *in, const hlo_op *op, int attribute, int count) {
  if (op->attributes[attribute].count == count) return true;
  return hlo_reject(in, "%s has %d entries, not %d", name_of(op, attribute),
                    op->attributes[attribute].count, count);
}

static bool check_entry(hlo_inference *in, const hlo_op *op, int attribute, int index, int64_t low,
                        int64_t high) {
  int64_t entry = op->attributes[attribute].at[index];
  if (entry >= low && entry <= high) return true;
  return hlo_reject(in, "%s: %" PRId64 " is %s %" PRId64, name_of(op, attribute), entry,
                    entry < low ? "below" : "above", entry < low ? low : high);
}

bool hlo_check_range(hlo_inference *in, const hlo_op *op, int attribute, int count, int64_t low,
                     int64_t high) {
  bool valid = hlo_check_count(in, op, attribute, count);
  for (int i = 0; valid && i < count; i++) valid = check_entry(in, op, attribute, i, low, high);
  return valid;
}

bool hlo_check_number(hlo_inference *in, const hlo_op *op, int attribute, const char *what,
                      int64_t limit, const hlo_shape *subject) {
  if (!hlo_check_count(in, op, attribute, 1)) return false;
  int64_t number = hlo_op_number(op, attribute);
  if (number >= 0 && number < limit) return true;
  return hlo_reject(in, "%s %" PRId64 " is out of range for %s", what, number,
                    HLO_SHAPE_TEXT(subject));
}

bool hlo_check_dimensions(hlo_inference *in, const hlo_op *op, int attribute, int rank,
                          uint64_t *taken) {
  hlo_ints list = op->attributes[attribute];
  for (int i = 0; i < list.count; i++) {
    if (!check_entry(in, op, attribute, i, 0, rank - 1)) return false;
    uint64_t bit = UINT64_C(1) << (list.at[i] & 63);
    if (*taken & bit)
      return hlo_reject(in, "%s: dimension %" PRId64 " is used twice", name_of(op, attribute),
                        list.at[i]);
    *taken |= bit;
  }
  return true;
}

bool hlo_check_permutation(hlo_inference *in, const hlo_op *op, int attribute, int rank) {
  return hlo_check_count(in, op, attribute, rank) &&
         hlo_check_dimensions(in, op, attribute, rank, &(uint64_t){0});
}

bool hlo_check_slice_sizes(hlo_inference *in, const hlo_op *op, int attribute) {
  const hlo_shape *x = operand(op, 0);
  bool valid = hlo_check_count(in, op, attribute, x->rank);
  for (int d = 0; valid && d < x->rank; d++)
    valid = check_entry(in, op, attribute, d, 0, x->dims[d]);
  return valid;
}

bool hlo_check_paired(hlo_inference *in, const hlo_op *op, const hlo_shape *a, int of_a,
                      const hlo_shape *b, int of_b) {
  hlo_ints in_a = op->attributes[of_a], in_b = op->attributes[of_b];
  if (!hlo_check_count(in, op, of_b, in_a.count)) return false;
  for (int i = 0; i < in_a.count; i++)
    if (a->dims[in_a.at[i]] != b->dims[in_b.at[i]])
      return hlo_reject(in, "dimension %" PRId64 " of %s and dimension %" PRId64 " of %s differ",
                        in_a.at[i], HLO_SHAPE_TEXT(a), in_b.at[i], HLO_SHAPE_TEXT(b));
  return true;
}

bool hlo_padded_length(int64_t length, int64_t low, int64_t high, int64_t holes, int64_t *padded) {
  __extension__ typedef __int128 wide;
  wide dilated = length ? length + (wide)(length - 1) * holes : 0;
  wide reach = dilated + holes + (low < 0 ? -(wide)low : low) + (high < 0 ? -(wide)high : high);
  if (reach >= INT64_MAX) return false;
  *padded = (int64_t)(dilated + low + high);
  return true;
}

bool hlo_slide_window(hlo_inference *in, const hlo_op *op, hlo_lengths *lengths) {
  bool convolves = op->opcode == HLO_OP_CONVOLUTION;  // whose kernel may be empty
  int64_t dilation = op->opcode == HLO_OP_SELECT_AND_SCATTER ? 1 : INT64_MAX;
  int rank = lengths->rank;
  if (!hlo_check_range(in, op, HLO_WINDOW_SIZES, rank, !convolves, INT64_MAX) ||
      !hlo_check_range(in, op, HLO_WINDOW_STRIDES, rank, 1, INT64_MAX) ||
      !hlo_check_count(in, op, HLO_WINDOW_LOW, rank) ||
      !hlo_check_count(in, op, HLO_WINDOW_HIGH, rank) ||
      !hlo_check_range(in, op, HLO_WINDOW_BASE_DILATIONS, rank, 1, dilation) ||
      !hlo_check_range(in, op, HLO_WINDOW_DILATIONS, rank, 1, dilation) ||
      !hlo_check_range(in, op, HLO_WINDOW_REVERSAL, rank, 0, convolves))
    return false;
  const hlo_ints *w = op->attributes;
  for (int d = 0; d < rank; d++) {
    int64_t base, span;
    if (!hlo_padded_length(lengths->at[d], w[HLO_WINDOW_LOW].at[d], w[HLO_WINDOW_HIGH].at[d],
                           w[HLO_WINDOW_BASE_DILATIONS].at[d] - 1, &base) ||
        !hlo_padded_length(w[HLO_WINDOW_SIZES].at[d], 0, 0, w[HLO_WINDOW_DILATIONS].at[d] - 1,
                           &span))
      return hlo_reject(in, "dimension %d of the window is too large", d);
    lengths->at[d] = base <= 0 || span > base ? 0 : (base - span) / w[HLO_WINDOW_STRIDES].at[d] + 1;
  }
  return true;
}

// ---- Operands

bool hlo_check_same_type(hlo_inference *in, const hlo_shape *a, const hlo_shape *b) {
  if (a->type == b->type) return true;
  return hlo_reject(in, "%s and %s differ in element type", HLO_SHAPE_TEXT(a), HLO_SHAPE_TEXT(b));
}

bool hlo_check_scalar(hlo_inference *in, const hlo_shape *shape, hlo_type type) {
  if (shape->type == type && !shape->rank) return true;
  return hlo_reject(in, "needs %s[], not %s", hlo_type_name(type), HLO_SHAPE_TEXT(shape));
}

bool hlo_check_same_dims(hlo_inference *in, const hlo_op *op, int first, int count) {
  if (count < 1) return hlo_reject(in, "needs an input");
  for (int i = first + 1; i < first + count; i++)
    if (!hlo_shape_same_dims(operand(op, first), operand(op, i)))
      return hlo_reject(in, "%s and %s differ", HLO_SHAPE_TEXT(operand(op, first)),
                        HLO_SHAPE_TEXT(operand(op, i)));
  return true;
}

// ---- Callees

static bool check_arity(hlo_inference *in, const hlo_module *callee, int64_t count) {
  if (count == callee->parameter_count) return true;
  return hlo_reject(in, "'%s' takes %d operands, not %" PRId64, callee->name,
                    callee->parameter_count, count);
}

static bool check_argument(hlo_inference *in, const hlo_module *callee, int number,
                           const hlo_shape *given) {
  const hlo_shape *wanted = callee->parameters[number]->shape;
  if (hlo_shape_equal(given, wanted)) return true;
  return hlo_reject(in, "parameter %d of '%s' is %s, not %s", number, callee->name,
                    HLO_SHAPE_TEXT(wanted), HLO_SHAPE_TEXT(given));
}

bool hlo_check_arguments(hlo_inference *in, const hlo_module *callee, int count,
                         hlo_op *const *arguments) {
  bool valid = check_arity(in, callee, count);
  for (int i = 0; valid && i < count; i++)
    valid = check_argument(in, callee, i, arguments[i]->shape);
  return valid;
}

bool hlo_check_scalar_arguments(hlo_inference *in, const hlo_module *callee, int count,
                                hlo_op *const *operands, int run, int rounds) {
  bool valid = check_arity(in, callee, (int64_t)count * run * rounds);
  for (int i = 0; valid && i < callee->parameter_count; i++)
    valid =
        check_argument(in, callee, i, &(hlo_shape){.type = operands[i / run % count]->shape->type});
  return valid;
}

bool hlo_check_result(hlo_inference *in, const hlo_module *callee, const hlo_shape *wanted) {
  if (!wanted) return false;
  if (hlo_shape_equal(callee->root->shape, wanted)) return true;
  return hlo_reject(in, "'%s' gives %s, not %s", callee->name, HLO_SHAPE_TEXT(callee->root->shape),
                    HLO_SHAPE_TEXT(wanted));
}

bool hlo_check_gives_pred(hlo_inference *in, const hlo_module *callee) {
  return hlo_check_result(in, callee, &(hlo_shape){.type = HLO_PRED});
}

bool hlo_check_combiner(hlo_inference *in, const hlo_op *op, int count) {
  return hlo_check_scalar_arguments(in, op->callees[0], count, op->operands, 1, 2) &&
         hlo_check_result(in, op->callees[0], hlo_results_of(in, op, count, &(hlo_lengths){0}));
}
