#include "formats/file.h"

#include <errno.h>
#include <string.h>

static void close_file(void *file) { (void)fclose(file); }

void hlo_file_fail(hlo_job *job, const char *path) {
  hlo_job_fail(job, errno == ENOMEM ? HLO_OUT_OF_MEMORY : HLO_IO_ERROR, "%s: %s", path,
               strerror(errno));
}

FILE *hlo_file_open(hlo_job *job, const char *path, const char *mode) {
  if (!path) hlo_job_fail(job, HLO_INVALID_ARGUMENT, "the path is NULL");
  FILE *file = fopen(path, mode);
  if (!file) hlo_file_fail(job, path);
  hlo_job_adopt(job, close_file, file);
  return file;
}

char *hlo_file_read(hlo_job *job, const char *path, size_t *length) {
  FILE *file = hlo_file_open(job, path, "rbe");
  char *bytes = NULL;
  *length = 0;
  for (size_t capacity = 1 << 16;; capacity *= 4) {
    char *grown = HLO_NEW(job, char, capacity + 1);
    if (bytes) memcpy(grown, bytes, *length);
    bytes = grown;
    *length += fread(bytes + *length, 1, capacity - *length, file);
    if (ferror(file)) hlo_file_fail(job, path);
    if (feof(file)) return bytes;
  }
}
