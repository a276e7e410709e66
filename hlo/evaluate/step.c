// Reaching the elements of a step's arrays.
#include "hlo/evaluate/step.h"

#include <string.h>

// ---- Elements

static hlo_cell cell_at(hlo_type type, const void *elements, int64_t position) {
  return (hlo_cell){type, (char *)elements + position * hlo_type_size(type)};
}

hlo_cell hlo_operand_at(const hlo_step *s, int operand, int64_t position) {
  return cell_at(s->op->operands[operand]->shape->type, s->operands[operand], position);
}

hlo_cell hlo_result_at(const hlo_step *s, int result, int64_t position) {
  return cell_at(hlo_step_shape(s, result)->type, s->results[result], position);
}

void hlo_put(hlo_cell to, hlo_cell from) {
  if (to.type == from.type) {
    memcpy(to.at, from.at, (size_t)hlo_type_size(to.type));
    return;
  }
  hlo_type source = hlo_type_part(from.type), target = hlo_type_part(to.type);
  for (int part = 0; part < (target == to.type ? 1 : 2); part++) {
    uint64_t element = part && source == from.type ? 0 : hlo_element_load(source, from.at, part);
    hlo_element_store(target, to.at, part, hlo_element_convert(source, target, element));
  }
}

static long double widen_part(hlo_type type, const void *at, int part) {
  uint64_t element = hlo_element_load(type, at, part);
  if (hlo_type_in(type, HLO_FLOATS)) return hlo_element_to_double(type, element);
  return hlo_type_in(type, HLO_SIGNED) ? (long double)(int64_t)element : (long double)element;
}

hlo_wide hlo_widen(hlo_cell from) {
  hlo_type part = hlo_type_part(from.type);
  return hlo_wide_of(widen_part(part, from.at, 0),
                     part == from.type ? 0 : widen_part(part, from.at, 1));
}

void hlo_put_wide(hlo_cell to, hlo_wide value) {
  if (hlo_type_part(to.type) == HLO_F32)
    hlo_put(to, (hlo_cell){HLO_C64, (float[]){(float)creall(value), (float)cimagl(value)}});
  else
    hlo_put(to, (hlo_cell){HLO_C128, (double[]){(double)creall(value), (double)cimagl(value)}});
}

int64_t hlo_start_at(const hlo_step *s, int operand, int64_t position) {
  const int64_t limit = INT64_MAX / 2;
  long double start = creall(hlo_widen(hlo_operand_at(s, operand, position)));
  return start > limit ? limit : start < -limit ? -limit : (int64_t)start;
}

// ---- Callees of scalars

static hlo_cell *cells(hlo_step *s, int count) {
  hlo_cell *list = HLO_SCRATCH(s, hlo_cell, count);
  double complex *room = HLO_SCRATCH(s, double complex, count);
  for (int i = 0; i < count; i++) list[i].at = room + i;
  return list;
}

hlo_scalar_call hlo_scalar_call_of(hlo_step *s, int callee) {
  const hlo_module *module = s->op->callees[callee];
  const hlo_shape *shape = module->root->shape;
  hlo_scalar_call call = {module, s->evaluator, cells(s, module->parameter_count),
                          cells(s, shape->leaf_count)};
  for (int i = 0; i < module->parameter_count; i++)
    call.arguments[i].type = module->parameters[i]->shape->type;
  for (int i = 0; i < shape->leaf_count; i++)
    call.results[i].type = shape->type == HLO_TUPLE ? shape->tuple[i]->type : shape->type;
  return call;
}

bool hlo_scalar_call_holds(const hlo_scalar_call *call) {
  hlo_scalar_call_run(call);
  return hlo_element_load(HLO_PRED, call->results[0].at, 0);
}

void hlo_scalar_call_accumulate(const hlo_scalar_call *call, int count) {
  hlo_scalar_call_run(call);
  for (int i = 0; i < count; i++) hlo_put(call->arguments[i], call->results[i]);
}

// ---- Indices

hlo_index hlo_index_at(const hlo_shape *shape, int64_t position) {
  hlo_index index = {0};
  for (int d = shape->rank - 1; d >= 0; d--) {
    index.at[d] = position % shape->dims[d];
    position /= shape->dims[d];
  }
  return index;
}

int64_t hlo_index_position(const hlo_shape *shape, const hlo_index *index) {
  if (!shape->element_count) return -1;
  int64_t position = 0;
  for (int d = 0; d < shape->rank; d++) {
    if (index->at[d] < 0 || index->at[d] >= shape->dims[d]) return -1;
    position = position * shape->dims[d] + index->at[d];
  }
  return position;
}

bool hlo_index_advance(hlo_index *index, int rank, const int64_t *dims) {
  for (int d = rank - 1; d >= 0; index->at[d--] = 0)
    if (++index->at[d] < dims[d]) return true;
  return false;
}

bool hlo_index_advance_along(hlo_index *index, const hlo_shape *shape, hlo_ints dimensions) {
  for (int i = dimensions.count - 1; i >= 0; index->at[dimensions.at[i--]] = 0)
    if (++index->at[dimensions.at[i]] < shape->dims[dimensions.at[i]]) return true;
  return false;
}

int64_t hlo_index_stride(const hlo_shape *shape, int64_t dimension) {
  int64_t stride = 1;
  for (int d = shape->rank - 1; d > dimension; d--) stride *= shape->dims[d];
  return stride;
}

int64_t hlo_window_coordinate(const hlo_step *s, int d, int64_t window, int64_t tap) {
  int64_t padded = window * hlo_step_list(s, HLO_WINDOW_STRIDES)[d] +
                   tap * hlo_step_list(s, HLO_WINDOW_DILATIONS)[d];
  int64_t dilated, dilation = hlo_step_list(s, HLO_WINDOW_BASE_DILATIONS)[d];
  if (__builtin_sub_overflow(padded, hlo_step_list(s, HLO_WINDOW_LOW)[d], &dilated)) return -1;
  return dilated % dilation ? -1 : dilated / dilation;
}
