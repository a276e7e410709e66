// The shapes that a solver takes and gives.
#ifndef HLO_CLIENT_LIB_LAPACK_SIGNATURE_H
#define HLO_CLIENT_LIB_LAPACK_SIGNATURE_H

#include "client_lib/lapack/solvers.h"
#include "hlo/shape.h"

// One item of a batch of arrays. A vector is one row.
typedef struct hlo_solver_array {
  hlo_type type;
  int rank;
  int64_t rows, columns;
  bool is_a;
} hlo_solver_array;

typedef struct hlo_solver_signature {
  int batch_rank, operand_count, result_count;
  int64_t m, n, j;
  hlo_solver_array operands[HLO_SOLVER_ARRAYS], results[HLO_SOLVER_ARRAYS];
} hlo_solver_signature;

// The signature for these operands, or an error that says why they do not suit the solver.
hlo_status hlo_solver_signature_of(const hlo_solver *solver, int count,
                                   const hlo_shape *const *operands, hlo_solver_signature *out,
                                   hlo_error *error);
// The dimensions of a batch of `array`, as many as `first` has matrices. Returns the rank.
int hlo_solver_dims(const hlo_shape *first, hlo_solver_array array, int64_t dims[HLO_MAX_RANK]);
// Whether `shape` has those dimensions, and the array's type.
bool hlo_solver_array_is(const hlo_shape *first, hlo_solver_array array, const hlo_shape *shape);

#endif
