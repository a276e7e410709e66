#include "hlo/custom.h"

#include <string.h>

#include "base/error.h"

int64_t hlo_custom_array_bytes(const hlo_custom *custom, int array) {
  bool is_workspace = array == hlo_custom_array_count(custom) - 1;
  return is_workspace ? custom->target.workspace_bytes : hlo_shape_bytes(custom->shapes[array]);
}

const char *hlo_target_fault(const hlo_custom_target *target) {
  if (!target || !target->name || !*target->name) return "the target has no name";
  if (target->workspace_bytes < 0 || target->work_items < 0 || target->group_size < 0)
    return "the target has a negative size";
  return NULL;
}

bool hlo_target_keep_texts(hlo_custom_target *target, hlo_arena *arena) {
  if (!target->config) target->config = "";
  const char **texts[] = {&target->name, &target->config, &target->opencl_source};
  for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
    if (!*texts[i]) continue;
    *texts[i] = hlo_arena_copy(arena, *texts[i], strlen(*texts[i]) + 1, 1);
    if (!*texts[i]) return false;
  }
  return true;
}

hlo_custom *hlo_custom_copy(const hlo_custom *custom, hlo_arena *arena) {
  int count = custom->operand_count + custom->result_count;
  hlo_custom *copy = hlo_arena_copy(arena, custom, 1, sizeof *custom);
  const hlo_shape **shapes =
      (const hlo_shape **)hlo_arena_allocate(arena, (size_t)count, sizeof(hlo_shape *));
  if (!copy || !shapes || !hlo_target_keep_texts(&copy->target, arena)) return NULL;
  for (int i = 0; i < count; i++) {
    const hlo_shape *shape = custom->shapes[i];
    if (hlo_shape_array(arena, shape->type, shape->rank, shape->dims, &shapes[i], NULL) != HLO_OK)
      return NULL;
  }
  copy->shapes = shapes;
  return copy;
}

hlo_status hlo_custom_run(const hlo_custom *custom, void *const *arrays, hlo_helpers helpers,
                          hlo_error *error) {
  const hlo_custom_target *target = &custom->target;
  if (!target->function)
    return hlo_fail(error, HLO_UNSUPPORTED, "the custom call '%s' has no C function", target->name);
  hlo_whole_frame whole = {{.user_data = target->user_data,
                            .config = target->config,
                            .operand_count = custom->operand_count,
                            .result_count = custom->result_count,
                            .operands = (const void *const *)arrays,
                            .results = arrays + custom->operand_count,
                            .operand_shapes = custom->shapes,
                            .result_shapes = custom->shapes + custom->operand_count,
                            .workspace = arrays[hlo_custom_array_count(custom) - 1]},
                           helpers};
  hlo_error cause;
  cause.message[0] = 0;
  hlo_status status = target->function(&whole.frame, &cause);
  if (status == HLO_OK) return HLO_OK;
  return hlo_fail(error, status, "%s: %.*s", target->name, (int)sizeof cause.message,
                  *cause.message ? cause.message : "failed");
}
