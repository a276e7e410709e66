// Constant folding. It assumes a little-endian host, as the backends do.
#include "fusion/simplify/fold.h"

#include <string.h>

#include "fusion/kernel/interpret.h"
#include "fusion/simplify/simplify.h"
#include "hlo/evaluate.h"

// Folding is hundreds of times slower than a kernel, so arrays are folded only within these bounds,
// for one op and for one module. Scalars always are.
enum { MAX_OP_ELEMENTS = 1 << 12, MAX_MODULE_ELEMENTS = 1 << 18 };

// Elements as the interpreter holds them.
static const uint64_t *widen(hlo_job *job, hlo_type type, int64_t count, const char *elements) {
  uint64_t *wide = HLO_NEW(job, uint64_t, count);
  int size = hlo_type_size(type);
  uint64_t sign = hlo_type_in(type, HLO_SIGNED) ? UINT64_C(1) << (8 * size - 1) : 0;
  for (int64_t i = 0; i < count; i++) {
    memcpy(&wide[i], elements + i * size, (size_t)size);
    wide[i] = (wide[i] ^ sign) - sign;
  }
  return wide;
}

void hlo_fold_as_kernel(const hlo_function *function, const hlo_op *op, int64_t count,
                        const void *const *operands, void *result) {
  hlo_job *job = function->unit->job;
  const uint64_t *arguments[HLO_MAX_ARITY] = {0};
  for (int i = 0; i < op->operand_count; i++)
    arguments[i] = widen(job, op->operands[i]->shape->type, count, operands[i]);
  uint64_t *wide = HLO_NEW(job, uint64_t, count);
  hlo_interpret(function, count, arguments, wide);
  int size = hlo_type_size(op->shape->type);
  for (int64_t i = 0; i < count; i++) memcpy((char *)result + i * size, &wide[i], (size_t)size);
}

static const void *elements_of(hlo_job *job, const hlo_op *x) {
  if (x->opcode == HLO_OP_CONSTANT) return x->literal;
  int size = hlo_type_size(x->shape->type);
  char *elements = HLO_NEW(job, char, hlo_shape_bytes(x->shape));
  for (int64_t i = 0; i < x->shape->element_count; i++)
    memcpy(elements + i * size, hlo_splat(x)->literal, (size_t)size);
  return elements;
}

// An op on broadcasts alone has already become an op on scalars, so this expands no broadcast.
hlo_op *hlo_fold(hlo_simplifier *s, const hlo_op *op) {
  for (int i = 0; i < op->operand_count; i++)
    if (op->operands[i]->opcode != HLO_OP_CONSTANT && !hlo_splat(op->operands[i])) return NULL;
  int64_t count = op->shape->element_count;
  if (count > 1) {
    if (count > MAX_OP_ELEMENTS || s->shared->folded_elements + count > MAX_MODULE_ELEMENTS)
      return NULL;
    s->shared->folded_elements += count;
  }

  const void *operands[HLO_MAX_ARITY] = {0};
  for (int i = 0; i < op->operand_count; i++)
    operands[i] = elements_of(s->draft.job, op->operands[i]);
  void *result = hlo_draft_allocate(s->draft, hlo_shape_bytes(op->shape));
  if (hlo_op_has(op, HLO_APPROXIMATE))
    hlo_fold_as_kernel(hlo_elementwise_function(&s->shared->unit, op), op, count, operands, result);
  else
    hlo_evaluate_op(s->draft.job, op, operands, result);
  return hlo_simplified_constant(s, op->shape, result);
}
