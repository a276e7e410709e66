// The composition-op registry and its standard ops.
#include "hlofuse/registry.h"

#include <math.h>

#include "tests/support/building.h"

static hlo_registry *registry;

static void set_up(void) {
  open_builder();
  cr_assert_eq(hlo_registry_create(&registry, NULL), HLO_OK);
}

static void tear_down(void) {
  close_builder();
  hlo_registry_destroy(registry);
}

TestSuite(registry, .init = set_up, .fini = tear_down);

static hlo_op *apply(const char *name, hlo_type type, double x) {
  return hlo_registry_apply(registry, b, name, OPS(hlo_scalar(b, type, x)), NULL);
}

static void add(const char *name, int operand_count, hlo_generator generator, void *context) {
  cr_assert_eq(hlo_registry_add(registry, name, operand_count, generator, context, NULL), HLO_OK);
}

Test(registry, lists_the_unary_ops_each_with_its_meaning) {
  const struct {
    const char *name;
    double x, expected;
  } cases[] = {
      {"Abs", -2, 2},          {"Acos", .5, 1.0471976},  {"Acosh", 2, 1.3169579},
      {"Asin", .5, .5235988},  {"Asinh", .5, .4812118},  {"Atan", .5, .4636476},
      {"Atanh", .5, .5493061}, {"Cbrt", -8, -2},         {"Ceil", .25, 1},
      {"Cos", .5, .8775826},   {"Cosh", .5, 1.127626},   {"Elu", -1, -.6321206},
      {"Erf", .5, .5204999},   {"Exp", .5, 1.6487213},   {"Expm1", .5, .6487213},
      {"Floor", -.25, -1},     {"Inv", 4, .25},          {"Log", .5, -.6931472},
      {"Log10", 100, 2},       {"Log1p", .5, .4054651},  {"Log2", 8, 3},
      {"Neg", 2, -2},          {"Reciprocal", 4, .25},   {"Relu", -2, 0},
      {"Relu6", 7, 6},         {"Rint", 2.5, 2},         {"Round", 2.5, 3},
      {"Rsqrt", 16, .25},      {"Selu", -1, -1.1113307}, {"Sigmoid", .5, .6224593},
      {"Sign", -3, -1},        {"Sin", .5, .4794255},    {"Sinh", .5, .5210953},
      {"Sqrt", 9, 3},          {"Square", -3, 9},        {"Tan", .5, .5463025},
      {"Tanh", .5, .4621172},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    const char *name = cases[i].name;
    int index = hlo_registry_find(registry, name);
    cr_assert_geq(index, 0, "%s", name);
    cr_expect_str_eq(hlo_registry_name(registry, index), name);
    cr_expect_eq(hlo_registry_operand_count(registry, index), 1);
    double actual = evaluate_scalar(apply(name, HLO_F64, cases[i].x));
    cr_expect(fabs(actual - cases[i].expected) < 1e-7, "%s gives %.9g", name, actual);
    cr_expect(isnan(evaluate_scalar(apply(name, HLO_F16, NAN))), "%s loses a NaN", name);
  }
  cr_expect_null(hlo_registry_name(registry, hlo_registry_count(registry)));
}

Test(registry, elu_and_selu_are_accurate_near_zero_and_linear_above_it) {
  cr_expect_eq(evaluate_scalar(apply("Elu", HLO_F32, -1e-20)), -1e-20F);
  cr_expect_eq(evaluate_scalar(apply("Selu", HLO_F32, -0x1p-70)), -1.75809934F * 0x1p-70);
  cr_expect_eq(evaluate_scalar(apply("Elu", HLO_F32, 1000)), 1000);
  cr_expect_eq(evaluate_scalar(apply("Selu", HLO_F32, 1024)), 1.05070099F * 1024);
}

