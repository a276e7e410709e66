#include "cpu_emitter/runtime/routines.h"

hlo_kernel *const hlo_routine_table[HLO_ROUTINE_COUNT] = {
    [HLO_SELECT_U32] = hlo_select_u32,   [HLO_SELECT_U64] = hlo_select_u64,
    [HLO_SUM_U32] = hlo_running_sum_u32, [HLO_SUM_U64] = hlo_running_sum_u64,
    [HLO_SUM_F32] = hlo_running_sum_f32, [HLO_SUM_F64] = hlo_running_sum_f64,
    [HLO_FOURIER_F32] = hlo_fourier_f32, [HLO_FOURIER_F64] = hlo_fourier_f64};
