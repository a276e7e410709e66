// The plugin's one entry point, its table of functions, and what it says about itself.
#include "client_lib/pjrt/plugin.h"

#define PJRT_SERVED(name, members)
#define PJRT_REFUSED(name)                                                       \
  static pjrt_error *refuse_##name(void *arguments) {                            \
    (void)arguments;                                                             \
    return pjrt_fail(HLO_UNSUPPORTED, "hlofuse does not implement PJRT_" #name); \
  }
#include "client_lib/pjrt/functions.def"
#undef PJRT_SERVED
#undef PJRT_REFUSED

typedef void any_function(void);

enum {
#define PJRT_SERVED(name, members) SLOT_##name,
#define PJRT_REFUSED(name) SLOT_##name,
#include "client_lib/pjrt/functions.def"
#undef PJRT_SERVED
#undef PJRT_REFUSED
  SLOT_COUNT
};

typedef struct table {
  pjrt_header header;
  struct version {
    pjrt_header header;
    int major, minor;
  } version;
  any_function *functions[SLOT_COUNT];
} table;

HLO_API const table *GetPjrtApi(void);

const table *GetPjrtApi(void) {
  static const table api = {
      {.size = sizeof api},
      {{.size = sizeof(struct version)}, PJRT_MAJOR_VERSION, PJRT_MINOR_VERSION},
      {
#define PJRT_SERVED(name, members) (any_function *)pjrt_##name,
#define PJRT_REFUSED(name) (any_function *)refuse_##name,
#include "client_lib/pjrt/functions.def"
#undef PJRT_SERVED
#undef PJRT_REFUSED
      }};
  return &api;
}

PJRT_QUERY(Plugin_Initialize, (void)a)

// A host writes its programs with the ops of this version of StableHLO, or of an earlier one.
PJRT_FUNCTION(Plugin_Attributes) {
  static const int64_t version[] = {1, 13, 0};
  static const char name[] = "stablehlo_current_version";
  static const pjrt_named_value attribute = {
      {.size = sizeof attribute}, {name, sizeof name - 1}, PJRT_INT_LIST, .list = {version, 3}};
  a->attributes = &attribute;
  a->count = 1;
  return NULL;
}
