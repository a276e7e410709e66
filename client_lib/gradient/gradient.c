// The public calls: their checks, and the job in which the walk runs.
#include "hlofuse/gradient.h"

#include "builder/state.h"
#include "client_lib/gradient/backward.h"

typedef struct request {
  hlo_op *y, *seed;
  int count;
  hlo_op *const *xs;
  hlo_op **gradients;
  hlo_gradient_rule rule;
  void *context;
} request;

static void run(void (*work)(hlo_job *, void *), request *r) {
  hlo_builder *b = r->y->builder;
  hlo_error error;
  if (hlo_job_run(work, r, &error) != HLO_OK) hlo_builder_fail(b, error.status, error.message);
}

// The builder of any of the ops, so that a NULL among them is reported.
static hlo_builder *builder_of(const hlo_op *y, int count, hlo_op *const *xs) {
  for (int i = 0; !y && xs && i < count; i++) y = xs[i];
  return hlo_op_builder(y);
}

// ---- Gradients

static hlo_leaf *leaves_of_x(hlo_job *job, const hlo_op *x, int index) {
  hlo_leaf *leaves = HLO_NEW(job, hlo_leaf, x->shape->leaf_count);
  const hlo_shape **shapes = hlo_leaf_shapes(job, x->shape);
  bool has_floats = false;
  for (int i = 0; i < x->shape->leaf_count; i++) {
    if (!hlo_type_in(shapes[i]->type, HLO_INEXACT)) continue;
    has_floats = true;
    leaves[i].is_active = shapes[i]->element_count > 0;
  }
  if (!has_floats)
    hlo_job_fail(job, HLO_INVALID_ARGUMENT, "gradient: x %d is %s, which holds no float", index,
                 HLO_SHAPE_TEXT(x->shape));
  return leaves;
}

static void differentiate(hlo_job *job, void *context) {
  const request *r = context;
  hlo_draft d = {job, r->y->builder};
  hlo_backward to = {d, &(int64_t){0}};
  const hlo_module *module = d.b->module;
  hlo_leaf **leaves = HLO_NEW(job, hlo_leaf *, module->op_count);
  hlo_op **xs = HLO_COPY(job, hlo_op *, r->xs, r->count);  // `gradients` may be the same list
  for (int i = 0; i < r->count; i++) leaves[xs[i]->id] = leaves_of_x(job, xs[i], i);
  hlo_trace(to, module, r->y, leaves);

  hlo_op **seeds = hlo_split_leaves(d, r->seed);
  for (int i = 0; i < r->y->shape->leaf_count; i++)
    hlo_accumulate(d, &leaves[r->y->id][i], hlo_conjugate(seeds[i]));
  hlo_walk_back(to, module, r->y, HLO_COPY(job, hlo_op *, module->ops, r->y->id + 1), leaves);

  for (int i = 0; i < r->count; i++) {
    const hlo_shape *shape = xs[i]->shape, **shapes = hlo_leaf_shapes(job, shape);
    hlo_op **parts = HLO_NEW(job, hlo_op *, shape->leaf_count);
    for (int k = 0; k < shape->leaf_count; k++)
      parts[k] = hlo_conjugate(hlo_gradient_or_zeros(d, &leaves[xs[i]->id][k], shapes[k]));
    r->gradients[i] = hlo_join_leaves(d, shape, parts);
  }
}

void hlo_gradient_from(hlo_op *y, hlo_op *seed, int count, hlo_op *const *xs, hlo_op **gradients) {
  hlo_builder *b = builder_of(y ? y : seed, count, xs);
  if (hlo_builder_accepts(b, "gradient", 2, (hlo_op *[]){y, seed}) &&
      hlo_builder_accepts(b, "gradient", count, xs) && y && seed && count) {
    if (!gradients)
      hlo_builder_fail(b, HLO_INVALID_ARGUMENT, "gradient: `gradients` is NULL");
    else if (!hlo_shape_equal(y->shape, seed->shape))
      hlo_builder_reject(b, HLO_INVALID_ARGUMENT, "gradient: y is %s, but the seed is %s",
                         HLO_SHAPE_TEXT(y->shape), HLO_SHAPE_TEXT(seed->shape));
    else
      run(differentiate, &(request){y, seed, count, xs, .gradients = gradients});
  }
  if (hlo_builder_status(b, NULL) == HLO_OK) return;
  for (int i = 0; gradients && i < count; i++) gradients[i] = NULL;
}

