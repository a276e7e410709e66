// Errors, which the host destroys.
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "client_lib/pjrt/plugin.h"

struct pjrt_error {
  hlo_error cause;
};

static const pjrt_error out_of_memory = {{HLO_OUT_OF_MEMORY, "out of memory"}};

pjrt_error *pjrt_out_of_memory(void) { return (pjrt_error *)&out_of_memory; }

pjrt_error *pjrt_fail(hlo_status status, const char *format, ...) {
  pjrt_error *error = malloc(sizeof *error);
  if (!error) return pjrt_out_of_memory();
  error->cause.status = status;
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(error->cause.message, sizeof error->cause.message, format, arguments);
  va_end(arguments);
  return error;
}

pjrt_error *pjrt_error_copy(const pjrt_error *error) {
  return error ? pjrt_check(error->cause.status, &error->cause) : NULL;
}

void pjrt_error_destroy(pjrt_error *error) {
  if (error != &out_of_memory) free(error);
}

static int code_of(hlo_status status) {
  switch (status) {
    case HLO_INVALID_ARGUMENT: return PJRT_INVALID_ARGUMENT;
    case HLO_OUT_OF_MEMORY: return PJRT_RESOURCE_EXHAUSTED;
    case HLO_NOT_FOUND: return PJRT_NOT_FOUND;
    case HLO_ALREADY_EXISTS: return PJRT_ALREADY_EXISTS;
    case HLO_UNSUPPORTED: return PJRT_UNIMPLEMENTED;
    default: return PJRT_INTERNAL;
  }
}

PJRT_QUERY(Error_Destroy, pjrt_error_destroy(a->error))
PJRT_QUERY(Error_Message, a->message = pjrt_text_of(a->error->cause.message))
PJRT_QUERY(Error_GetCode, a->code = code_of(a->error->cause.status))
