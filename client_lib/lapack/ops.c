// The factorisations in the builder, and the two solvers that the CPU hands to LAPACK.
#include "builder/custom_call.h"
#include "builder/state.h"
#include "client_lib/gradient/factorisations.h"
#include "client_lib/lapack/lapack.h"
#include "client_lib/lapack/signature.h"
#include "hlofuse/factorisations.h"

// Up to this order, loops over the whole batch avoid a call to the library for each matrix.
enum { MOST_EXPANDED_ROWS = 4 };

static hlo_op *call(const char *name, const char *config, int count, hlo_op *const *operands) {
  hlo_builder *b = hlo_op_builder(operands[0]);
  if (!hlo_builder_accepts(b, name, count, operands)) return NULL;
  const hlo_shape *shapes[HLO_SOLVER_ARRAYS] = {0}, *a = operands[0]->shape;
  for (int i = 0; i < count; i++) shapes[i] = operands[i]->shape;
  hlo_solver_signature s;
  if (hlo_solver_signature_of(hlo_solver_find(name, config), count, shapes, &s, &b->error) !=
      HLO_OK)
    return NULL;
  for (int i = 0; i < s.result_count; i++) {
    int64_t dims[HLO_MAX_RANK];
    int rank = hlo_solver_dims(a, s.results[i], dims);
    shapes[i] = hlo_builder_shape(b, s.results[i].type, rank, dims);
  }
  return hlo_builder_custom_call(b, &(hlo_custom_target){.name = name, .config = config}, count,
                                 operands, s.result_count, shapes);
}

static const char *triangle(bool lower) { return lower ? "lower" : "upper"; }

hlo_op *hlo_lu(hlo_op *a) { return call(HLO_SOLVER_PREFIX "lu", "", 1, &a); }

hlo_op *hlo_eigh(hlo_op *a, bool lower) {
  return call(HLO_SOLVER_PREFIX "eigh", triangle(lower), 1, &a);
}

hlo_op *hlo_svd(hlo_op *a, hlo_svd_vectors vectors) {
  static const char *const configs[] = {"", "thin", "full"};
  if ((unsigned)vectors > HLO_SVD_FULL)
    return hlo_builder_reject(hlo_op_builder(a), HLO_INVALID_ARGUMENT,
                              "svd: %d is no choice of vectors", (int)vectors);
  return call(HLO_SOLVER_PREFIX "svd", configs[vectors], 1, &a);
}

hlo_op *hlo_eig(hlo_op *a, bool left, bool right) {
  static const char *const configs[2][2] = {{"", "right"}, {"left", "left right"}};
  return call(HLO_SOLVER_PREFIX "eig", configs[left][right], 1, &a);
}

// Cuts x off along an axis, or fills it up with zeros.
static hlo_op *resized(hlo_op *x, int axis, int64_t length) {
  int64_t none[HLO_MAX_RANK] = {0}, high[HLO_MAX_RANK] = {0};
  high[axis] = length - x->shape->dims[axis];
  return hlo_pad(x, hlo_scalar_like(x, 0), x->shape->rank, none, high, none);
}

hlo_op *hlo_qr(hlo_op *a, bool full) {
  hlo_op *both = call(HLO_SOLVER_PREFIX "geqrf", "", 1, &a);
  hlo_op *packed = hlo_get_tuple_element(both, 0), *taus = hlo_get_tuple_element(both, 1);
  if (!taus) return NULL;
  hlo_builder *b = a->builder;
  int rank = a->shape->rank;
  const int64_t *dims = a->shape->dims;
  int64_t inner = full ? dims[rank - 2] : taus->shape->dims[rank - 2];
  hlo_op *reflectors[] = {resized(packed, rank - 1, inner), taus};
  hlo_op *q =
      hlo_get_tuple_element(call(HLO_SOLVER_PREFIX "householder_product", "", 2, reflectors), 0);
  hlo_op *is_upper = hlo_le(hlo_iota(b, HLO_S32, rank, dims, rank - 2),
                            hlo_iota(b, HLO_S32, rank, dims, rank - 1));
  hlo_op *r = hlo_select(is_upper, packed, hlo_scalar_like(packed, 0));
  if (!r) return NULL;
  return hlo_qr_with_gradient(a, hlo_tuple(b, 2, (hlo_op *[]){q, resized(r, rank - 2, inner)}));
}

bool hlo_lapack_speeds_up(hlo_job *job, const hlo_client *client, const hlo_op *op) {
  if (op->opcode != HLO_OP_CHOLESKY && op->opcode != HLO_OP_TRIANGULAR_SOLVE) return false;
  const hlo_shape *a = op->operands[0]->shape;
  const int64_t *result = op->shape->dims + a->rank - 2;
  int64_t n = a->dims[a->rank - 1];
  return n > MOST_EXPANDED_ROWS && op->shape->element_count && hlo_lapack_can_count(n, n) &&
         hlo_lapack_can_count(result[0], result[1]) && hlo_lapack_load(job, client->lapack).handle;
}

hlo_op *hlo_lapack_replacement(const hlo_op *op) {
  hlo_type type = op->shape->type;
  hlo_op *wide[2] = {0};
  for (int i = 0; i < op->operand_count; i++)
    wide[i] = hlo_convert(op->operands[i], hlo_type_widened(type));
  if (op->opcode == HLO_OP_CHOLESKY)
    return call(HLO_SOLVER_PREFIX "cholesky", triangle(hlo_op_number(op, HLO_CHOLESKY_LOWER)), 1,
                wide);
  char config[] = {"RL"[hlo_op_number(op, HLO_SOLVE_LEFT_SIDE)],
                   "UL"[hlo_op_number(op, HLO_SOLVE_LOWER)],
                   "NTC"[hlo_op_number(op, HLO_SOLVE_TRANSPOSE)],
                   "NU"[hlo_op_number(op, HLO_SOLVE_UNIT_DIAGONAL)], 0};
  return call(HLO_SOLVER_PREFIX "triangular_solve", config, 2, wide);
}
