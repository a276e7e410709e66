// The donations that the header of HLO text lists. They change no result, so those that hlo_donate
// cannot express are passed over: part of a tuple parameter, or a result of another shape.
#include "formats/xla.h"

typedef struct {
  const hlo_shape *shape;
  int first_leaf;
} part;

// Reads a path through tuples, such as {1,0}.
static part read_part(hlo_lexer *in, const hlo_shape *whole) {
  part found = {whole, 0};
  hlo_lexer_expect(in, "{");
  for (int depth = 0; hlo_lexer_item(in, depth, "}"); depth++) {
    hlo_token token = in->token;
    int64_t index = hlo_lexer_integer(in);
    if (index < 0 || index >= found.shape->tuple_count)
      hlo_lexer_fail(in, token, HLO_INVALID_ARGUMENT, "%s has no such element",
                     HLO_SHAPE_TEXT(found.shape));
    for (int i = 0; i < index; i++) found.first_leaf += found.shape->tuple[i]->leaf_count;
    found.shape = found.shape->tuple[index];
  }
  return found;
}

// Reads such as (0, {}, may-alias), and gives that parameter.
static hlo_op *read_donor(hlo_lexer *in, const hlo_map *parameters) {
  hlo_lexer_expect(in, "(");
  hlo_token token = in->token;
  int64_t number = hlo_lexer_integer(in);
  hlo_op *parameter = hlo_map_find(parameters, &number, sizeof number);
  if (!parameter) hlo_lexer_fail(in, token, HLO_INVALID_ARGUMENT, "there is no such parameter");
  hlo_lexer_expect(in, ",");
  read_part(in, parameter->shape);
  if (hlo_lexer_accept(in, ",") && !hlo_lexer_accept(in, "must-alias"))
    hlo_lexer_expect(in, "may-alias");
  hlo_lexer_expect(in, ")");
  return parameter;
}

static hlo_map parameters_by_number(hlo_job *job, const hlo_module *module) {
  hlo_map parameters = {0};
  for (int id = 0; id < module->op_count; id++) {
    hlo_op *op = module->ops[id];
    if (op->opcode == HLO_OP_PARAMETER)
      *hlo_map_slot(job, &parameters, op->attributes[HLO_PARAMETER_NUMBER].at, sizeof(int64_t)) =
          op;
  }
  return parameters;
}

static void read_list(hlo_lexer *in, hlo_op *root, bool names_results) {
  if (!in) return;
  hlo_map parameters = parameters_by_number(in->job, hlo_op_builder(root)->module);
  hlo_lexer_expect(in, "{");
  for (int i = 0; hlo_lexer_item(in, i, "}"); i++) {
    part result = {NULL, HLO_ANY_RESULT};
    if (names_results) {
      result = read_part(in, root->shape);
      hlo_lexer_expect(in, ":");
    }
    hlo_op *donor = read_donor(in, &parameters);
    if (donor->shape->type != HLO_TUPLE &&
        (!names_results || hlo_shape_equal(donor->shape, result.shape)))
      hlo_donate(donor, result.first_leaf);
  }
}

void hlo_xla_read_donations(const hlo_xla_attributes *header, hlo_op *root) {
  read_list(hlo_xla_find(header, "input_output_alias"), root, true);
  read_list(hlo_xla_find(header, "buffer_donor"), root, false);
}
