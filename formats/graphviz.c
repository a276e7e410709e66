// Draws a module in Graphviz's DOT language. Each callee is one cluster, however many ops call it,
// so the picture is no larger than the module.
#include <ctype.h>

#include "base/map.h"
#include "hlo/attributes.h"
#include "hlofuse/formats.h"

enum { MAX_LINE = 100 };  // characters in a line of a label

typedef struct {
  const hlo_module *entry;
  char **out;
  hlo_text text;
  hlo_map prefixes;  // of the node names of the callees already drawn, by address
} picture;

// Any text, as part of a quoted string. Graphviz also gives '&' a meaning there.
static void print_escaped(hlo_text *text, const char *line) {
  for (int i = 0; line[i]; i++) {
    if (i == MAX_LINE) {
      hlo_print(text, "...");
      return;
    }
    char c = isprint((unsigned char)line[i]) ? line[i] : '?';
    hlo_print(text, "%s%c%s", c == '"' || c == '\\' ? "\\" : "", c, c == '&' ? "amp;" : "");
  }
}

static void print_line(hlo_text *text, const char *line) {
  hlo_print(text, "\\n");
  print_escaped(text, line);
}

static const char *colour(const hlo_op *op) {
  if (op->opcode == HLO_OP_PARAMETER) return "moccasin";
  if (hlo_op_has(op, HLO_REDUCTION)) return "thistle";
  if (op->callee_count) return "lightblue";
  return hlo_op_has(op, HLO_INDEX_ONLY) ? "honeydew" : "white";
}

static void draw_op(hlo_text *text, const char *prefix, const hlo_op *op, bool is_root) {
  const hlo_shape *shape = op->shape;
  hlo_print(text, "  %s_%d [label=\"%s", prefix, op->id, hlo_op_table[op->opcode].name);
  if (op->opcode == HLO_OP_PARAMETER)
    hlo_print(text, " %d", (int)hlo_op_number(op, HLO_PARAMETER_NUMBER));
  if (op->opcode == HLO_OP_CONSTANT && !shape->rank && hlo_type_in(shape->type, HLO_REAL_TYPES))
    hlo_print(text, " %.10g", hlo_element_get(shape->type, op->literal, 0));
  print_line(text, HLO_SHAPE_TEXT(shape));
  hlo_text attributes = {.job = text->job};
  hlo_print_attributes(&attributes, op);
  if (attributes.length) print_line(text, attributes.chars + sizeof ", " - 1);
  if (op->label) print_line(text, op->label);
  hlo_print(text, "\", fillcolor=%s%s];\n", colour(op), is_root ? ", penwidth=2" : "");
}

static void draw_ops(hlo_text *text, const char *prefix, const hlo_module *module) {
  for (int id = 0; id < module->op_count; id++) {
    const hlo_op *op = module->ops[id];
    draw_op(text, prefix, op, op == module->root);
    bool is_ordered = op->operand_count > 1 && !hlo_op_has(op, HLO_COMMUTATIVE);
    for (int i = 0; i < op->operand_count; i++) {
      hlo_print(text, "  %s_%d -> %s_%d", prefix, op->operands[i]->id, prefix, id);
      if (is_ordered) hlo_print(text, " [label=%d]", i);
      hlo_print(text, ";\n");
    }
  }
}

// Draws the clusters that are new, and a dashed arrow from each to the op that runs it.
static void draw_callees(picture *p, const char *prefix, const hlo_module *module) {
  hlo_text *text = &p->text;
  for (int id = 0; id < module->op_count; id++) {
    for (int i = 0; i < module->ops[id]->callee_count; i++) {
      const hlo_module *callee = module->ops[id]->callees[i];
      void **slot =
          hlo_map_slot(text->job, &p->prefixes, (const void *)&callee, sizeof(hlo_module *));
      if (!*slot) {
        *slot = hlo_format(text->job, "n%zu", p->prefixes.count);
        hlo_print(text, "  subgraph cluster_%s {\n  label=\"", (char *)*slot);
        print_escaped(text, callee->name);
        hlo_print(text, "\";\n");
        draw_ops(text, *slot, callee);
        hlo_print(text, "  }\n");
        draw_callees(p, *slot, callee);
      }
      const char *inner = *slot;
      hlo_print(text, "  %s_%d -> %s_%d [style=dashed, ltail=cluster_%s];\n", inner,
                callee->root->id, prefix, id, inner);
    }
  }
}

static void draw_module(hlo_job *job, void *context) {
  picture *p = context;
  p->text.job = job;
  hlo_print(&p->text,
            "digraph {\n  compound=true;\n  labelloc=t;\n"
            "  node [shape=box, style=\"rounded,filled\"];\n  label=\"");
  print_escaped(&p->text, p->entry->name);
  hlo_print(&p->text, "\";\n");
  draw_ops(&p->text, "n0", p->entry);
  draw_callees(p, "n0", p->entry);
  hlo_print(&p->text, "}\n");
  *p->out = hlo_text_export(&p->text);
}

hlo_status hlo_module_to_dot(const hlo_module *module, char **out, hlo_error *error) {
  if (out) *out = NULL;
  if (!module || !out) return hlo_fail(error, HLO_INVALID_ARGUMENT, "the module or `out` is NULL");
  return hlo_job_run(draw_module, &(picture){.entry = module, .out = out}, error);
}
