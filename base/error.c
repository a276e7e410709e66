#include "base/error.h"

#include <stdio.h>

hlo_status hlo_fail_with_list(hlo_error *error, hlo_status status, const char *format,
                              va_list arguments) {
  if (error) {
    hlo_error fresh = {.status = status};  // an argument may be the old message
    (void)vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    *error = fresh;
  }
  return status;
}

hlo_status hlo_fail(hlo_error *error, hlo_status status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  hlo_fail_with_list(error, status, format, arguments);
  va_end(arguments);
  return status;
}
