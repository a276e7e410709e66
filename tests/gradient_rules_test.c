// Every gradient rule against finite differences in f64, and then the same for the gradient.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "client_lib/gradient/backward.h"
#include "hlofuse/formats.h"
#include "hlofuse/gradient.h"
#include "tests/support/allocations.h"
#include "tests/support/backends.h"
#include "tests/support/building.h"

enum { MAX_ARRAYS = 16, MAX_NUMBERS = 256 };

// Arrays of f64 or c128, as lists of real numbers. Others are results that nothing reads.
typedef struct arrays {
  int count, lengths[MAX_ARRAYS];
  _Alignas(16) double numbers[MAX_ARRAYS][MAX_NUMBERS];
  void *at[MAX_ARRAYS];
} arrays;

static void append(arrays *all, const hlo_shape *shape, double low, double high) {
  for (int i = 0; i < shape->tuple_count; i++) append(all, shape->tuple[i], low, high);
  if (shape->type == HLO_TUPLE) return;
  cr_assert(all->count < MAX_ARRAYS && hlo_shape_bytes(shape) <= (int64_t)sizeof all->numbers[0]);
  int k = all->count++;
  all->at[k] = all->numbers[k];
  all->lengths[k] = hlo_type_part(shape->type) == HLO_F64 ? (int)hlo_shape_bytes(shape) / 8 : 0;
  uint64_t state = 12345 + 977 * (uint64_t)k;
  for (int i = 0; i < all->lengths[k]; i++) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    all->numbers[k][i] = low + (high - low) * ldexp((double)(state >> 11), -53);
  }
}

static void run(const hlo_module *module, const arrays *in, arrays *out) {
  out->count = 0;
  append(out, module->root->shape, 0, 0);
  ASSERT_SUCCEEDS(hlo_evaluate(module, (const void *const *)in->at, out->at, &error));
}

// Maps the module's parameters, and then a seed, to the gradient by each parameter.
static hlo_op *build_gradient(const hlo_module *module) {
  int count = module->parameter_count;
  hlo_op *xs[MAX_ARRAYS], *gradients[MAX_ARRAYS];
  for (int i = 0; i < count; i++)
    xs[i] = hlo_parameter_of_shape(b, i, module->parameters[i]->shape, NULL);
  hlo_op *seed = hlo_parameter_of_shape(b, count, module->root->shape, NULL);
  hlo_gradient_from(hlo_call(b, module, count, xs), seed, count, xs, gradients);
  return hlo_tuple(b, count, gradients);
}

static hlo_module *gradient_of(const hlo_module *module) { return finish(build_gradient(module)); }

// The sum of the results' products with the arrays from `seed` on.
static double weighted(const hlo_module *module, const arrays *in, int seed) {
  static arrays out;
  run(module, in, &out);
  double sum = 0;
  for (int k = 0; k < out.count; k++)
    for (int i = 0; i < out.lengths[k]; i++) sum += out.numbers[k][i] * in->numbers[seed + k][i];
  return sum;
}

// Checks the derivatives up to that order at arguments between `low` and `high`.
static void check(const char *name, const hlo_module *module, double low, double high, int order) {
  static arrays in, got;
  hlo_module *gradient = gradient_of(module);
  in.count = 0;
  for (int i = 0; i < gradient->parameter_count; i++)
    append(&in, gradient->parameters[i]->shape, low, high);
  run(gradient, &in, &got);
  for (int k = 0; k < got.count; k++)
    for (int i = 0; i < got.lengths[k]; i++) {
      const double step = 1e-6, x = in.numbers[k][i];
      in.numbers[k][i] = x + step;
      double above = weighted(module, &in, got.count);
      in.numbers[k][i] = x - step;
      double wanted = (above - weighted(module, &in, got.count)) / (2 * step);
      in.numbers[k][i] = x;
      if (fabs(got.numbers[k][i] - wanted) <= 1e-6 * (1 + fabs(wanted))) continue;
      cr_expect_fail("%s, %d orders to go: by number %d of array %d the slope is %.9g, not %.9g",
                     name, order - 1, i, k, got.numbers[k][i], wanted);
      k = got.count - 1;
      break;
    }
  if (order > 1) check(name, gradient, low, high, order - 1);
  hlo_module_destroy(gradient);
}

