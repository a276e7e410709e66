// Text that grows, in a job's memory.
#ifndef HLO_BASE_TEXT_H
#define HLO_BASE_TEXT_H

#include "base/job.h"

// Starts as {.job = job}. Once anything is printed, `chars` ends in a NUL.
typedef struct hlo_text {
  hlo_job *job;
  char *chars;
  size_t length, capacity;
} hlo_text;

void hlo_print(hlo_text *text, const char *format, ...) HLO_PRINTF(2);
void hlo_text_append(hlo_text *text, const char *chars, size_t length);
// A formatted string in the job's memory.
char *hlo_format(hlo_job *job, const char *format, ...) HLO_PRINTF(2);
// A copy for the user, who frees it with hlo_string_destroy. Make it the job's last step.
char *hlo_text_export(const hlo_text *text);

#endif
