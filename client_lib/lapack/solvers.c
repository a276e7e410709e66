#include "client_lib/lapack/solvers.h"

#include <math.h>
#include <string.h>

typedef hlo_matrix_task task;

static bool is_query(const task *t) { return t->lwork < 0; }
static bool is_complex(const task *t) { return hlo_type_in(t->type, HLO_COMPLEX); }
static int element_size(const task *t) { return hlo_type_size(t->type); }

static void *reals(task *t, int64_t count) {
  return hlo_matrix_room(t, count, hlo_type_size(hlo_type_part(t->type)));
}
static int *integers(task *t, int64_t count) { return hlo_matrix_room(t, count, sizeof(int)); }

// ---- Triangular matrices. LAPACK sees the transpose of each, so nothing needs to be turned.

static bool cholesky(task *t) {
  if (is_query(t)) return true;
  bool lower = !strcmp(t->config, "lower");
  int info = 0;
  HLO_FORTRAN(t->routine, lower ? "U" : "L", &t->n, t->a, &t->n, &info);
  int64_t n = t->n, size = element_size(t);
  bool failed = info || isnan(hlo_element_get(t->type, t->a, n * n - 1));
  if (failed) memset(t->a, 0xff, (size_t)(n * n * size));
  for (int64_t row = 0; row < n; row++)
    memset((char *)t->a + (row * n + (lower ? row + 1 : 0)) * size, 0,
           (size_t)((lower ? n - row - 1 : row) * size));
  return true;
}

// The config has BLAS's four letters, for the side, the triangle, the transposition and the
// diagonal.
static bool triangular_solve(task *t) {
  if (is_query(t)) return true;
  bool on_left = t->config[0] == 'L';
  int rows = on_left ? t->n : t->j, columns = on_left ? t->j : t->n;
  memcpy(t->results[0], t->operands[1], (size_t)rows * (size_t)columns * (size_t)element_size(t));
  double one[2] = {0};
  hlo_element_set(t->type, one, 0, 1);
  HLO_FORTRAN(t->routine, on_left ? "R" : "L", t->config[1] == 'L' ? "U" : "L", &t->config[2],
              &t->config[3], &columns, &rows, one, t->operands[0], &t->n, t->results[0], &columns);
  return true;
}

// ---- Elimination and reflections

static bool lu(task *t) {
  if (is_query(t)) return true;
  int info = 0, *pivots = t->results[1], *permutation = t->results[2];
  HLO_FORTRAN(t->routine, &t->m, &t->n, t->a, &t->m, pivots, &info);
  for (int i = 0; i < t->k; i++) {
    // With NaNs, some libraries choose a pivot that is out of range.
    int pivot = pivots[i] = pivots[i] > i && pivots[i] <= t->m ? pivots[i] - 1 : i;
    int row = permutation[pivot];
    permutation[pivot] = permutation[i];
    permutation[i] = row;
  }
  return info >= 0;
}

static bool reflectors(task *t) {
  int info = 0;
  HLO_FORTRAN(t->routine, &t->m, &t->n, t->a, &t->m, t->results[1], t->work, &t->lwork, &info);
  return !info;
}

static bool pivoted_reflectors(task *t) {
  int info = 0;
  void *columns = t->results[1], *taus = t->results[2], *rwork = reals(t, 2 * (int64_t)t->n);
  if (!is_query(t)) memcpy(columns, t->operands[1], (size_t)t->n * sizeof(int));
  HLO_FORTRAN(t->routine, &t->m, &t->n, t->a, &t->m, columns, taus, t->work, &t->lwork,
              is_complex(t) ? rwork : &info, &info);
  return !info;
}

static bool householder_product(task *t) {
  int info = 0;
  HLO_FORTRAN(t->routine, &t->m, &t->n, &t->j, t->a, &t->m, t->operands[1], t->work, &t->lwork,
              &info);
  return !info;
}

static bool hessenberg(task *t) {
  int info = 0, first = 1;
  HLO_FORTRAN(t->routine, &t->n, &first, &t->n, t->a, &t->n, t->results[1], t->work, &t->lwork,
              &info);
  return !info;
}

static const char *triangle(const task *t) { return !strcmp(t->config, "lower") ? "L" : "U"; }

static bool tridiagonal(task *t) {
  int info = 0;
  HLO_FORTRAN(t->routine, triangle(t), &t->n, t->a, &t->n, t->results[1], t->results[2],
              t->results[3], t->work, &t->lwork, &info);
  return !info;
}