// ---- Element-wise ops

// Those that need no attribute, no stated type, and no whole number.
static bool is_swept(hlo_opcode opcode) {
  const hlo_op_info *info = &hlo_op_table[opcode];
  return info->traits & HLO_ELEMENTWISE && hlo_type_in(HLO_F64, info->types) &&
         opcode != HLO_OP_CHAIN && opcode != HLO_OP_CONVERT && opcode != HLO_OP_COMPARE &&
         opcode != HLO_OP_SELECT && opcode != HLO_OP_REDUCE_PRECISION &&
         opcode != HLO_OP_POLYGAMMA && opcode != HLO_OP_ZETA && opcode != HLO_OP_IS_FINITE;
}

static void check_elementwise(hlo_opcode opcode, hlo_type type, double low, double high) {
  hlo_op *operands[3];
  int count = hlo_op_table[opcode].operand_count;
  for (int i = 0; i < count; i++) operands[i] = hlo_parameter(b, i, type, DIMS(6), NULL);
  hlo_module *module = finish(hlo_builder_add(
      b, &(hlo_op){.opcode = opcode, .operand_count = count, .operands = operands}));
  char name[64];
  snprintf(name, sizeof name, "%s of %s from %g", hlo_op_table[opcode].name, hlo_type_name(type),
           low);
  check(name, module, low, high, 2);
  hlo_module_destroy(module);
}

Test(gradient_rules, elementwise_ops_match_differences, .init = open_builder,
     .fini = close_builder) {
  for (hlo_opcode opcode = 0; opcode < HLO_OPCODE_COUNT; opcode++) {
    if (!is_swept(opcode)) continue;
    bool is_within_one = opcode == HLO_OP_ASIN || opcode == HLO_OP_ACOS || opcode == HLO_OP_ATANH ||
                         opcode == HLO_OP_ERF_INV;
    bool is_positive = opcode == HLO_OP_SQRT || opcode == HLO_OP_RSQRT || opcode == HLO_OP_POW ||
                       opcode == HLO_OP_LOG || opcode == HLO_OP_LOG2 || opcode == HLO_OP_LOG10 ||
                       opcode == HLO_OP_LOG1P || opcode == HLO_OP_ACOSH;
    double reach = is_within_one ? 0.9 : 2.5;
    check_elementwise(opcode, HLO_F64, is_positive ? 1.1 : -reach, reach);
    if (hlo_type_in(HLO_C128, hlo_op_table[opcode].types))
      check_elementwise(opcode, HLO_C128, -1.5, 1.5);
  }
  check_elementwise(HLO_OP_BESSEL_I1E, HLO_F64, 10, 90);
}

// ---- The other ops

// The program of that case in the file, after the computations that all share. NULL past the last.
static hlo_module *load_case(int number, char name[static 80]) {
  static const char heading[] = "// ---- ";
  static char text[1 << 14];
  FILE *file = fopen(GRADIENT_CASES, "r");
  cr_assert_not_null(file);
  int at = -1, length = 0;
  for (char line[512]; fgets(line, sizeof line, file);) {
    if (!strncmp(line, heading, strlen(heading)) && ++at == number)
      sscanf(line + strlen(heading), "%79[^\n]", name);
    if (at < 0 || at == number) length += snprintf(text + length, sizeof text - length, "%s", line);
    cr_assert_lt(length, (int)sizeof text);
  }
  fclose(file);
  hlo_module *module = NULL;
  if (at >= number) ASSERT_SUCCEEDS(hlo_module_parse(text, (size_t)length, name, &module, &error));
  return module;
}

