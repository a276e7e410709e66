// Spells a gather in LLVM's IR, as something cheaper wherever its pattern allows.
#include "cpu_emitter/memory.h"

// Bytes from a table of 256, which fits in four registers: two permutes and a blend.
static LLVMValueRef permute_bytes(hlo_codegen *g, const hlo_value *x) {
  LLVMTypeRef type = hlo_codegen_type(g, HLO_U8, x->lanes);
  LLVMValueRef keys = LLVMBuildTrunc(g->builder, g->values[x->operands[3]->id], type, ""),
               halves[2];
  for (int half = 0; half < 2; half++) {
    LLVMValueRef low = advance(g, HLO_U8, address(g, x), hlo_codegen_index(g, 128LL * half));
    LLVMValueRef high = advance(g, HLO_U8, low, hlo_codegen_index(g, 64));
    LLVMValueRef arguments[] = {load_vector(g, x, low), keys, load_vector(g, x, high)};
    halves[half] =
        hlo_codegen_intrinsic(g, "llvm.x86.avx512.vpermi2var.qi.512", 0, NULL, 3, arguments);
  }
  LLVMValueRef is_high = LLVMBuildICmp(g->builder, LLVMIntSLT, keys, LLVMConstNull(type), "");
  return LLVMBuildSelect(g->builder, is_high, halves[1], halves[0], "");
}

// Elements in a fixed pattern within four vectors' reach: one load and a shuffle. NULL for others.
static LLVMValueRef shuffle_neighbours(hlo_codegen *g, const hlo_value *x) {
  LLVMValueRef offsets = g->values[x->operands[3]->id], picks[HLO_CPU_MOST_LANES];
  if (!LLVMIsConstant(offsets) || !hlo_ir_is_constant(x->operands[2])) return NULL;
  int64_t at[HLO_CPU_MOST_LANES], first = INT64_MAX, last = INT64_MIN;
  for (int lane = 0; lane < x->lanes; lane++) {
    at[lane] = LLVMConstIntGetSExtValue(
        LLVMGetAggregateElement(offsets, lane < x->operands[2]->low ? lane : 0));
    if (at[lane] < first) first = at[lane];
    if (at[lane] > last) last = at[lane];
  }
  if (last - first >= 4LL * x->lanes) return NULL;
  for (int lane = 0; lane < x->lanes; lane++)
    picks[lane] = LLVMConstInt(g->i32, at[lane] - first, false);
  LLVMTypeRef type = LLVMVectorType(hlo_codegen_type(g, x->type, 1), last - first + 1);
  LLVMValueRef from = advance(g, x->type, address(g, x), hlo_codegen_index(g, first));
  LLVMValueRef window = aligned(LLVMBuildLoad2(g->builder, type, from, ""), element_bytes(x));
  return LLVMBuildShuffleVector(g->builder, window, LLVMGetPoison(type),
                                LLVMConstVector(picks, x->lanes), "");
}

// A column of a square tile in local memory: even or odd lanes are picked from pairs of rows until
// one row is left. The columns of a tile share most steps, so a transposition takes few. NULL for
// other gathers.
static LLVMValueRef pick_column(hlo_codegen *g, const hlo_value *x) {
  const hlo_value *array = x->operands[0], *column = x->operands[1], *offsets = x->operands[3];
  int lanes = x->lanes;
  if (array->primitive != HLO_IR_LOCAL || array->size != lanes * lanes ||
      !hlo_ir_is_constant(column) || offsets->primitive != HLO_IR_AFFINE ||
      offsets->operand_count != 1 || offsets->coefficients[0] != lanes ||
      offsets->operands[0]->primitive != HLO_IR_LANE)
    return NULL;
  LLVMValueRef rows[HLO_CPU_MOST_LANES] = {0}, picks[HLO_CPU_MOST_LANES];
  for (int i = 0; i < lanes; i++)
    rows[i] = load_vector(
        g, x, advance(g, x->type, g->values[array->id], hlo_codegen_index(g, i * lanes)));
  for (int left = lanes / 2, bits = (int)column->bits; left; left /= 2, bits /= 2) {
    for (int i = 0; i < lanes; i++) picks[i] = LLVMConstInt(g->i32, 2 * i + bits % 2, false);
    for (int i = 0; i < left; i++)
      rows[i] = LLVMBuildShuffleVector(g->builder, rows[2 * i], rows[2 * i + 1],
                                       LLVMConstVector(picks, lanes), "");
  }
  g->wants_registers = true;
  return rows[0];
}

