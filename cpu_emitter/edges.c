// Finds the lanes that lie inside the edges of a pad or a concatenate. With many lanes an index
// takes several registers, so each edge is found as a scalar, and the lanes are compared as bytes.
#include "cpu_emitter/codegen.h"

// With fewer, comparing the indices is as cheap.
enum { FEWEST_LANES = 32 };

static bool is_clamp(const hlo_value *x) {
  return (x->primitive == HLO_IR_MIN || x->primitive == HLO_IR_MAX) && x->type == HLO_INDEX &&
         hlo_ir_is_constant(x->operands[1]);
}

static const hlo_value *unclamped(const hlo_value *x) {
  while (is_clamp(x)) x = x->operands[0];
  return x;
}

// The one term of a sum that has lanes, if its factor is 1. Otherwise the sum.
static const hlo_value *varying_term(const hlo_value *x) {
  const hlo_value *term = x;
  for (int i = 0; x->primitive == HLO_IR_AFFINE && i < x->operand_count; i++) {
    if (x->operands[i]->lanes == 1) continue;
    if (term != x || x->coefficients[i] != 1) return x;
    term = x->operands[i];
  }
  return term;
}

// `number` - `first`, held within 0 to `lanes`, as a byte in every lane.
static LLVMValueRef lanes_before(hlo_codegen *g, int64_t number, LLVMValueRef first, int lanes) {
  LLVMValueRef count = LLVMBuildSub(g->builder, hlo_codegen_index(g, number), first, "");
  count = hlo_codegen_intrinsic(g, "llvm.smax", 1, &g->i64, 2,
                                (LLVMValueRef[]){count, hlo_codegen_index(g, 0)});
  count = hlo_codegen_intrinsic(g, "llvm.smin", 1, &g->i64, 2,
                                (LLVMValueRef[]){count, hlo_codegen_index(g, lanes)});
  count = LLVMBuildTrunc(g->builder, count, hlo_codegen_type(g, HLO_S8, 1), "");
  return hlo_codegen_splat(g, count, lanes);
}

LLVMValueRef hlo_codegen_lanes_inside(hlo_codegen *g, const hlo_value *index) {
  const hlo_value *x = varying_term(index), *run = unclamped(x);
  if (x->lanes < FEWEST_LANES || x == run || varying_term(run)->primitive != HLO_IR_LANE)
    return NULL;
  LLVMValueRef first =
      LLVMBuildExtractElement(g->builder, g->values[run->id], LLVMConstNull(g->i32), "");
  first = LLVMBuildSExtOrBitCast(g->builder, first, g->i64, "");
  LLVMValueRef lane = hlo_codegen_ramp(hlo_codegen_type(g, HLO_S8, 1), 0, x->lanes), inside = NULL;
  for (; x != run; x = x->operands[0]) {
    bool is_end = x->primitive == HLO_IR_MIN;
    LLVMValueRef edge = lanes_before(g, (int64_t)x->operands[1]->bits + is_end, first, x->lanes);
    LLVMValueRef own = LLVMBuildICmp(g->builder, is_end ? LLVMIntSLT : LLVMIntSGE, lane, edge, "");
    inside = inside ? LLVMBuildAnd(g->builder, inside, own, "") : own;
  }
  return inside;
}

LLVMValueRef hlo_codegen_edge_test(hlo_codegen *g, const hlo_value *x) {
  bool is_one = x->primitive == HLO_IR_EQ && is_clamp(x->operands[0]) &&
                unclamped(x->operands[0]) == x->operands[1];
  return is_one ? hlo_codegen_lanes_inside(g, x->operands[0]) : NULL;
}
