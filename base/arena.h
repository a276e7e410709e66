// Memory that is freed all at once, and the things that are released along with it.
#ifndef HLO_BASE_ARENA_H
#define HLO_BASE_ARENA_H

#include <stdbool.h>
#include <stddef.h>

// A zeroed arena is empty and ready.
typedef struct hlo_arena {
  struct hlo_arena_cleanup *cleanups;
  struct hlo_arena_chunk *chunks;
  char *free;
  size_t free_bytes, total_bytes;
} hlo_arena;

// Zeroed memory for `count` items, aligned for any type; NULL if there is none.
void *hlo_arena_allocate(hlo_arena *arena, size_t count, size_t size);
void *hlo_arena_copy(hlo_arena *arena, const void *items, size_t count, size_t size);

// Has the arena call release(object), newest first, when it is freed. If memory is exhausted, it
// releases the object at once and returns false.
bool hlo_arena_adopt(hlo_arena *arena, void (*release)(void *), void *object);

void hlo_arena_free(hlo_arena *arena);

#endif
