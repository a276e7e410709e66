// The body of fourier.c, which includes it for each REAL and LANES. Each lane of a vector holds a
// row of its own, so a butterfly is plain arithmetic. The transform is Cooley and Tukey's
// decimation in time, in place, and always forward: an inverse differs in the places of its input.
#ifdef LANES

#define VECTOR NAMED(vector)
#define POINT NAMED(point)
#define GROUP NAMED(group)
#define INLINE TARGET __attribute__((always_inline)) static inline

typedef REAL VECTOR __attribute__((vector_size(LANES * sizeof(REAL))));
typedef struct {
  VECTOR re, im;
} POINT;

// The rows that are transformed together.
typedef struct {
  POINT *x;
  int64_t points;
  const REAL *roots;
  const int32_t *places;
  int last_lane;  // that has a row; those after it repeat that row
} GROUP;

#define ADD(a, b) ((POINT){(a).re + (b).re, (a).im + (b).im})
#define SUB(a, b) ((POINT){(a).re - (b).re, (a).im - (b).im})
#define ADD_I(a, b) ((POINT){(a).re - (b).im, (a).im + (b).re})  // a + ib
#define SUB_I(a, b) ((POINT){(a).re + (b).im, (a).im - (b).re})
#define SCALE(a, s) ((POINT){(a).re * (REAL)(s), (a).im * (REAL)(s)})
#define MIX(a, s, b, t) ADD(SCALE(a, s), SCALE(b, t))
#define TURN(a, c, s) ((POINT){(a).re * (c) - (a).im * (s), (a).re * (s) + (a).im * (c)})

// ---- Butterflies

// The transform of x[0], x[span] and so on, each first turned by its multiple of root `turn`.
INLINE void NAMED(butterfly)(POINT *x, int64_t span, int radix, const REAL *roots, int64_t turn) {
  POINT a[5];
  UNROLLED for (int i = 0; i < radix; i++) {
    a[i] = (POINT){x[i * span].re, x[i * span].im};
    if (i && turn) a[i] = TURN(a[i], roots[2 * i * turn], roots[2 * i * turn + 1]);
  }
  if (radix == 2) {
    x[0] = ADD(a[0], a[1]);
    x[span] = SUB(a[0], a[1]);
  } else if (radix == 3) {
    POINT sum = ADD(a[1], a[2]), even = SUB(a[0], SCALE(sum, 0.5));
    POINT odd = SCALE(SUB(a[1], a[2]), 0.86602540378443864676);
    x[0] = ADD(a[0], sum);
    x[span] = SUB_I(even, odd);
    x[2 * span] = ADD_I(even, odd);
  } else if (radix == 4) {
    POINT sum0 = ADD(a[0], a[2]), sum1 = ADD(a[1], a[3]);
    POINT gap0 = SUB(a[0], a[2]), gap1 = SUB(a[1], a[3]);
    x[0] = ADD(sum0, sum1);
    x[span] = SUB_I(gap0, gap1);
    x[2 * span] = SUB(sum0, sum1);
    x[3 * span] = ADD_I(gap0, gap1);
  } else {
    // Of one and two fifths of a turn.
    const double cos1 = 0.30901699437494742410, cos2 = -0.80901699437494742410;
    const double sin1 = 0.95105651629515357212, sin2 = 0.58778525229247312917;
    POINT sum1 = ADD(a[1], a[4]), sum2 = ADD(a[2], a[3]);
    POINT gap1 = SUB(a[1], a[4]), gap2 = SUB(a[2], a[3]);
    POINT even1 = MIX(sum1, cos1, sum2, cos2), odd1 = MIX(gap1, sin1, gap2, sin2);
    POINT even2 = MIX(sum1, cos2, sum2, cos1), odd2 = MIX(gap1, sin2, gap2, -sin1);
    even1 = ADD(a[0], even1);
    even2 = ADD(a[0], even2);
    x[0] = ADD(a[0], ADD(sum1, sum2));
    x[span] = SUB_I(even1, odd1);
    x[2 * span] = SUB_I(even2, odd2);
    x[3 * span] = ADD_I(even2, odd2);
    x[4 * span] = ADD_I(even1, odd1);
  }
}

// Joins each `radix` transforms of `span` points into one.
INLINE void NAMED(join)(const GROUP *g, POINT *x, int64_t count, int64_t span, int radix) {
  const REAL *roots = g->roots;
  int64_t step = 2 * g->points / (span * radix);
  for (POINT *end = x + count; x < end; x += span * radix)
    for (int64_t k = 0; k < span; k++) NAMED(butterfly)(x + k, span, radix, roots, k * step);
}

// Transforms each run of `length` among `count` points.
TARGET static void NAMED(transform)(const GROUP *g, POINT *x, int64_t count, int64_t length) {
  if (length == 1) return;
  int radix = hlo_fourier_radix(length);
  int64_t span = length / radix, batch = length > CACHED_POINTS ? span : count;
  for (int64_t at = 0; at < count; at += batch) NAMED(transform)(g, x + at, batch, span);
  switch (radix) {
    case 2: NAMED(join)(g, x, count, span, 2); break;
    case 3: NAMED(join)(g, x, count, span, 3); break;
    case 4: NAMED(join)(g, x, count, span, 4); break;
    default: NAMED(join)(g, x, count, span, 5); break;
  }
}

// ---- Real signals, whose even and odd samples are the parts of a complex one

