// Makes one reduction of several that run over the same axes and do not need each other.
#include "fusion/kernel/copy.h"
#include "fusion/kernel/stages.h"

typedef struct merger {
  hlo_copier copier;
  hlo_values reductions;
  int *depths;  // by id: the most reductions on a path to the value
} merger;

static bool are_siblings(const merger *m, const hlo_value *a, const hlo_value *b) {
  return a == b ||
         (a->bits == b->bits && a->axes == b->axes && m->depths[a->id] == m->depths[b->id] &&
          hlo_combiner_of(a)->in_order == hlo_combiner_of(b)->in_order);
}

// Part `part` of a combiner whose values are those from `first` on among `values`.
static const hlo_function *widen(const hlo_combiner *combiner, int part, int first,
                                 hlo_values values) {
  hlo_function *f = hlo_function_create(combiner->parts[part]->unit, "combine");
  for (int i = 0; i < 2 * values.count; i++)
    hlo_function_add_argument(f, values.at[i % values.count]->type, 1);
  hlo_copier copier = {.into = f};
  for (int i = 0; i < 2 * combiner->count; i++)
    hlo_copier_bind(
        &copier, combiner->parts[part]->arguments.at[i],
        f->arguments.at[i / combiner->count * values.count + first + i % combiner->count]);
  f->result = hlo_copier_copy(&copier, combiner->parts[part]->result);
  hlo_function_finish(f);
  return f;
}

static void merge_with_siblings(merger *m, const hlo_value *reduction) {
  hlo_job *job = m->copier.into->unit->job;
  hlo_values siblings = {0}, operands = {0};
  for (int i = 0; i < m->reductions.count; i++)
    if (are_siblings(m, reduction, m->reductions.at[i]))
      HLO_PUSH(job, siblings, m->reductions.at[i]);
  for (int half = 0; half < 2; half++)
    for (int i = 0; i < siblings.count; i++)
      for (int k = 0, count = hlo_combiner_of(siblings.at[i])->count; k < count; k++)
        HLO_PUSH(job, operands,
                 hlo_copier_copy(&m->copier, siblings.at[i]->operands[half * count + k]));

  hlo_values values = {.at = operands.at, .count = operands.count / 2};
  const hlo_function **parts = HLO_NEW(job, const hlo_function *, values.count);
  hlo_combiner all = {values.count, parts, .in_order = hlo_combiner_of(reduction)->in_order};
  hlo_value *merged =
      hlo_stages_reduce(HLO_COPY(job, hlo_combiner, &all, 1), operands.at, reduction->bits);
  for (int i = 0, first = 0; i < siblings.count;
       first += hlo_combiner_of(siblings.at[i++])->count) {
    const hlo_combiner *own = hlo_combiner_of(siblings.at[i]);
    for (int k = 0; k < own->count; k++) parts[first + k] = widen(own, k, first, values);
    hlo_copier_bind(&m->copier, siblings.at[i], hlo_stages_part(merged, first));
  }
}

static hlo_value *replace(hlo_copier *copier, const hlo_value *original) {
  if (original->primitive != HLO_IR_REDUCE) return NULL;
  merge_with_siblings((merger *)copier, original);
  return hlo_copier_copy(copier, original);
}

// A part of a sibling is a later part of the whole.
static hlo_value *make(hlo_copier *copier, hlo_value *prototype) {
  if (prototype->primitive != HLO_IR_PART || prototype->operands[0]->primitive != HLO_IR_PART)
    return hlo_ir_make(copier->into, prototype);
  const hlo_value *first = prototype->operands[0];
  return hlo_stages_part(first->operands[0], (int)(first->bits + prototype->bits));
}

const hlo_stages *hlo_stages_merge_reductions(const hlo_stages *stages) {
  hlo_job *job = stages->graph->unit->job;
  merger m = {.depths = HLO_NEW(job, int, stages->graph->values.count)};
  hlo_values values = hlo_stages_values(stages);
  for (int i = 0; i < values.count; i++) {
    hlo_value *x = values.at[i];
    for (int k = 0; k < x->operand_count; k++)
      if (m.depths[x->id] < m.depths[x->operands[k]->id])
        m.depths[x->id] = m.depths[x->operands[k]->id];
    if (x->primitive != HLO_IR_REDUCE) continue;
    m.depths[x->id]++;
    HLO_PUSH(job, m.reductions, x);
  }
  if (m.reductions.count < 2) return stages;

  hlo_stages *merged = hlo_stages_like(stages, 0, 1);
  m.copier = (hlo_copier){.into = merged->graph, .replace = replace, .make = make};
  for (int i = 0; i < stages->writes.count; i++)
    HLO_PUSH(job, merged->writes, hlo_copier_copy(&m.copier, stages->writes.at[i]));
  hlo_function_finish(merged->graph);
  return merged;
}
