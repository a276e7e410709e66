// Making, comparing and describing shapes.
#include "hlo/shape.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"

// Tuples share their elements, so a few ops could otherwise make one too large ever to walk.
enum { MAX_NESTED_COUNT = 1 << 22 };

static hlo_status keep(hlo_arena *arena, const hlo_shape *shape, const hlo_shape **out,
                       hlo_error *error) {
  if (shape->dims || shape->tuple) *out = hlo_arena_copy(arena, shape, 1, sizeof *shape);
  return *out ? HLO_OK : hlo_fail(error, HLO_OUT_OF_MEMORY, "out of memory");
}

hlo_status hlo_shape_array(hlo_arena *arena, hlo_type type, int rank, const int64_t *dims,
                           const hlo_shape **out, hlo_error *error) {
  *out = NULL;
  if (!hlo_type_in(type, rank ? HLO_ANY_TYPE : HLO_ANY_LEAF))
    return hlo_fail(error, HLO_INVALID_ARGUMENT, "%d is not an element type", (int)type);
  if (rank < 0 || rank > HLO_MAX_RANK)
    return hlo_fail(error, HLO_INVALID_ARGUMENT, "rank %d is not from 0 to %d", rank, HLO_MAX_RANK);
  if (rank && !dims) return hlo_fail(error, HLO_INVALID_ARGUMENT, "the dimensions are NULL");

  hlo_shape shape = {.type = type,
                     .rank = rank,
                     .dims = dims,
                     .element_count = type != HLO_TOKEN,
                     .leaf_count = 1};
  int64_t span = hlo_type_size(type);  // leaves out zeros, so that an empty array's strides fit too
  for (int i = 0; i < rank; i++) {
    if (dims[i] < 0 || (dims[i] && __builtin_mul_overflow(span, dims[i], &span)))
      return hlo_fail(error, HLO_INVALID_ARGUMENT, "%s %s", HLO_SHAPE_TEXT(&shape),
                      dims[i] < 0 ? "has a negative dimension" : "is too large");
    shape.element_count *= dims[i];
  }
  shape.dims = hlo_arena_copy(arena, dims, (size_t)rank, sizeof *dims);
  return keep(arena, &shape, out, error);
}

hlo_status hlo_shape_tuple(hlo_arena *arena, int count, const hlo_shape *const *elements,
                           const hlo_shape **out, hlo_error *error) {
  *out = NULL;
  if (count < 0) return hlo_fail(error, HLO_INVALID_ARGUMENT, "a tuple of %d elements", count);
  hlo_shape shape = {.type = HLO_TUPLE, .tuple_count = count, .depth = 1};
  for (int i = 0; i < count; i++) {
    shape.leaf_count += elements[i]->leaf_count;
    shape.nested_count += elements[i]->nested_count + 1;
    if (shape.depth <= elements[i]->depth) shape.depth = elements[i]->depth + 1;
    if (shape.nested_count > MAX_NESTED_COUNT)
      return hlo_fail(error, HLO_INVALID_ARGUMENT, "a tuple holds more than %d values",
                      MAX_NESTED_COUNT);
  }
  if (shape.depth > HLO_MAX_DEPTH)
    return hlo_fail(error, HLO_INVALID_ARGUMENT, "tuples nest more than %d deep", HLO_MAX_DEPTH);
  shape.tuple = hlo_arena_copy(arena, elements, (size_t)count, sizeof(hlo_shape *));
  return keep(arena, &shape, out, error);
}

bool hlo_shape_same_dims(const hlo_shape *a, const hlo_shape *b) {
  if (a->rank != b->rank) return false;
  return !a->rank || !memcmp(a->dims, b->dims, (size_t)a->rank * sizeof *a->dims);
}

bool hlo_shape_equal(const hlo_shape *a, const hlo_shape *b) {
  if (a == b) return true;
  if (a->type != b->type || a->tuple_count != b->tuple_count) return false;
  for (int i = 0; i < a->tuple_count; i++)
    if (!hlo_shape_equal(a->tuple[i], b->tuple[i])) return false;
  return hlo_shape_same_dims(a, b);
}

void hlo_shape_flatten(const hlo_shape *shape, const hlo_shape **leaves) {
  if (shape->type != HLO_TUPLE) *leaves = shape;
  for (int i = 0, done = 0; i < shape->tuple_count; done += shape->tuple[i++]->leaf_count)
    if (shape->tuple[i]->leaf_count) hlo_shape_flatten(shape->tuple[i], leaves + done);
}

hlo_type hlo_shape_type(const hlo_shape *shape) { return shape ? shape->type : HLO_INVALID_TYPE; }
int hlo_shape_rank(const hlo_shape *shape) { return shape ? shape->rank : 0; }
const int64_t *hlo_shape_dims(const hlo_shape *shape) { return shape ? shape->dims : NULL; }
int64_t hlo_shape_element_count(const hlo_shape *shape) { return shape ? shape->element_count : 0; }
int hlo_shape_tuple_count(const hlo_shape *shape) { return shape ? shape->tuple_count : 0; }

int64_t hlo_shape_bytes(const hlo_shape *shape) {
  return shape ? shape->element_count * hlo_type_size(shape->type) : 0;
}

const hlo_shape *hlo_shape_tuple_element(const hlo_shape *shape, int index) {
  return index >= 0 && index < hlo_shape_tuple_count(shape) ? shape->tuple[index] : NULL;
}

// The unwritten part of a buffer; `room` counts the byte for the NUL.
typedef struct {
  char *at;
  size_t room;
} cursor;

static void append(cursor *c, const char *text) {
  for (; *text && c->room > 1; c->room--) *c->at++ = *text++;
  *c->at = '\0';
}

static void append_shape(cursor *c, const hlo_shape *shape) {
  bool tuple = shape->type == HLO_TUPLE;
  if (!tuple) append(c, hlo_type_name(shape->type));
  append(c, tuple ? "(" : "[");
  for (int i = 0; i < shape->tuple_count && c->room > 1; i++) {
    if (i) append(c, ", ");
    append_shape(c, shape->tuple[i]);
  }
  for (int i = 0; i < shape->rank; i++) {
    char number[24];
    (void)snprintf(number, sizeof number, "%s%" PRId64, i ? "," : "", shape->dims[i]);
    append(c, number);
  }
  append(c, tuple ? ")" : "]");
}

const char *hlo_shape_format(const hlo_shape *shape, char *text, size_t size) {
  if (!text || !size) return text;
  *text = '\0';
  if (shape) append_shape(&(cursor){text, size}, shape);
  return text;
}