// From terms k and points - k of the complex signal's spectrum to those of the real one's, or back
// if the root is mirrored in the imaginary axis.
INLINE void NAMED(untangle)(POINT *low, POINT *high, REAL cosine, REAL sine) {
  POINT a = SCALE(*low, 0.5), b = {high->re * (REAL)0.5, high->im * (REAL)-0.5};
  POINT even = ADD(a, b), odd = TURN(SUB(a, b), cosine, sine);
  *low = SUB_I(even, odd);
  *high = (POINT){even.re - odd.im, -odd.re - even.im};
}

TARGET static void NAMED(after_real)(const GROUP *g) {
  POINT *x = g->x;
  x[g->points] = (POINT){.re = x->re - x->im};
  *x = (POINT){.re = x->re + x->im};
  for (int64_t k = 1; 2 * k <= g->points; k++)
    NAMED(untangle)(x + k, x + g->points - k, g->roots[2 * k], g->roots[2 * k + 1]);
}

// The imaginary parts of the first and last terms do not count.
TARGET static void NAMED(before_real)(const GROUP *g) {
  POINT *x = g->x;
  VECTOR first = x->re * (REAL)0.5, last = x[g->points].re * (REAL)0.5;
  *x = (POINT){first + last, first - last};
  for (int64_t k = 1; 2 * k <= g->points; k++) {
    POINT *low = x + g->places[k], *high = x + g->places[g->points - k];
    NAMED(untangle)(low, high, -g->roots[2 * k], g->roots[2 * k + 1]);
  }
}

// ---- Rows into lanes, and back. The last square of a row may overlap the one before.

INLINE void NAMED(transpose)(VECTOR *square) {
  UNROLLED for (int round = 1; round < LANES; round *= 2) {
    VECTOR zipped[LANES];
    UNROLLED for (int i = 0; i < LANES / 2; i++) {
      VECTOR a = square[i], b = square[i + LANES / 2];
      zipped[2 * i] = __builtin_shufflevector(a, b, ZIP(LANES, 0));
      zipped[2 * i + 1] = __builtin_shufflevector(a, b, ZIP(LANES, LANES / 2));
    }
    UNROLLED for (int i = 0; i < LANES; i++) square[i] = zipped[i];
  }
}

TARGET static void NAMED(load)(GROUP g, const REAL *rows, int64_t length) {
  for (int64_t next = 0; next < length; next += LANES) {
    int64_t at = next + LANES < length ? next : length - LANES;
    const REAL *row = rows + at;
    VECTOR square[LANES];
    UNROLLED for (int i = 0; i < LANES; i++) {
      VECTOR v;
      memcpy(&v, row, sizeof v);
      square[i] = v;
      row += i < g.last_lane ? length : 0;
    }
    NAMED(transpose)(square);
    UNROLLED for (int i = 0; i < LANES / 2; i++) g.x[g.places[at / 2 + i]] =
        (POINT){square[2 * i], square[2 * i + 1]};
  }
}

TARGET static void NAMED(store)(GROUP g, REAL *rows, int64_t length) {
  for (int64_t next = 0; next < length; next += LANES) {
    int64_t at = next + LANES < length ? next : length - LANES;
    REAL *row = rows + at;
    VECTOR square[LANES];
    UNROLLED for (int i = 0; i < LANES / 2; i++) {
      square[2 * i] = g.x[at / 2 + i].re;
      square[2 * i + 1] = g.x[at / 2 + i].im;
    }
    NAMED(transpose)(square);
    UNROLLED for (int i = 0; i < LANES; i++) {
      VECTOR v = square[i];
      memcpy(row, &v, sizeof v);
      row += i < g.last_lane ? length : 0;
    }
  }
}

// ---- The routine

// Only the reciprocal of a power of two is exact.
TARGET static void NAMED(normalize)(const GROUP *g) {
  const REAL count = (REAL)g->points, reciprocal = 1 / count;
  bool divides = g->points & (g->points - 1);
  for (POINT *x = g->x, *end = x + g->points; x < end; x++)
    *x = divides ? (POINT){x->re / count, x->im / count} : SCALE(*x, reciprocal);
}

TARGET static void NAMED(run)(void *const *buffers, int64_t first, int64_t end, void *workspace) {
  const hlo_fourier_plan *plan = buffers[HLO_ROUTINE_ROWS];
  const hlo_rows rows = plan->rows;
  const REAL *roots = (const REAL *)(plan + 1), *in = buffers[HLO_ROUTINE_OPERAND];
  REAL *out = buffers[HLO_ROUTINE_RESULTS];
  GROUP g = {workspace, plan->points, roots, (const int32_t *)(roots + 4 * plan->points), 0};
  for (int64_t row = first * rows.per_task, stop = hlo_rows_end(&rows, end); row < stop;
       row += LANES) {
    g.last_lane = (stop - row < LANES ? (int)(stop - row) : LANES) - 1;
    NAMED(load)(g, in + row * rows.length, rows.length);
    if (plan->is_real && plan->is_inverse) NAMED(before_real)(&g);
    NAMED(transform)(&g, g.x, g.points, g.points);
    if (plan->is_real && !plan->is_inverse) NAMED(after_real)(&g);
    if (plan->is_inverse) NAMED(normalize)(&g);
    NAMED(store)(g, out + row * rows.result_length, rows.result_length);
  }
}

#undef REAL
#undef LANES
#endif
