// The kernel IR as text.
#include <inttypes.h>

#include "fusion/kernel/ir.h"

static const char *const primitive_names[] = {
#define HLO_PRIMITIVE(primitive, name) name,
#include "fusion/kernel/primitives.def"
#undef HLO_PRIMITIVE
};

typedef struct printer {
  hlo_text *text;
  int *numbers;  // by id; dense, so that equal functions print alike
  int next_number;
} printer;

static void print_type(hlo_text *text, const hlo_value *x) {
  hlo_print(text, "%s", x->type == HLO_INDEX ? "index" : hlo_type_name(x->type));
  if (x->lanes > 1) hlo_print(text, "x%d", x->lanes);
  if (x->size) hlo_print(text, "[%" PRId64 "]", x->size);
}

static bool is_argument(const hlo_value *x) {
  return x->primitive == HLO_IR_ARGUMENT || x->primitive == HLO_IR_BUFFER;
}

static void print_use(const printer *p, const char *before, const hlo_value *x) {
  if (is_argument(x))
    hlo_print(p->text, "%sa%" PRIu64, before, x->bits);
  else if (!hlo_ir_is_constant(x))
    hlo_print(p->text, "%sv%d", before, p->numbers[x->id]);
  else if (hlo_ir_is_float(x->type) && hlo_ir_float_value(x) == hlo_ir_float_value(x))
    hlo_print(p->text, "%s%.*g", before, x->type == HLO_F32 ? 9 : 17, hlo_ir_float_value(x));
  else
    hlo_print(p->text, hlo_ir_is_signed(x->type) ? "%s%" PRId64 : "%s%#" PRIx64, before, x->bits);
}

static void print_expression(const printer *p, const hlo_value *x) {
  hlo_print(p->text, "%s ", primitive_names[x->primitive]);
  print_type(p->text, x);
  if (x->callee) hlo_print(p->text, " @%s", x->callee->name);
  for (int i = 0; i < x->operand_count; i++) {
    print_use(p, i == 0 ? " " : x->coefficients ? " + " : ", ", x->operands[i]);
    if (x->coefficients && x->coefficients[i] != 1)
      hlo_print(p->text, " * %" PRId64, x->coefficients[i]);
  }
  if (x->bits) hlo_print(p->text, x->coefficients ? " + %" PRId64 : " #%" PRId64, (int64_t)x->bits);
}

static void print_block(printer *p, const hlo_block *block) {
  int indent = 2 + 2 * block->depth;
  for (int i = 0; i < block->values.count; i++) {
    const hlo_value *x = block->values.at[i];
    if (hlo_ir_is_constant(x) || is_argument(x)) continue;
    hlo_print(p->text, "%*s", indent, "");
    if (hlo_ir_is_statement(x) && !x->operand_count) {
      hlo_print(p->text, "%s\n", primitive_names[x->primitive]);
      continue;
    }
    if (!hlo_ir_is_statement(x)) {
      p->numbers[x->id] = p->next_number++;
      print_use(p, "", x);
      hlo_print(p->text, " = ");
    }
    print_expression(p, x);
    hlo_print(p->text, x->body ? " {\n" : "\n");
    if (!x->body) continue;
    print_block(p, x->body);
    hlo_print(p->text, "%*s}\n", indent, "");
  }
}

void hlo_function_print(const hlo_function *f, hlo_text *text) {
  printer p = {text, HLO_NEW(text->job, int, f->values.count), 0};
  hlo_print(text, "(");
  for (int i = 0; i < f->arguments.count; i++) {
    hlo_print(text, "%s%s", i ? ", " : "", f->result || i < f->input_count ? "" : "out ");
    print_type(text, f->arguments.at[i]);
    print_use(&p, " ", f->arguments.at[i]);
  }
  hlo_print(text, ") {\n");
  print_block(&p, &f->body);
  if (f->result) print_use(&p, "  return ", f->result);
  hlo_print(text, f->result ? "\n}\n" : "}\n");
}
