// The collectives of HLO text, and the three ways that it writes their groups.
#include "formats/xla.h"

typedef const hlo_xla_instruction instruction;
typedef HLO_LIST(int64_t) numbers;

static numbers read_list(hlo_lexer *in, const char *open, const char *close) {
  numbers list = {0};
  hlo_lexer_expect(in, open);
  while (hlo_lexer_item(in, list.count, close)) HLO_PUSH(in->job, list, hlo_lexer_integer(in));
  return list;
}

// "{{0,1},{2,3}}"
static numbers read_listed(hlo_lexer *in) {
  numbers groups = {0};
  hlo_lexer_expect(in, "{");
  for (int i = 0; hlo_lexer_item(in, i, "}"); i++) {
    numbers group = read_list(in, "{", "}");
    for (int k = 0; k < group.count; k++) HLO_PUSH(in->job, groups, group.at[k]);
    HLO_PUSH(in->job, groups, HLO_END_OF_GROUP);
  }
  return groups;
}

// The numbers from 0 under `dims`, transposed to `order`, and cut into groups of `size`.
static numbers transposed_iota(const hlo_lexer *place, numbers dims, numbers order, int64_t size) {
  if (dims.count > HLO_MAX_RANK || order.count != dims.count)
    hlo_lexer_expected(place, "an order for each dimension of the devices");
  int64_t strides[HLO_MAX_RANK], total = 1;
  uint64_t seen = 0;
  for (int d = dims.count; d--; total *= dims.at[d]) {
    if (dims.at[d] < 1 || dims.at[d] > HLO_MAX_REPLICAS / total || order.at[d] < 0 ||
        order.at[d] >= dims.count || seen >> order.at[d] & 1)
      hlo_lexer_expected(place, "a possible arrangement of devices");
    seen |= UINT64_C(1) << order.at[d];
    strides[d] = total;
  }
  if (size < 1 || total % size) hlo_lexer_expected(place, "groups that divide the devices");
  numbers groups = {0};
  for (int64_t i = 0; i < total; i++) {
    int64_t device = 0, rest = i;
    for (int d = dims.count; d--; rest /= dims.at[order.at[d]])
      device += rest % dims.at[order.at[d]] * strides[order.at[d]];
    HLO_PUSH(place->job, groups, device);
    if ((i + 1) % size == 0) HLO_PUSH(place->job, groups, HLO_END_OF_GROUP);
  }
  return groups;
}

// "[2,2]<=[4]" or "[2,2]<=[2,2]T(1,0)"
static numbers read_iota(hlo_lexer *in) {
  hlo_lexer place = *in;
  numbers shape = read_list(in, "[", "]"), order = {0};
  if (shape.count != 2) hlo_lexer_expected(&place, "a number of groups and their size");
  hlo_lexer_expect(in, "<");
  hlo_lexer_expect(in, "=");
  numbers dims = read_list(in, "[", "]");
  if (hlo_lexer_accept(in, "T")) order = read_list(in, "(", ")");
  for (int d = order.count ? dims.count : 0; d < dims.count; d++) HLO_PUSH(in->job, order, d);
  return transposed_iota(&place, dims, order, shape.at[1]);
}

static hlo_token read_axis(hlo_lexer *in) {
  hlo_lexer_expect(in, "'");
  hlo_token name = hlo_lexer_take(in);
  hlo_lexer_expect(in, "'");
  return name;
}

