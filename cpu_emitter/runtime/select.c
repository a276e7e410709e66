// The k least keys of each row, by a stable radix sort. Candidates gather in a buffer. Whenever it
// fills, it is sorted and cut to k, and only keys below the last of those enter afterwards.
#include <stdbool.h>
#include <string.h>

#include "cpu_emitter/runtime/routines.h"

// An item is `words` words: a u32 key above its place, or a u64 key and then its place. Inlining
// makes that number a constant.
#define SPECIALISED static inline __attribute__((always_inline))

// Below this, a radix sort spends longer on its tables than an insertion sort on the items.
enum { LONGEST_INSERTED = 48, DIGITS = 256 };
// A workspace up to this size is on the stack, where each thread keeps reusing its own.
enum { STACK_BYTES = 64 << 10 };

static int64_t capacity_of(const hlo_rows *rows) {
  int64_t roomy = 2 * rows->result_length + LONGEST_INSERTED / 2;
  return roomy < rows->length ? roomy : rows->length;
}

static int64_t bytes_for(const hlo_rows *rows, int key_bytes) {
  return 2 * capacity_of(rows) * 2 * key_bytes;
}

int64_t hlo_select_workspace_bytes(const hlo_rows *rows, int key_bytes) {
  return bytes_for(rows, key_bytes) > STACK_BYTES ? bytes_for(rows, key_bytes) : 0;
}

SPECIALISED uint64_t key_of(int words, const uint64_t *item) {
  return words == 1 ? *item >> 32 : *item;
}

SPECIALISED void move(int words, uint64_t *to, const uint64_t *from) {
  for (int i = 0; i < words; i++) to[i] = from[i];
}

SPECIALISED void insertion_sort(int words, uint64_t *items, int64_t count) {
  for (int64_t i = 1; i < count; i++) {
    uint64_t item[2], *hole = items + i * words;
    move(words, item, hole);
    for (; hole > items && hole[-words] > *item; hole -= words) move(words, hole, hole - words);
    move(words, hole, item);
  }
}

// Returns whichever of the two arrays then holds the items.
SPECIALISED uint64_t *radix_sort(int words, uint64_t *items, uint64_t *spare, int64_t count) {
  uint32_t tables[8][DIGITS];
  memset(tables, 0, sizeof *tables * 4 * (size_t)words);
  for (int64_t i = 0; i < count; i++) {
    uint64_t key = key_of(words, items + i * words);
#pragma GCC unroll 8
    for (int byte = 0; byte < 4 * words; byte++) tables[byte][key >> 8 * byte & 255]++;
  }
  for (int byte = 0; byte < 4 * words; byte++) {
    uint32_t *next = tables[byte];
    int shift = 8 * byte + (words == 1 ? 32 : 0);
    if (next[*items >> shift & 255] == count) continue;
    for (uint32_t digit = 0, before = 0; digit < DIGITS; digit++) {
      uint32_t these = next[digit];
      next[digit] = before;
      before += these;
    }
#pragma GCC unroll 4
    for (const uint64_t *item = items; item < items + count * words; item += words)
      move(words, spare + (int64_t)next[*item >> shift & 255]++ * words, item);
    uint64_t *sorted = spare;
    spare = items;
    items = sorted;
  }
  return items;
}

SPECIALISED uint64_t load_key(int words, const void *keys, int64_t at) {
  return words == 1 ? ((const uint32_t *)keys)[at] : ((const uint64_t *)keys)[at];
}

// Returns the items, in one half of the workspace.
SPECIALISED uint64_t *select_row(int words, const hlo_rows *rows, const void *keys,
                                 uint64_t *workspace) {
  int64_t length = rows->length, capacity = capacity_of(rows), at = 0, count = 0;
  uint64_t *items = workspace, *other_half = workspace + capacity * words, limit = UINT64_MAX;
  for (;;) {
    for (; at < length && count < capacity; at++) {
      uint64_t key = load_key(words, keys, at), place = (uint64_t)at;
      if (key > limit) continue;
      move(words, items + count++ * words,
           (uint64_t[]){words == 1 ? key << 32 | place : key, place});
    }
    if (count <= LONGEST_INSERTED)
      insertion_sort(words, items, count);
    else
      items = radix_sort(words, items, items == workspace ? other_half : workspace, count);
    count = rows->result_length;
    uint64_t last = key_of(words, items + (count - 1) * words);
    if (at == length || !last) return items;
    limit = last - 1;
  }
}

SPECIALISED void select_rows(int words, void *const *buffers, int64_t first, int64_t end) {
  const hlo_rows rows = *(const hlo_rows *)buffers[HLO_ROUTINE_ROWS];
  uint64_t on_stack[STACK_BYTES / sizeof(uint64_t)];
  void *workspace = rows.workspace_bytes
                        ? (char *)buffers[HLO_ROUTINE_WORKSPACE] + first * rows.workspace_bytes
                        : memset(on_stack, 0, (size_t)bytes_for(&rows, 4 * words));
  const char *keys = buffers[HLO_ROUTINE_OPERAND];
  void *least = rows.result_count > 1 ? buffers[HLO_ROUTINE_RESULTS] : NULL;
  uint32_t *places = buffers[HLO_ROUTINE_RESULTS + rows.result_count - 1];
  for (int64_t row = first * rows.per_task; row < hlo_rows_end(&rows, end); row++) {
    const uint64_t *item =
        select_row(words, &rows, keys + row * rows.length * 4 * words, workspace);
    for (int64_t i = row * rows.result_length; i < (row + 1) * rows.result_length; i++) {
      if (least && words == 1) ((uint32_t *)least)[i] = (uint32_t)key_of(words, item);
      if (least && words == 2) ((uint64_t *)least)[i] = key_of(words, item);
      places[i] = (uint32_t)item[words - 1];
      item += words;
    }
  }
}

void hlo_select_u32(void *const *buffers, int64_t first, int64_t end, void *workspace) {
  (void)workspace;
  select_rows(1, buffers, first, end);
}

void hlo_select_u64(void *const *buffers, int64_t first, int64_t end, void *workspace) {
  (void)workspace;
  select_rows(2, buffers, first, end);
}
