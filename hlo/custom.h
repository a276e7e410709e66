// What a custom call calls, and the one way that every backend calls a function.
#ifndef HLO_HLO_CUSTOM_H
#define HLO_HLO_CUSTOM_H

#include "hlo/shape.h"
#include "hlofuse/custom_call.h"

// A call lists its arrays on the stack.
enum { HLO_MAX_CUSTOM_ARRAYS = 1 << 13 };

// Passes change the op's operands and results. This keeps them as the target sees them.
typedef struct hlo_custom {
  hlo_custom_target target;  // its name and config are never NULL
  bool uses_helpers;
  int operand_count, result_count;
  const hlo_shape *const *shapes;  // of the operands, and then of the results
} hlo_custom;

// The threads that a backend lends to the library's own functions: see hlo_pool_run.
typedef struct hlo_helpers {
  struct hlo_pool *pool;
  void (*run)(struct hlo_pool *pool, void (*kernel)(void *const *, int64_t, int64_t, void *),
              void *const *buffers, int64_t task_count, int64_t tasks_per_claim, void *workspace);
} hlo_helpers;

// What every hlo_custom_frame is the start of.
typedef struct hlo_whole_frame {
  hlo_custom_frame frame;
  hlo_helpers helpers;  // zeroed if there are none
} hlo_whole_frame;

// A call's arrays are its operands, its results and its workspace.
static inline int hlo_custom_array_count(const hlo_custom *custom) {
  return custom->operand_count + custom->result_count + 1;
}
int64_t hlo_custom_array_bytes(const hlo_custom *custom, int array);

// What is wrong with a user's target, or NULL.
const char *hlo_target_fault(const hlo_custom_target *target);
// Replaces the target's texts by copies. False if memory is exhausted.
bool hlo_target_keep_texts(hlo_custom_target *target, hlo_arena *arena);
// A copy that points into nothing else. NULL if memory is exhausted.
hlo_custom *hlo_custom_copy(const hlo_custom *custom, hlo_arena *arena);

// Calls the function. A failure's message starts with the target's name.
hlo_status hlo_custom_run(const hlo_custom *custom, void *const *arrays, hlo_helpers helpers,
                          hlo_error *error);

#endif
