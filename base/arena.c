#include "base/arena.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { SMALLEST_CHUNK = 1 << 10, LARGEST_CHUNK = 1 << 20 };

typedef struct hlo_arena_chunk {
  struct hlo_arena_chunk *previous;
  max_align_t bytes[];
} chunk;

typedef struct hlo_arena_cleanup {
  struct hlo_arena_cleanup *previous;
  void (*release)(void *);
  void *object;
} cleanup;

static void *add_chunk(hlo_arena *arena, size_t bytes) {
  chunk *added = malloc(sizeof *added + bytes);
  if (!added) return NULL;
  added->previous = arena->chunks;
  arena->chunks = added;
  arena->total_bytes += bytes;
  return added->bytes;
}

static void *reserve(hlo_arena *arena, size_t count, size_t size) {
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 2) return NULL;
  bytes = bytes ? (bytes + alignof(max_align_t) - 1) & -alignof(max_align_t) : alignof(max_align_t);
  if (bytes > arena->free_bytes) {
    size_t next = arena->total_bytes < LARGEST_CHUNK ? arena->total_bytes + SMALLEST_CHUNK
                                                     : (size_t)LARGEST_CHUNK;
    if (bytes > next / 2) return add_chunk(arena, bytes);
    char *fresh = add_chunk(arena, next);
    if (!fresh) return NULL;
    arena->free = fresh;
    arena->free_bytes = next;
  }
  void *memory = arena->free;
  arena->free += bytes;
  arena->free_bytes -= bytes;
  return memory;
}

void *hlo_arena_allocate(hlo_arena *arena, size_t count, size_t size) {
  void *memory = reserve(arena, count, size);
  return memory ? memset(memory, 0, count * size) : NULL;
}

void *hlo_arena_copy(hlo_arena *arena, const void *items, size_t count, size_t size) {
  void *memory = reserve(arena, count, size);
  return memory && count ? memcpy(memory, items, count * size) : memory;
}

bool hlo_arena_adopt(hlo_arena *arena, void (*release)(void *), void *object) {
  cleanup *added =
      hlo_arena_copy(arena, &(cleanup){arena->cleanups, release, object}, 1, sizeof(cleanup));
  if (!added) {
    release(object);
    return false;
  }
  arena->cleanups = added;
  return true;
}

void hlo_arena_free(hlo_arena *arena) {
  hlo_arena doomed = *arena;  // the arena may live in its own memory
  *arena = (hlo_arena){0};
  for (cleanup *c = doomed.cleanups; c; c = c->previous) c->release(c->object);
  while (doomed.chunks) {
    chunk *previous = doomed.chunks->previous;
    free(doomed.chunks);
    doomed.chunks = previous;
  }
}