// "mesh['i'=2,'j'=2] {'j'}": a group's members differ along the axes in braces.
static numbers read_mesh(hlo_lexer *in) {
  hlo_lexer place = *in;
  hlo_map axes = {0};
  numbers dims = {0}, along = {0}, order = {0};
  hlo_lexer_take(in);
  hlo_lexer_expect(in, "[");
  while (hlo_lexer_item(in, dims.count, "]")) {
    hlo_token name = read_axis(in);
    *hlo_map_slot(in->job, &axes, name.at, (size_t)name.length) =
        HLO_COPY(in->job, int, &dims.count, 1);
    hlo_lexer_expect(in, "=");
    HLO_PUSH(in->job, dims, hlo_lexer_integer(in));
  }
  int64_t size = 1;
  hlo_lexer_expect(in, "{");
  while (hlo_lexer_item(in, along.count, "}")) {
    hlo_token name = read_axis(in);
    const int *axis = hlo_map_find(&axes, name.at, (size_t)name.length);
    if (!axis || !dims.count || __builtin_mul_overflow(size, dims.at[*axis], &size))
      hlo_lexer_expected(&place, "axes of the mesh");
    HLO_PUSH(in->job, along, *axis);
  }
  for (int d = 0; d < dims.count && d <= HLO_MAX_RANK; d++)
    if (!hlo_ints_contain((hlo_ints){along.count, along.at}, d)) HLO_PUSH(in->job, order, d);
  for (int i = 0; i < along.count; i++) HLO_PUSH(in->job, order, along.at[i]);
  return transposed_iota(&place, dims, order, size);
}

static hlo_written_collective read_collective(instruction *i, hlo_opcode opcode) {
  hlo_collective c = {.opcode = opcode};
  hlo_lexer *in = opcode == HLO_OP_COLLECTIVE_PERMUTE
                      ? hlo_xla_require(i, "source_target_pairs")
                      : hlo_xla_find(&i->attributes, "replica_groups");
  if (in) {
    numbers groups = hlo_lexer_at(in, "mesh") ? read_mesh(in)
                     : hlo_lexer_at(in, "[")  ? read_iota(in)
                                              : read_listed(in);
    c.groups = (hlo_ints){groups.count, groups.at};
  }
  if (opcode == HLO_OP_ALL_REDUCE || opcode == HLO_OP_REDUCE_SCATTER)
    c.combiner =
        hlo_xla_read_reference(hlo_xla_require(i, "to_apply"), i->computations, "computation");
  in = hlo_xla_find(&i->attributes, "dimensions");
  if (in) {
    hlo_lexer_expect(in, "{");
    c.dimension = c.concat_dimension = hlo_lexer_integer(in);
    hlo_lexer_expect(in, "}");
  }
  const hlo_lexer *global = hlo_xla_find(&i->attributes, "use_global_device_ids");
  return (hlo_written_collective){c, hlo_xla_find(&i->attributes, "channel_id"),
                                  global && hlo_lexer_at(global, "true")};
}

// With no dimension, an all-to-all sends operand k to member k.
static void swap_operands(instruction *i, hlo_collective c, hlo_op **x) {
  int count = i->op.operand_count;
  const hlo_shape *shape = x[0]->shape;
  for (int k = 0; k < count; k++) x[k] = hlo_reshape(x[k], 1, &shape->element_count);
  c.size = count;
  hlo_op *all = hlo_builder_collective(hlo_concatenate(i->builder, count, x, 0), &c);
  for (int k = 0; all && k < count; k++) {
    int64_t start = k * shape->element_count, limit = start + shape->element_count;
    x[k] = hlo_reshape(hlo_slice(all, 1, &start, &limit, NULL), shape->rank, shape->dims);
  }
}

hlo_op *hlo_xla_build_collective(instruction *i, hlo_opcode opcode) {
  hlo_written_collective written = read_collective(i, opcode);
  bool meets = hlo_place_collective(&i->place, i->grid, &written);
  int count = i->op.operand_count;
  const hlo_shape *shape = i->op.shape;
  bool is_tuple = shape->type == HLO_TUPLE;
  if (!count || count != (is_tuple ? shape->tuple_count : 1))
    hlo_lexer_expected(&i->place, "a result for each operand");
  hlo_op **x = HLO_COPY(i->place.job, hlo_op *, i->op.operands, count);
  if (meets && opcode == HLO_OP_ALL_TO_ALL && !hlo_xla_find(&i->attributes, "dimensions"))
    swap_operands(i, written.collective, x);
  else
    for (int k = 0; k < count; k++)
      x[k] = meets ? hlo_collective_giving(x[k], written.collective,
                                           is_tuple ? shape->tuple[k] : shape)
                   : hlo_collective_alone(x[k], &written.collective);
  return is_tuple ? hlo_tuple(i->builder, count, x) : x[0];
}
