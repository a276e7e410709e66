#include "client_lib/lapack/signature.h"

#include <string.h>

static int64_t length_of(const hlo_solver_signature *s, char letter) {
  switch (letter) {
    case 'm': return s->m;
    case 'n': return s->n;
    case 'j': return s->j;
    case 'k': return s->m < s->n ? s->m : s->n;
    default: return s->n ? s->n - 1 : 0;
  }
}

static int read_arrays(const hlo_solver_signature *s, hlo_type type, const char *letters,
                       hlo_solver_array *arrays) {
  int count = 0;
  for (; *letters; letters += 3) {
    bool is_vector = letters[2] == ' ';
    hlo_type part = hlo_type_part(type);
    arrays[count++] = (hlo_solver_array){.type = *letters == 'I'   ? HLO_S32
                                                 : *letters == 'R' ? part
                                                 : *letters == 'C' ? hlo_type_complex(part)
                                                                   : type,
                                         .rank = is_vector ? 1 : 2,
                                         .rows = is_vector ? 1 : length_of(s, letters[1]),
                                         .columns = length_of(s, letters[is_vector ? 1 : 2]),
                                         .is_a = *letters == 'A'};
  }
  return count;
}

int hlo_solver_dims(const hlo_shape *first, hlo_solver_array array, int64_t dims[HLO_MAX_RANK]) {
  int rank = 0;
  for (; rank < first->rank - 2; rank++) dims[rank] = first->dims[rank];
  if (array.rank == 2) dims[rank++] = array.rows;
  dims[rank++] = array.columns;
  return rank;
}

bool hlo_solver_array_is(const hlo_shape *first, hlo_solver_array array, const hlo_shape *shape) {
  int64_t dims[HLO_MAX_RANK];
  hlo_shape wanted = {
      .type = array.type, .rank = hlo_solver_dims(first, array, dims), .dims = dims};
  return shape->type == array.type && hlo_shape_same_dims(shape, &wanted);
}

hlo_status hlo_solver_signature_of(const hlo_solver *solver, int count,
                                   const hlo_shape *const *operands, hlo_solver_signature *out,
                                   hlo_error *error) {
  int wanted = (int)strlen(solver->operands) / 3;
  if (count != wanted)
    return hlo_fail(error, HLO_INVALID_ARGUMENT, "%s: takes %d operands, not %d", solver->name,
                    wanted, count);
  const hlo_shape *a = operands[0], *last = operands[count - 1];
  if (a->rank < 2 || !hlo_type_in(a->type, 1 << HLO_F32 | 1 << HLO_F64 | HLO_COMPLEX))
    return hlo_fail(error, HLO_INVALID_ARGUMENT,
                    "%s: takes matrices of f32, f64, c64 or c128, not %s", solver->name,
                    HLO_SHAPE_TEXT(a));
  *out = (hlo_solver_signature){
      .batch_rank = a->rank - 2, .m = a->dims[a->rank - 2], .n = a->dims[a->rank - 1]};
  int j_from_end = strstr(solver->operands, "jn") ? 2 : 1;
  if (count > 1 && last->rank >= j_from_end) out->j = last->dims[last->rank - j_from_end];
  out->operand_count = read_arrays(out, a->type, solver->operands, out->operands);
  out->result_count = read_arrays(out, a->type, solver->results, out->results);

  if (!hlo_solver_array_is(a, out->operands[0], a))
    return hlo_fail(error, HLO_INVALID_ARGUMENT, "%s: takes square matrices, not %s", solver->name,
                    HLO_SHAPE_TEXT(a));
  // A product of j reflections, of which n columns are wanted.
  bool is_product = strstr(solver->operands, "j ");
  if (!hlo_solver_array_is(a, out->operands[count - 1], last) ||
      (is_product && (out->j > out->n || out->n > out->m)))
    return hlo_fail(error, HLO_INVALID_ARGUMENT, "%s: %s and %s do not go together", solver->name,
                    HLO_SHAPE_TEXT(a), HLO_SHAPE_TEXT(last));
  return HLO_OK;
}