Test(gradient_rules, other_ops_match_differences, .init = open_builder, .fini = close_builder) {
  char name[80];
  hlo_module *module = NULL;
  for (int i = 0; (module = load_case(i, name)); i++) {
    check(name, module, -1, 1, 2);
    hlo_module_destroy(module);
  }
}

// The reference evaluator shows that a gradient is right, and this that it also compiles.
static void check_compiled(const backend *on) {
  char name[80];
  hlo_module *module = NULL;
  for (int i = 0; (module = load_case(i, name)); i += on->stride) {
    static arrays in, got, wanted;
    hlo_module *gradient = gradient_of(module);
    in.count = 0;
    for (int k = 0; k < gradient->parameter_count; k++)
      append(&in, gradient->parameters[k]->shape, -1, 1);
    run(gradient, &in, &wanted);
    got.count = 0;
    append(&got, gradient->root->shape, 0, 0);
    hlo_executable *executable = backend_compile(on, gradient);
    ASSERT_SUCCEEDS(
        hlo_execute(executable, in.count, (const void *const *)in.at, got.count, got.at, &error));
    for (int k = 0; k < got.count; k++)
      for (int n = 0; n < got.lengths[k]; n++)
        cr_assert_float_eq(got.numbers[k][n], wanted.numbers[k][n], 1e-11, "%s", name);
    hlo_executable_destroy(executable);
    hlo_module_destroy(gradient);
    hlo_module_destroy(module);
  }
}

#ifdef HLOFUSE_CPU
Test(gradient_rules, compile_on_cpu, .init = open_builder, .fini = close_builder) {
  check_compiled(&(backend){HLO_BACKEND_CPU, .stride = 1});
}
#endif

#ifdef HLOFUSE_OPENCL
Test(gradient_rules, compile_on_opencl, .init = open_builder, .fini = close_builder) {
  check_compiled(&(backend){HLO_BACKEND_OPENCL, .stride = 13});
}
#endif

Test(gradient_rules, survive_exhausted_memory, .init = open_builder, .fini = close_builder) {
  char name[80];
  hlo_module *module = NULL;
  for (int i = 0; (module = load_case(i, name)); i++) {
    for (long count = 0, is_done = 0; !is_done; count++) {
      long before = allocation_count();
      fail_allocation_after(count);
      build_gradient(module);
      fail_allocation_after(-1);
      is_done = allocation_count() - before <= count;
      cr_assert_eq(hlo_builder_status(b, NULL), is_done ? HLO_OK : HLO_OUT_OF_MEMORY, "%s", name);
      open_builder();
    }
    hlo_module_destroy(module);
  }
}

// A new op fails this until it has a rule and a case, or is refused.
Test(gradient_rules, cover_the_op_table) {
  bool has_case[HLO_OPCODE_COUNT] = {0};
  hlo_module *module = NULL;
  for (int i = 0; (module = load_case(i, (char[80]){0})); i++) {
    for (int id = 0; id < module->op_count; id++) has_case[module->ops[id]->opcode] = true;
    hlo_module_destroy(module);
  }
  has_case[HLO_OP_CHAIN] = has_case[HLO_OP_FUSION] =
      has_case[HLO_OP_CALL];  // only passes make them
  for (hlo_opcode opcode = 0; opcode < HLO_OPCODE_COUNT; opcode++) {
    const hlo_op_info *info = &hlo_op_table[opcode];
    hlo_backward_rule *rule = hlo_backward_rule_of(opcode);
    cr_expect_not_null(rule, "%s has no entry in client_lib/gradient/rules.c", info->name);
    bool needs_case = info->operand_count && info->types & HLO_INEXACT &&
                      rule != hlo_backward_rule_of(HLO_OP_LOOKUP);
    cr_expect(!needs_case || is_swept(opcode) || has_case[opcode],
              "%s has no case in tests/gradient_cases.hlo", info->name);
  }
}
