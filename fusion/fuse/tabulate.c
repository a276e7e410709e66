// Replaces a chain on an 8-bit or 16-bit input with a table of all its results.
#include <string.h>

#include "fusion/passes.h"
#include "fusion/rewrite.h"
#include "fusion/simplify/fold.h"

// What a lookup costs, in the units of a function's `cost`.
enum {
  BYTE_SHUFFLE_COST = 2,  // 8 bits to 8 bits, on a device with fast byte tables
  BYTE_GATHER_COST = 40,
  WORD_GATHER_COST = 60,  // chain/4/f16/4M is 2.4 times as fast from a table; one link is slower
};
// A table of 2^16 entries takes long to fill and pushes much out of the cache.
enum { MIN_WORD_LOOKUP_ELEMENTS = 1 << 20 };

typedef struct tabulator {
  const hlo_device *device;
  hlo_unit unit;
} tabulator;

// Zero if the chain's input is not one for a table.
static int lookup_cost(const hlo_device *device, const hlo_op *chain) {
  const hlo_shape *input = chain->operands[0]->shape;
  if (input->type == HLO_PRED) return 0;
  if (hlo_type_size(input->type) == 1)
    return device->fast_byte_tables && hlo_type_size(chain->shape->type) == 1 ? BYTE_SHUFFLE_COST
                                                                              : BYTE_GATHER_COST;
  return hlo_type_size(input->type) == 2 && input->element_count >= MIN_WORD_LOOKUP_ELEMENTS
             ? WORD_GATHER_COST
             : 0;
}

static hlo_op *make_table(hlo_draft draft, const hlo_op *chain, const hlo_function *function) {
  int size = hlo_type_size(chain->operands[0]->shape->type);
  int64_t count = INT64_C(1) << 8 * size;
  char *inputs = HLO_NEW(draft.job, char, size *count);
  for (int64_t bits = 0; bits < count; bits++) memcpy(inputs + bits * size, &bits, (size_t)size);

  const hlo_shape *shape = hlo_draft_shape(draft, chain->shape->type, 1, &count);
  void *entries = hlo_draft_allocate(draft, hlo_shape_bytes(shape));
  hlo_fold_as_kernel(function, chain, count, (const void *[]){inputs}, entries);
  return hlo_draft_add(draft,
                       &(hlo_op){.opcode = HLO_OP_CONSTANT, .shape = shape, .literal = entries});
}

static hlo_op *tabulate_op(hlo_rewriter *r, const hlo_op *op, void *context) {
  tabulator *t = context;
  int cost = op->opcode == HLO_OP_CHAIN ? lookup_cost(t->device, op) : 0;
  const hlo_function *function = cost ? hlo_elementwise_function(&t->unit, op) : NULL;
  if (!function || function->cost < cost) return hlo_rewriter_copy(r, op);
  hlo_op *operands[] = {r->mapped[op->operands[0]->id], make_table(r->draft, op, function)};
  return hlo_draft_add(
      r->draft,
      &(hlo_op){
          .opcode = HLO_OP_LOOKUP, .operand_count = 2, .operands = operands, .label = op->label});
}

const hlo_module *hlo_tabulate(hlo_job *job, const hlo_module *module, const hlo_device *device,
                               bool fast_math) {
  tabulator t = {.device = device, .unit = {.job = job, .fast_math = fast_math}};
  return hlo_rewrite(job, module, tabulate_op, &t);
}
