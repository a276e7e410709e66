// Large graphs, whose compile time should grow only as their size does. No two of their kernels
// are alike, so that each is compiled.
#include <stdlib.h>

#include "bench/suite.h"

// Close to 1, so that values stay normal, and different for each i up to 2^17.
static hlo_op *factor(hlo_op *like, int i) { return hlo_scalar_like(like, 1 - (i + 1) * 0x1p-24); }

static hlo_op *chain(hlo_op *x, int ops) {
  for (int i = 0; i < ops; i++) x = (i % 2 ? hlo_add : hlo_mul)(x, factor(x, i));
  return x;
}

// Every product is made before the first addition.
static hlo_op *wide_sum(hlo_op *x, int ops) {
  hlo_op **products = (hlo_op **)require(calloc((size_t)ops / 2, sizeof(hlo_op *)));
  for (int i = 0; i < ops / 2; i++) products[i] = hlo_mul(x, factor(x, i));
  for (int i = 0; i < ops / 2; i++) x = hlo_add(x, products[i]);
  free((void *)products);
  return x;
}

static hlo_op *diamonds(hlo_op *x, int ops) {
  for (int i = 0; i < ops / 3; i++) x = hlo_min(hlo_mul(x, factor(x, i)), hlo_add(x, factor(x, i)));
  return x;
}

const graph_kind graph_kinds[GRAPH_KINDS] = {
    {"chain", chain}, {"wide_sum", wide_sum}, {"diamonds", diamonds}};

hlo_module *graph_module(const bench_case *c) {
  hlo_builder *b;
  hlo_module *module;
  MUST(hlo_builder_create, c->graph->name, &b);
  hlo_op *x = hlo_parameter(b, 0, c->type, 1, &c->elements, "x");
  MUST(hlo_builder_finish, b, c->graph->build(x, c->op_count), &module);
  hlo_builder_destroy(b);
  return module;
}