Test(registry, takes_integers_where_tensorflow_does) {
  cr_expect_eq(evaluate_scalar(apply("Relu6", HLO_U8, 200)), 6);
  cr_expect_eq(evaluate_scalar(apply("Square", HLO_S8, 12)), -112);
  cr_expect_eq(evaluate_scalar(apply("Round", HLO_S32, -3)), -3);
  cr_expect_eq(evaluate_scalar(apply("Inv", HLO_S32, 2)), 0);
  expect_error(apply("Elu", HLO_S32, 1), "Elu: does not take s32[]");
  expect_error(apply("Relu", HLO_PRED, 1), "Relu: does not take pred[]");
}

Test(registry, composes_names_in_order) {
  hlo_op *x = hlo_scalar(b, HLO_F32, -16);
  const char *names[] = {"Neg", "Sqrt", "Inv"};
  cr_expect_eq(hlo_registry_compose(registry, x, 0, NULL), x);
  cr_expect_eq(evaluate_scalar(hlo_registry_compose(registry, x, 3, names)), 0.25);
}

Test(registry, names_an_unknown_op) {
  hlo_op *y =
      hlo_registry_compose(registry, hlo_scalar(b, HLO_S8, 1), 2, (const char *[]){"Exp", "Nope"});
  cr_expect_eq(hlo_builder_status(b, NULL), HLO_NOT_FOUND);
  expect_error(y, "unknown op 'Nope'");  // and not Exp's complaint: nothing was built
}

// scale * Relu(lhs - rhs), which counts its calls.
static hlo_op *margin(void *calls, hlo_builder *builder, int count, hlo_op *const *operands,
                      const hlo_attributes *attributes) {
  ++*(int *)calls;
  if (!hlo_attributes_has(attributes, "scale"))
    return hlo_builder_fail(builder, HLO_UNSUPPORTED, "needs a scale");
  hlo_op *difference = hlo_sub(operands[0], operands[count - 1]);
  hlo_op *y = hlo_registry_apply(registry, builder, "Relu", 1, &difference, NULL);
  return hlo_mul(y, hlo_scalar_like(y, hlo_attributes_get_float(attributes, "scale", 1)));
}

static hlo_op *apply_margin(const hlo_attributes *attributes) {
  hlo_op *x = hlo_scalar(b, HLO_F32, 5), *y = hlo_scalar(b, HLO_F32, 3);
  return hlo_registry_apply(registry, b, "Margin", OPS(x, y), attributes);
}

Test(registry, gives_a_generator_its_context_and_labels_what_it_built) {
  int calls = 0;
  add("Margin", 2, margin, &calls);
  expect_error(apply("Margin", HLO_F32, 1), "Margin: takes 2 operands, not 1");
  expect_error(apply_margin(NULL), "Margin: needs a scale");

  hlo_attributes *attributes = NULL;
  cr_assert_eq(hlo_attributes_create(&attributes, NULL), HLO_OK);
  cr_assert_eq(hlo_attributes_set_int(attributes, "scale", 10, NULL), HLO_OK);
  cr_expect_eq(evaluate_scalar(apply_margin(attributes)), 20);
  cr_expect_eq(calls, 2);

  hlo_module *module = finish(apply_margin(attributes));
  cr_expect_str_eq(module->root->label, "Margin");
  for (int id = 0; id < module->op_count; id++)
    cr_expect_eq(module->ops[id]->label, id < 2 ? NULL : module->root->label);
  hlo_module_destroy(module);
  hlo_attributes_destroy(attributes);
}

Test(registry, labels_each_application_apart) {
  hlo_op *y =
      hlo_registry_compose(registry, hlo_scalar(b, HLO_F32, 1), 2, (const char *[]){"Neg", "Neg"});
  cr_expect_str_eq(y->label, y->operands[0]->label);
  cr_expect_neq(y->label, y->operands[0]->label);
}

static hlo_op *give_context(void *op, hlo_builder *builder, int count, hlo_op *const *operands,
                            const hlo_attributes *attributes) {
  (void)builder, (void)count, (void)operands, (void)attributes;
  return op;
}

