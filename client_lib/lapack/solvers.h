// The targets that LAPACK serves, and what each does to one matrix.
#ifndef HLO_CLIENT_LIB_LAPACK_SOLVERS_H
#define HLO_CLIENT_LIB_LAPACK_SOLVERS_H

#include "client_lib/lapack/library.h"
#include "hlo/type.h"

enum { HLO_SOLVER_ARRAYS = 4 };  // the most operands, and the most results

// One matrix of a batch. A solver is first *queried*, with an `lwork` of -1: it then takes its room
// and calls its routine, which writes the best `lwork` to `work`, and touches no array.
typedef struct hlo_matrix_task {
  void *routine;
  const char *config;
  hlo_type type;
  int m, n, k;  // the first operand's rows and columns, and the lesser
  int j;        // the length that the second operand adds
  const void *operands[HLO_SOLVER_ARRAYS];
  void *results[HLO_SOLVER_ARRAYS];
  void *a;  // a copy of the first operand, to work on
  void *work;
  int lwork;
  char *room;
  int64_t room_taken;
} hlo_matrix_task;

// Uninitialised memory from the workspace. A solver must take as much as when it was queried.
void *hlo_matrix_room(hlo_matrix_task *t, int64_t count, int size);

enum {
  // It works on row-major arrays. For the others, `a` and the results are column-major.
  HLO_SOLVER_BY_ROWS = 1,
  // LAPACK may print or never end on a NaN or an infinity, so these give NaNs without it.
  HLO_SOLVER_NEEDS_FINITE = 2,
  // It reads the triangle that its config names.
  HLO_SOLVER_HERMITIAN = 4,
};

// An array is three letters. The first is its type: T for that of the first operand, R and C for
// its real and complex kin, I for s32 (which starts as 0, 1, 2 and so on), and A for the result
// that is `a` itself. Two more give its dimensions after the batch: m, n, k and j as above, p for n
// - 1, and a blank for none.
typedef struct hlo_solver {
  const char *name, *config;
  const char *operands, *results;
  const char *real_routine, *complex_routine;
  bool (*solve)(hlo_matrix_task *t);  // if it fails, the results become NaNs
  unsigned traits;
} hlo_solver;

// What a target has before the name of its solver.
#define HLO_SOLVER_PREFIX "hlofuse."

// NULL if there is none.
const hlo_solver *hlo_solver_find(const char *name, const char *config);

#endif
