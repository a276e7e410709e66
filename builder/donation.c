// Pairing donated parameters with the results that take their memory.
#include "builder/state.h"

typedef struct hlo_donation {
  const struct hlo_donation *previous;
  const hlo_op *parameter;
  int result;
} donation;

hlo_op *hlo_donate(hlo_op *parameter, int result) {
  hlo_builder *b = hlo_op_builder(parameter);
  if (!hlo_builder_accepts(b, "donate", 1, &parameter)) return NULL;
  if (parameter->opcode != HLO_OP_PARAMETER || parameter->shape->type == HLO_TUPLE)
    return hlo_builder_reject(b, HLO_INVALID_ARGUMENT, "donate: %s %s is not an array parameter",
                              hlo_op_table[parameter->opcode].name,
                              HLO_SHAPE_TEXT(parameter->shape));
  donation *added = hlo_builder_allocate(b, 1, sizeof *added);
  if (!added) return NULL;
  *added = (donation){b->donations, parameter, result};
  b->donations = added;
  return parameter;
}

typedef struct pairing {
  hlo_builder *builder;
  int result_count;
  const hlo_shape **results;
  int *donors;  // by result
  int *wishes;  // by parameter: the result that it names, HLO_ANY_RESULT or NOT_DONATED
} pairing;

enum { NOT_DONATED = INT32_MIN };

static bool fits(const pairing *p, int parameter, int result) {
  return hlo_shape_equal(p->builder->module->parameters[parameter]->shape, p->results[result]);
}

static void pair_named(const pairing *p, int parameter, int argument) {
  int result = p->wishes[parameter];
  const char *fault = result < 0 || result >= p->result_count ? "there is no such result"
                      : p->donors[result] >= 0                ? "it has another donor"
                      : !fits(p, parameter, result)           ? "their shapes differ"
                                                              : NULL;
  if (fault)
    hlo_builder_reject(p->builder, HLO_INVALID_ARGUMENT,
                       "donate: parameter %d cannot become result %d: %s", parameter, result,
                       fault);
  else
    p->donors[result] = argument;
}

static void pair_with_any(const pairing *p, int parameter, int argument) {
  for (int result = 0; result < p->result_count; result++) {
    if (p->donors[result] >= 0 || !fits(p, parameter, result)) continue;
    p->donors[result] = argument;
    return;
  }
}

void hlo_builder_pair_donations(hlo_builder *b, const hlo_shape *result) {
  hlo_module *module = b->module;
  size_t count = (size_t)result->leaf_count + 1;  // a pass adds a result for side effects
  pairing p = {b, result->leaf_count, hlo_builder_allocate(b, count, sizeof(hlo_shape *)),
               hlo_builder_allocate(b, count, sizeof(int)),
               hlo_builder_allocate(b, (size_t)module->parameter_count, sizeof(int))};
  if (!p.results || !p.donors || !p.wishes) return;
  hlo_shape_flatten(result, p.results);
  for (int i = 0; i <= p.result_count; i++) p.donors[i] = -1;
  for (int i = 0; i < module->parameter_count; i++) p.wishes[i] = NOT_DONATED;
  for (const donation *d = b->donations; d; d = d->previous) {
    int number = (int)hlo_op_number(d->parameter, HLO_PARAMETER_NUMBER);
    if (p.wishes[number] != NOT_DONATED)
      hlo_builder_reject(b, HLO_INVALID_ARGUMENT, "donate: parameter %d is donated twice", number);
    p.wishes[number] = d->result;
  }
  // Those that name their result choose first.
  for (int any = 0; any < 2; any++) {
    for (int i = 0, argument = 0; i < module->parameter_count; i++) {
      if (p.wishes[i] != NOT_DONATED && (p.wishes[i] == HLO_ANY_RESULT) == any)
        (any ? pair_with_any : pair_named)(&p, i, argument);
      argument += module->parameters[i]->shape->leaf_count;
    }
  }
  module->donors = p.donors;
}

int hlo_module_donor(const hlo_module *module, int result) {
  bool exists = module && module->donors && result >= 0 && result < module->root->shape->leaf_count;
  return exists ? module->donors[result] : -1;
}
