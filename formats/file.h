// Files, in a job.
#ifndef HLO_FORMATS_FILE_H
#define HLO_FORMATS_FILE_H

#include <stdio.h>

#include "base/job.h"

// Opens as fopen does. The job closes the file.
FILE *hlo_file_open(hlo_job *job, const char *path, const char *mode);
// Ends the job with the reason in errno.
_Noreturn void hlo_file_fail(hlo_job *job, const char *path);
// The whole file, which may be a pipe, followed by a NUL.
char *hlo_file_read(hlo_job *job, const char *path, size_t *length);

#endif