// ---- Eigenvalues and singular values. The sizes of the workspaces are those in LAPACK's manual.

static bool eigh(task *t) {
  int info = 0, n = t->n, liwork = 3 + 5 * n, lrwork = 1 + 5 * n + 2 * n * n;
  int *iwork = integers(t, liwork);
  void *rwork = reals(t, is_complex(t) ? lrwork : 0);
  if (is_complex(t))
    HLO_FORTRAN(t->routine, "V", triangle(t), &n, t->a, &n, t->results[1], t->work, &t->lwork,
                rwork, &lrwork, iwork, &liwork, &info);
  else
    HLO_FORTRAN(t->routine, "V", triangle(t), &n, t->a, &n, t->results[1], t->work, &t->lwork,
                iwork, &liwork, &info);
  return !info;
}

static bool svd(task *t) {
  bool full = !strcmp(t->config, "full"), thin = !strcmp(t->config, "thin");
  const char *job = full ? "A" : thin ? "S" : "N";
  int info = 0, v_rows = full ? t->n : t->k, *iwork = integers(t, 8 * (int64_t)t->k);
  void *s = t->results[0], *u = t->results[1], *v = t->results[2];
  if (!is_complex(t)) {
    HLO_FORTRAN(t->routine, job, &t->m, &t->n, t->a, &t->m, s, u, &t->m, v, &v_rows, t->work,
                &t->lwork, iwork, &info);
    return !info;
  }
  int64_t k = t->k, longer = (int64_t)t->m + t->n - k;
  void *rwork = reals(t, full || thin ? k * (5 * k + 2 * longer + 7) : 7 * k);
  HLO_FORTRAN(t->routine, job, &t->m, &t->n, t->a, &t->m, s, u, &t->m, v, &v_rows, t->work,
              &t->lwork, rwork, iwork, &info);
  return !info;
}

static void set_complex(const task *t, void *to, int64_t index, double real, double imaginary) {
  hlo_element_set(t->type, to, 2 * index, real);
  hlo_element_set(t->type, to, 2 * index + 1, imaginary);
}

// For a pair of conjugate eigenvalues, a real routine gives two columns: the first vector's parts.
static void unpack_vectors(const task *t, const void *imaginary, const void *packed,
                           void *vectors) {
  for (int64_t n = t->n, column = 0; column < n; column++) {
    bool is_pair = column + 1 < n && hlo_element_get(t->type, imaginary, column) != 0;
    for (int64_t i = column * n; i < (column + 1) * n; i++) {
      double re = hlo_element_get(t->type, packed, i);
      double im = is_pair ? hlo_element_get(t->type, packed, i + n) : 0;
      set_complex(t, vectors, i, re, im);
      if (is_pair) set_complex(t, vectors, i + n, re, -im);
    }
    column += is_pair;
  }
}

static bool eig(task *t) {
  bool left = strstr(t->config, "left"), right = strstr(t->config, "right");
  const char *job_left = left ? "V" : "N", *job_right = right ? "V" : "N";
  int info = 0, n = t->n;
  void *w = t->results[0], *l = t->results[1], *r = t->results[1 + left];
  void *re = reals(t, 2 * (int64_t)n), *im = reals(t, n);
  if (is_complex(t)) {
    HLO_FORTRAN(t->routine, job_left, job_right, &n, t->a, &n, w, l, &n, r, &n, t->work, &t->lwork,
                re, &info);
    return !info;
  }
  void *packed_l = reals(t, (int64_t)left * n * n), *packed_r = reals(t, (int64_t)right * n * n);
  HLO_FORTRAN(t->routine, job_left, job_right, &n, t->a, &n, re, im, packed_l, &n, packed_r, &n,
              t->work, &t->lwork, &info);
  if (info || is_query(t)) return !info;
  for (int i = 0; i < n; i++)
    set_complex(t, w, i, hlo_element_get(t->type, re, i), hlo_element_get(t->type, im, i));
  if (left) unpack_vectors(t, im, packed_l, l);
  if (right) unpack_vectors(t, im, packed_r, r);
  return true;
}