void hlo_gradient(hlo_op *y, int count, hlo_op *const *xs, hlo_op **gradients) {
  if (y && (y->shape->rank || !hlo_type_in(y->shape->type, HLO_FLOATS)))
    hlo_builder_reject(y->builder, HLO_INVALID_ARGUMENT,
                       "gradient: y is %s, not a float scalar; sum it, or give a seed",
                       HLO_SHAPE_TEXT(y->shape));
  hlo_gradient_from(y, hlo_scalar_like(y, 1), count, xs, gradients);
}

// ---- Custom rules

// A rule runs when it is attached, so one that attaches itself would never end.
enum { MAX_RULE_DEPTH = 8 };

// Parameters with the shapes of the xs, and then `copies` with that of y.
static hlo_op **stand_ins(hlo_draft d, const request *r, int copies) {
  hlo_op **parameters = HLO_NEW(d.job, hlo_op *, r->count + copies);
  for (int i = 0; i < r->count + copies; i++) {
    const hlo_op *like = i < r->count ? r->xs[i] : r->y;
    parameters[i] = hlo_built(d, hlo_parameter_of_shape(d.b, i, like->shape, NULL));
  }
  return parameters;
}

static const hlo_module *rule_module(hlo_job *job, const request *r) {
  hlo_draft d = hlo_draft_begin(job, "gradient_rule", NULL);
  d.b->rule_depth = r->y->builder->rule_depth + 1;
  if (r->rule && d.b->rule_depth > MAX_RULE_DEPTH)
    hlo_job_fail(job, HLO_INVALID_ARGUMENT,
                 "custom gradient: rules that make rules nest more than %d deep", MAX_RULE_DEPTH);
  hlo_op **xs = stand_ins(d, r, 2), **gradients = HLO_NEW(job, hlo_op *, r->count);
  if (r->rule) r->rule(r->context, xs, xs[r->count], xs[r->count + 1], gradients);
  for (int i = 0; i < r->count; i++) {
    if (!hlo_built(d, gradients[i]))
      gradients[i] = hlo_tuple(d.b, 0, NULL);
    else if (gradients[i]->builder != d.b)
      hlo_job_fail(job, HLO_INVALID_ARGUMENT,
                   "custom gradient: gradient %d is not in the rule's builder", i);
    else if (!hlo_shape_equal(gradients[i]->shape, xs[i]->shape))
      hlo_job_fail(job, HLO_INVALID_ARGUMENT, "custom gradient: x %d is %s, but its gradient is %s",
                   i, HLO_SHAPE_TEXT(xs[i]->shape), HLO_SHAPE_TEXT(gradients[i]->shape));
  }
  const hlo_module *rule = hlo_draft_finish(d, hlo_tuple(d.b, r->count, gradients));
  if (rule->parameter_count != r->count + 2)
    hlo_job_fail(job, HLO_INVALID_ARGUMENT, "custom gradient: the rule made a parameter");
  return rule;
}

// The rule rides on a call that gives y, so every pass and printer treats it as what it computes.
static void attach_rule(hlo_job *job, void *context) {
  request *r = context;
  const hlo_module *rule = rule_module(job, r);
  hlo_draft d = hlo_draft_begin(job, r->count ? "custom_gradient" : "stop_gradient", rule);
  d.b->module->gradient = rule;
  const hlo_module *marker = hlo_draft_finish(d, stand_ins(d, r, 1)[r->count]);
  hlo_op **operands = HLO_NEW(job, hlo_op *, r->count + 1);
  for (int i = 0; i <= r->count; i++) operands[i] = i < r->count ? r->xs[i] : r->y;
  *r->gradients = hlo_call(r->y->builder, marker, r->count + 1, operands);
}

hlo_op *hlo_custom_gradient(hlo_op *y, int count, hlo_op *const *xs, hlo_gradient_rule rule,
                            void *context) {
  hlo_builder *b = builder_of(y, count, xs);
  if (!hlo_builder_accepts(b, "custom gradient", 1, &y) ||
      !hlo_builder_accepts(b, "custom gradient", count, xs))
    return NULL;
  if (count && !rule)
    return hlo_builder_fail(b, HLO_INVALID_ARGUMENT, "custom gradient: the rule is NULL");
  hlo_op *marked = NULL;
  run(attach_rule, &(request){y, NULL, count, xs, &marked, rule, context});
  return marked;
}

hlo_op *hlo_stop_gradient(hlo_op *x) { return hlo_custom_gradient(x, 0, NULL, NULL, NULL); }
