#include "fusion/kernel/copy.h"

static void **copy_of(hlo_copier *copier, const hlo_value *original) {
  return hlo_map_slot(copier->into->unit->job, &copier->copies, &original->id, sizeof original->id);
}

void hlo_copier_bind(hlo_copier *copier, const hlo_value *original, hlo_value *copy) {
  *copy_of(copier, original) = copy;
}

typedef struct pending {
  const hlo_value *original;
  hlo_value **operands;
  int copied;
} pending;

hlo_value *hlo_copier_copy(hlo_copier *copier, const hlo_value *root) {
  hlo_job *job = copier->into->unit->job;
  HLO_LIST(pending) stack = {0};
  HLO_PUSH(job, stack, (pending){.original = root});
  for (;;) {
    pending *top = &stack.at[stack.count - 1];
    const hlo_value *original = top->original;
    void **copy = copy_of(copier, original);
    if (!*copy && !top->operands && copier->replace) *copy = copier->replace(copier, original);
    if (!*copy) {
      if (!top->operands) top->operands = HLO_NEW(job, hlo_value *, original->operand_count);
      if (top->copied < original->operand_count) {
        HLO_PUSH(job, stack, (pending){.original = original->operands[top->copied]});
        continue;
      }
      hlo_value prototype = *original;
      prototype.lanes = 0;
      prototype.operands = top->operands;
      *copy =
          copier->make ? copier->make(copier, &prototype) : hlo_ir_make(copier->into, &prototype);
    }
    if (--stack.count == 0) return *copy;
    pending *user = &stack.at[stack.count - 1];
    user->operands[user->copied++] = *copy;
  }
}
