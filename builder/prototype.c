// Helps builder functions turn their arguments into a prototype's shape, operands and attributes.
#include <limits.h>

#include "builder/state.h"

const hlo_shape *hlo_builder_result(hlo_builder *b, hlo_opcode opcode, hlo_type type, int rank,
                                    const int64_t *dims) {
  const char *name = hlo_op_table[opcode].name;
  if (!hlo_builder_accepts(b, name, 0, NULL)) return NULL;
  const hlo_shape *shape = hlo_builder_shape(b, type, rank, dims);
  if (!shape) hlo_builder_blame(b, name);
  return shape;
}

hlo_op *hlo_builder_apply(const hlo_op *prototype) {
  for (int i = 0; i < prototype->operand_count; i++)
    if (prototype->operands[i]) return hlo_builder_add(prototype->operands[i]->builder, prototype);
  return NULL;
}

static bool can_promote(hlo_type from, hlo_type to) {
  static const unsigned kinds[] = {HLO_INTEGERS, HLO_FLOATS, HLO_COMPLEX};
  for (int i = 0; i < HLO_COUNT(kinds); i++)
    if (hlo_type_in(from, kinds[i]) && hlo_type_in(to, kinds[i]))
      return from != to && hlo_type_size(from) <= hlo_type_size(to);
  return false;
}

void hlo_builder_append_promoted(hlo_builder *b, hlo_op *prototype, int count,
                                 hlo_op *const *operands, const hlo_module *combiner) {
  const char *name = hlo_op_table[prototype->opcode].name;
  int before = prototype->operand_count;
  if (count > INT_MAX - before)
    hlo_builder_reject(b, HLO_INVALID_ARGUMENT, "%s: too many operands", name);
  if (!hlo_builder_accepts(b, name, count, operands)) return;
  hlo_op **all = hlo_builder_allocate(b, (size_t)before + (size_t)count, sizeof(hlo_op *));
  if (!all) return;
  for (int i = 0; i < before; i++) all[i] = prototype->operands[i];
  for (int i = 0; i < count; i++) {
    hlo_op *x = operands[i];
    hlo_type wanted = hlo_shape_type(hlo_module_parameter_shape(combiner, i));
    all[before + i] = can_promote(x->shape->type, wanted) ? hlo_convert(x, wanted) : x;
  }
  prototype->operands = all;
  prototype->operand_count += count;
}

void hlo_builder_append(hlo_builder *b, hlo_op *prototype, int count, hlo_op *const *operands) {
  hlo_builder_append_promoted(b, prototype, count, operands, NULL);
}

hlo_ints hlo_ints_or(int count, const int64_t *list, int fill) {
  __extension__ static const int64_t fills[2][HLO_MAX_RANK] = {{0}, {[0 ... HLO_MAX_RANK - 1] = 1}};
  return (hlo_ints){count, list ? list : fills[fill]};
}

hlo_ints hlo_ints_or_in_order(int count, const int64_t *list) {
  static const int64_t in_order[HLO_MAX_RANK] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                                 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                                 22, 23, 24, 25, 26, 27, 28, 29, 30, 31};
  return (hlo_ints){count, list ? list : in_order};
}

void hlo_window_attributes(const hlo_window *window, hlo_ints *attributes) {
  int rank = window->rank;
  attributes[HLO_WINDOW_SIZES] = (hlo_ints){rank, window->sizes};
  attributes[HLO_WINDOW_STRIDES] = hlo_ints_or(rank, window->strides, 1);
  attributes[HLO_WINDOW_LOW] = hlo_ints_or(rank, window->low, 0);
  attributes[HLO_WINDOW_HIGH] = hlo_ints_or(rank, window->high, 0);
  attributes[HLO_WINDOW_BASE_DILATIONS] = hlo_ints_or(rank, window->base_dilations, 1);
  attributes[HLO_WINDOW_DILATIONS] = hlo_ints_or(rank, window->window_dilations, 1);
  attributes[HLO_WINDOW_REVERSAL] = hlo_ints_or(rank, window->reversal, 0);
}