Test(registry, refuses_bad_registrations_and_bad_results) {
  cr_expect_eq(hlo_registry_add(registry, "Relu", 1, give_context, NULL, NULL), HLO_ALREADY_EXISTS);
  cr_expect_eq(hlo_registry_add(registry, "A,B", 1, give_context, NULL, NULL),
               HLO_INVALID_ARGUMENT);
  cr_expect_eq(hlo_registry_add(registry, "A", 1, NULL, NULL, NULL), HLO_INVALID_ARGUMENT);

  hlo_module *other = finish(hlo_scalar(b, HLO_F32, 1));
  add("Nothing", HLO_ANY_OPERAND_COUNT, give_context, NULL);
  add("Foreign", 1, give_context, other->root);
  expect_error(apply("Nothing", HLO_F32, 1),
               "Nothing: the generator returned NULL without an error");
  expect_error(apply("Foreign", HLO_F32, 1),
               "Foreign: the generator returned an op of another builder");
  hlo_module_destroy(other);
}

Test(registry, attributes_keep_the_latest_value_of_each_name) {
  hlo_attributes *attributes = NULL;
  cr_assert_eq(hlo_attributes_create(&attributes, NULL), HLO_OK);
  char mode[] = "tanh";
  cr_assert_eq(hlo_attributes_set_float(attributes, "mode", 0.5, NULL), HLO_OK);
  cr_expect_eq(hlo_attributes_get_float(attributes, "mode", 0), 0.5);
  cr_assert_eq(hlo_attributes_set_string(attributes, "mode", mode, NULL), HLO_OK);
  mode[0] = 'x';
  cr_expect_str_eq(hlo_attributes_get_string(attributes, "mode", ""), "tanh");
  cr_expect_eq(hlo_attributes_get_int(attributes, "mode", 7), 7);
  cr_expect_not(hlo_attributes_has(attributes, "other"));
  hlo_attributes_destroy(attributes);
}

static hlo_op *last_of_sizes(void *context, hlo_builder *in, int count, hlo_op *const *operands,
                             const hlo_attributes *attributes) {
  (void)context, (void)operands;
  const int64_t *sizes = hlo_attributes_get_ints(attributes, "sizes", &count);
  return hlo_scalar(in, HLO_S64, (double)sizes[count - 1]);
}

Test(registry, checks_attributes_against_their_declaration) {
  cr_assert_eq(hlo_registry_add(registry, "Last", 0, last_of_sizes, NULL, NULL), HLO_OK);
  const char *malformed[] = {"sizes",   "sizes:", ":int",       "sizes:list",
                             "sizes:?", "?",      "a:int,b:int"};
  for (size_t i = 0; i < sizeof malformed / sizeof *malformed; i++)
    cr_expect_eq(hlo_registry_declare_attributes(registry, "Last", malformed[i], NULL),
                 HLO_INVALID_ARGUMENT, "%s", malformed[i]);
  cr_assert_eq(hlo_registry_declare_attributes(registry, "Last", "sizes:ints mode:string?", NULL),
               HLO_OK);
  hlo_attributes *a = NULL;
  cr_assert_eq(hlo_attributes_create(&a, NULL), HLO_OK);
  expect_error(hlo_registry_apply(registry, b, "Last", 0, NULL, a),
               "Last: needs the attribute 'sizes'");
  cr_assert_eq(hlo_attributes_set_float(a, "sizes", 1, NULL), HLO_OK);
  expect_error(hlo_registry_apply(registry, b, "Last", 0, NULL, a),
               "Last: the attribute 'sizes' is float, not ints");
  cr_assert_eq(hlo_attributes_set_int(a, "sizes", 4, NULL), HLO_OK);
  cr_expect_eq(evaluate_scalar(hlo_registry_apply(registry, b, "Last", 0, NULL, a)), 4);
  cr_assert_eq(hlo_attributes_set_ints(a, "sizes", DIMS(2, 3), NULL), HLO_OK);
  cr_expect_eq(evaluate_scalar(hlo_registry_apply(registry, b, "Last", 0, NULL, a)), 3);
  cr_assert_eq(hlo_attributes_set_int(a, "size", 1, NULL), HLO_OK);
  expect_error(hlo_registry_apply(registry, b, "Last", 0, NULL, a),
               "Last: has no attribute 'size'; it takes sizes:ints mode:string?");
  hlo_attributes_destroy(a);
}
