// The plan that the routine for Fourier transforms follows.
#include "cpu_emitter/runtime/fourier.h"

#include <string.h>

#include "cpu_emitter/routines.h"
#include "fusion/routine.h"

// The points that make a task worth handing to another thread.
enum { POINTS_PER_TASK = 1 << 12, NARROWEST_VECTOR = 16 };

// The number with its digits reversed.
static int32_t place_of(int64_t k, int64_t points) {
  int64_t place = 0;
  while (points > 1) {
    int radix = hlo_fourier_radix(points);
    points /= radix;
    place += k % radix * points;
    k /= radix;
  }
  return (int32_t)place;
}

hlo_routine_call hlo_fourier_call_of(hlo_job *job, const hlo_op *op, const hlo_cpu *cpu) {
  int64_t kind = hlo_op_number(op, HLO_FFT_TYPE), length = op->attributes[HLO_FFT_LENGTHS].at[0];
  bool is_real = kind == HLO_RFFT || kind == HLO_IRFFT;
  bool is_inverse = kind == HLO_IFFT || kind == HLO_IRFFT;
  int64_t points = is_real ? length / 2 : length;
  hlo_rows rows = {.length = 2 * (points + (kind == HLO_IRFFT)),
                   .result_length = 2 * (points + (kind == HLO_RFFT)),
                   .result_count = 1};
  hlo_type type = op->shape->type == HLO_F64 ? HLO_F64 : HLO_F32;
  int size = hlo_type_size(type), vector_bytes = cpu->x86 ? cpu->vector_bytes : NARROWEST_VECTOR;
  rows.count = hlo_shape_bytes(op->shape) / size / rows.result_length;
  while (vector_bytes > NARROWEST_VECTOR && vector_bytes / 2 / size >= rows.count)
    vector_bytes /= 2;
  int64_t lanes = vector_bytes / size, fewest = hlo_ceil_div(POINTS_PER_TASK, points);
  rows.per_task = hlo_ceil_div(hlo_rows_per_task(rows.count, fewest, cpu->threads), lanes) * lanes;

  size_t root_bytes = (size_t)(4 * points * size);
  size_t bytes = sizeof(hlo_fourier_plan) + root_bytes + (size_t)(points + 1) * sizeof(int32_t);
  // Field by field, so that the padding stays zero.
  hlo_fourier_plan *plan = (hlo_fourier_plan *)HLO_NEW(job, int64_t, bytes / sizeof(int64_t) + 1);
  plan->rows = rows;
  plan->points = points;
  plan->vector_bytes = vector_bytes;
  plan->is_real = is_real;
  plan->is_inverse = is_inverse;
  memcpy(plan + 1, hlo_roots_of_unity(job, hlo_type_complex(type), 2 * points), root_bytes);
  int32_t *places = (int32_t *)((char *)(plan + 1) + root_bytes);
  for (int64_t k = 1; k < points; k++) places[k] = place_of(is_inverse ? points - k : k, points);
  places[points] = (int32_t)points;
  return (hlo_routine_call){type == HLO_F64 ? HLO_FOURIER_F64 : HLO_FOURIER_F32, &plan->rows,
                            (int64_t)bytes, hlo_ceil_div(rows.count, rows.per_task),
                            hlo_fourier_workspace_bytes(points, vector_bytes)};
}
