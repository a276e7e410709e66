// Reads float tensors from a safetensors file. A bad file ends the program with a message.
#ifndef EXAMPLES_SAFETENSORS_H
#define EXAMPLES_SAFETENSORS_H

#include <hlofuse/core.h>

typedef struct safetensors safetensors;

typedef struct {
  hlo_type type;
  int rank;
  int64_t dims[HLO_MAX_RANK];
  const void *elements;  // not aligned; they last until the file is closed
} tensor;

safetensors *safetensors_open(const char *path);
void safetensors_close(safetensors *file);
bool safetensors_has(const safetensors *file, const char *name);
tensor safetensors_get(const safetensors *file, const char *name);

#endif
