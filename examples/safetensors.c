// A safetensors file is a little-endian u64, a JSON header of that many bytes, and then the data.
#include "safetensors.h"

#include <endian.h>
#include <err.h>
#include <fcntl.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct safetensors {
  const char *path;
  char *bytes;
  int64_t size, data_start;
  json_t *header;
};

safetensors *safetensors_open(const char *path) {
  struct stat status;
  uint64_t length = 0;
  int descriptor = open(path, O_RDONLY);
  if (descriptor < 0 || fstat(descriptor, &status)) err(1, "%s", path);
  bool has_length = status.st_size >= 8 && read(descriptor, &length, 8) == 8;
  length = le64toh(length);
  if (!has_length || length > (uint64_t)status.st_size - 8)
    errx(1, "%s: not a safetensors file, or cut short", path);
  char *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  safetensors *file = malloc(sizeof *file);
  if (bytes == MAP_FAILED || !file) err(1, "%s", path);
  close(descriptor);

  json_error_t error;
  json_t *header = json_loadb(bytes + 8, length, JSON_REJECT_DUPLICATES, &error);
  if (!header) errx(1, "%s: bad header: %s", path, error.text);
  *file = (safetensors){path, bytes, status.st_size, 8 + (int64_t)length, header};
  return file;
}

void safetensors_close(safetensors *file) {
  json_decref(file->header);
  munmap(file->bytes, (size_t)file->size);
  free(file);
}

bool safetensors_has(const safetensors *file, const char *name) {
  return json_object_get(file->header, name);
}

static hlo_type type_named(const char *name) {
  static const char *const names[] = {
      [HLO_F16] = "F16", [HLO_BF16] = "BF16", [HLO_F32] = "F32", [HLO_F64] = "F64"};
  for (hlo_type type = HLO_F16; type <= HLO_F64; type++)
    if (!strcmp(name, names[type])) return type;
  return HLO_INVALID_TYPE;
}

// Fills in the rank and the dimensions, and returns the tensor's bytes; -1 for a bad shape.
static int64_t read_shape(const json_t *shape, tensor *t) {
  if (!json_is_array(shape) || json_array_size(shape) > HLO_MAX_RANK) return -1;
  int64_t bytes = hlo_type_size(t->type);
  for (t->rank = 0; t->rank < (int)json_array_size(shape); t->rank++) {
    const json_t *length = json_array_get(shape, (size_t)t->rank);
    t->dims[t->rank] = json_is_integer(length) ? json_integer_value(length) : -1;
    if (t->dims[t->rank] < 0 || __builtin_mul_overflow(bytes, t->dims[t->rank], &bytes)) return -1;
  }
  return bytes;
}

tensor safetensors_get(const safetensors *file, const char *name) {
  const char *dtype;
  json_t *entry = json_object_get(file->header, name), *shape;
  json_int_t begin, end;
  json_error_t error;
  if (!entry) errx(1, "%s: no tensor is called %s", file->path, name);
  if (json_unpack_ex(entry, &error, 0, "{s:s, s:o, s:[II!]}", "dtype", &dtype, "shape", &shape,
                     "data_offsets", &begin, &end))
    errx(1, "%s: %s: %s", file->path, name, error.text);

  tensor t = {.type = type_named(dtype)};
  if (!t.type) errx(1, "%s: %s holds %s, not floats of 16 bits or more", file->path, name, dtype);
  if (begin < 0 || end < begin || end > file->size - file->data_start)
    errx(1, "%s: %s lies outside the file", file->path, name);
  if (read_shape(shape, &t) != end - begin)
    errx(1, "%s: the shape of %s does not match its offsets", file->path, name);
  t.elements = file->bytes + file->data_start + begin;
  return t;
}