static bool schur(task *t) {
  const char *job = *t->config ? "V" : "N";
  int info = 0, n = t->n, sorted = 0;
  void *w = reals(t, 2 * (int64_t)n), *more = reals(t, n), *vectors = t->results[1];
  if (is_complex(t))
    HLO_FORTRAN(t->routine, job, "N", NULL, &n, t->a, &n, &sorted, w, vectors, &n, t->work,
                &t->lwork, more, NULL, &info);
  else
    HLO_FORTRAN(t->routine, job, "N", NULL, &n, t->a, &n, &sorted, w, more, vectors, &n, t->work,
                &t->lwork, NULL, &info);
  return !info;
}

// ---- The table

enum { ROWS = HLO_SOLVER_BY_ROWS, FINITE = HLO_SOLVER_NEEDS_FINITE, HALF = HLO_SOLVER_HERMITIAN };

// clang-format off
#define SOLVES(config, b) {"triangular_solve", config, "Tnn" b, b, "trsm", "trsm", triangular_solve, ROWS}
#define SOLVES_OF(side, b, part) \
  SOLVES(side part "NN", b), SOLVES(side part "TN", b), SOLVES(side part "CN", b), \
  SOLVES(side part "NU", b), SOLVES(side part "TU", b), SOLVES(side part "CU", b)

static const hlo_solver solvers[] = {
  {"cholesky",            "lower",      "Tnn",    "Ann",          "potrf", "potrf", cholesky, ROWS},
  {"cholesky",            "upper",      "Tnn",    "Ann",          "potrf", "potrf", cholesky, ROWS},
  {"lu",                  "",           "Tmn",    "AmnIk Im ",    "getrf", "getrf", lu, 0},
  {"geqrf",               "",           "Tmn",    "AmnTk ",       "geqrf", "geqrf", reflectors, 0},
  {"geqp3",               "",           "TmnIn ", "AmnIn Tk ",    "geqp3", "geqp3", pivoted_reflectors, 0},
  {"householder_product", "",           "TmnTj ", "Amn",          "orgqr", "ungqr", householder_product, 0},
  {"hessenberg",          "",           "Tnn",    "AnnTp ",       "gehrd", "gehrd", hessenberg, 0},
  {"tridiagonal",         "lower",      "Tnn",    "AnnRn Rp Tp ", "sytrd", "hetrd", tridiagonal, 0},
  {"tridiagonal",         "upper",      "Tnn",    "AnnRn Rp Tp ", "sytrd", "hetrd", tridiagonal, 0},
  {"eigh",                "lower",      "Tnn",    "AnnRn ",       "syevd", "heevd", eigh, FINITE | HALF},
  {"eigh",                "upper",      "Tnn",    "AnnRn ",       "syevd", "heevd", eigh, FINITE | HALF},
  {"svd",                 "",           "Tmn",    "Rk ",          "gesdd", "gesdd", svd, FINITE},
  {"svd",                 "thin",       "Tmn",    "Rk TmkTkn",    "gesdd", "gesdd", svd, FINITE},
  {"svd",                 "full",       "Tmn",    "Rk TmmTnn",    "gesdd", "gesdd", svd, FINITE},
  {"eig",                 "",           "Tnn",    "Cn ",          "geev",  "geev",  eig, FINITE},
  {"eig",                 "left",       "Tnn",    "Cn Cnn",       "geev",  "geev",  eig, FINITE},
  {"eig",                 "right",      "Tnn",    "Cn Cnn",       "geev",  "geev",  eig, FINITE},
  {"eig",                 "left right", "Tnn",    "Cn CnnCnn",    "geev",  "geev",  eig, FINITE},
  {"schur",               "",           "Tnn",    "Ann",          "gees",  "gees",  schur, FINITE},
  {"schur",               "vectors",    "Tnn",    "AnnTnn",       "gees",  "gees",  schur, FINITE},
  SOLVES_OF("L", "Tnj", "L"), SOLVES_OF("L", "Tnj", "U"),
  SOLVES_OF("R", "Tjn", "L"), SOLVES_OF("R", "Tjn", "U"),
};
// clang-format on

const hlo_solver *hlo_solver_find(const char *name, const char *config) {
  size_t length = strlen(HLO_SOLVER_PREFIX);
  if (strncmp(name, HLO_SOLVER_PREFIX, length) != 0) return NULL;
  for (int i = 0; i < HLO_COUNT(solvers); i++)
    if (!strcmp(solvers[i].name, name + length) && !strcmp(solvers[i].config, config))
      return &solvers[i];
  return NULL;
}