static LLVMValueRef gather_each_lane(hlo_codegen *g, const hlo_value *x) {
  LLVMValueRef picks = g->values[x->operands[3]->id], from = address(g, x);
  if (g->cpu->avx512 && element_bytes(x) >= 4)
    return hlo_codegen_masked(g, "llvm.masked.gather", x, advance(g, x->type, from, picks),
                              hlo_codegen_active_lanes(g, x), NULL);
  // With no branches: idle lanes repeat the first.
  if (!is_whole(x)) {
    LLVMValueRef first = LLVMBuildExtractElement(g->builder, picks, hlo_codegen_index(g, 0), "");
    picks = LLVMBuildSelect(g->builder, hlo_codegen_active_lanes(g, x), picks,
                            hlo_codegen_splat(g, first, x->lanes), "");
  }
  LLVMValueRef result = LLVMGetPoison(hlo_codegen_type(g, x->type, x->lanes));
  for (int lane = 0; lane < x->lanes; lane++) {
    LLVMValueRef pick = LLVMBuildExtractElement(g->builder, picks, hlo_codegen_index(g, lane), "");
    LLVMValueRef element = LLVMBuildLoad2(g->builder, hlo_codegen_type(g, x->type, 1),
                                          advance(g, x->type, from, pick), "");
    result = LLVMBuildInsertElement(g->builder, result, element, hlo_codegen_index(g, lane), "");
  }
  return result;
}

// Neighbours in memory, some of which may lie past an edge.
static LLVMValueRef load_up_to_edge(hlo_codegen *g, const hlo_value *x) {
  hlo_codegen_prefetch(g, x, address(g, x));
  LLVMValueRef inside = hlo_codegen_lanes_inside(g, x->operands[3]);
  if (!inside)
    inside = LLVMBuildICmp(g->builder, LLVMIntEQ, g->values[x->operands[3]->id],
                           hlo_codegen_ramp(g->lane_index, 0, x->lanes), "");
  if (!is_whole(x)) inside = LLVMBuildAnd(g->builder, inside, hlo_codegen_active_lanes(g, x), "");
  if (g->cpu->avx512)
    return hlo_codegen_masked(g, "llvm.masked.load", x, address(g, x), inside, NULL);
  LLVMValueRef outside = LLVMBuildBitCast(g->builder, LLVMBuildNot(g->builder, inside, ""),
                                          LLVMIntTypeInContext(g->context, x->lanes), "");
  hlo_fork fork = hlo_codegen_if_seldom(g, LLVMBuildIsNotNull(g->builder, outside, ""));
  LLVMValueRef at_edge = gather_each_lane(g, x);
  hlo_codegen_otherwise(g, &fork);
  return hlo_codegen_join(g, &fork, at_edge, load_vector(g, x, address(g, x)));
}

LLVMValueRef hlo_codegen_gather(hlo_codegen *g, const hlo_value *x) {
  const hlo_value *array = x->operands[0], *base = x->operands[1], *offsets = x->operands[3];
  LLVMValueRef result = pick_column(g, x);
  if (!result) result = shuffle_neighbours(g, x);
  if (result) return result;
  if (x->bits) return load_up_to_edge(g, x);
  bool is_byte_table = element_bytes(x) == 1 && x->lanes == 64 && base->low >= 0 &&
                       base->high + 256 <= array->size && offsets->low >= 0 && offsets->high < 256;
  return is_byte_table && g->cpu->byte_permutes ? permute_bytes(g, x) : gather_each_lane(g, x);
}
