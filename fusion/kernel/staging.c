#include "fusion/kernel/staging.h"

enum { MOST_KEPT_VALUES = 32 };  // so that every stage has a bit in a mask
enum { EXACT_TERMS_PER_SUM = 1 << 16 };

hlo_values hlo_choose_stages(const hlo_stages *stages, hlo_keeper *keeps, void *context) {
  hlo_job *job = stages->graph->unit->job;
  uint64_t *users = HLO_NEW(job, uint64_t, stages->graph->values.count);
  hlo_values values = hlo_stages_values(stages), staged = {0};
  for (int i = values.count - 1; i >= 0; i--) {
    hlo_value *x = values.at[i];
    uint64_t own = x->primitive == HLO_IR_WRITE ? 1 : users[x->id];
    if (x->primitive == HLO_IR_REDUCE ||
        (keeps && staged.count < MOST_KEPT_VALUES && keeps(context, x, own))) {
      HLO_PUSH(job, staged, x);
      own = 1ULL << (unsigned)staged.count % 64;
    }
    for (int k = 0; k < x->operand_count; k++) users[x->operands[k]->id] |= own;
  }
  return staged;
}

hlo_values hlo_writes_of(const hlo_stages *stages, bool smaller) {
  hlo_values all = stages->writes, chosen = {0};
  int64_t largest = 0;
  for (int i = 0; i < all.count; i++)
    if (largest < all.at[i]->operands[0]->size) largest = all.at[i]->operands[0]->size;
  for (int i = 0; i < all.count; i++)
    if ((all.at[i]->operands[0]->size < largest) == smaller)
      HLO_PUSH(stages->graph->unit->job, chosen, all.at[i]);
  return chosen;
}

int64_t hlo_terms_per_sum(const hlo_value *reduction) {
  for (int i = 0; i < reduction->operand_count; i++)
    if (hlo_ir_is_float(reduction->operands[i]->type)) return HLO_TERMS_PER_SUM;
  return EXACT_TERMS_PER_SUM;
}

void hlo_add_term_loops(const hlo_stages *stages, hlo_stage *stage, int axis, int64_t finest,
                        bool peel) {
  int64_t step = finest, terms = hlo_terms_per_sum(stage->values.at[0]);
  while (!hlo_combiner_of(stage->values.at[0])->in_order &&
         step < hlo_ceil_div(hlo_stages_extent(stages, axis), terms))
    step *= terms;
  for (; step >= finest; step /= terms)
    HLO_PUSH(stages->graph->unit->job, stage->loops,
             (hlo_loop){axis, step, HLO_SERIAL, .peel = peel});
}
