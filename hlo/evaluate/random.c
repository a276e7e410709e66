// Random bits as XLA lays them out, from the generators of Salmon et al., "Parallel random numbers:
// as easy as 1, 2, 3". The state's first 64 bits are the key, and the rest a counter of blocks.
// An element narrower than 32 bits is the low bits of a word.
#include <string.h>

#include "hlo/evaluate/step.h"

static uint64_t join(uint32_t low, uint32_t high) { return (uint64_t)high << 32 | low; }

// Threefry-2x32 with 20 rounds.
static uint64_t three_fry(uint64_t key, uint64_t counter) {
  static const int rotations[] = {13, 15, 26, 6, 17, 29, 16, 24};
  uint32_t keys[] = {(uint32_t)key, (uint32_t)(key >> 32),
                     (uint32_t)(key ^ key >> 32) ^ 0x1bd11bda};
  uint32_t x = (uint32_t)counter + keys[0], y = (uint32_t)(counter >> 32) + keys[1];
  for (uint32_t round = 1; round <= 20; round++) {
    int rotation = rotations[(round - 1) % 8];
    x += y;
    y = (y << rotation | y >> (32 - rotation)) ^ x;
    if (round % 4) continue;
    x += keys[round / 4 % 3];
    y += keys[(round / 4 + 1) % 3] + round / 4;
  }
  return join(x, y);
}

// Half of a block of Philox-4x32 with 10 rounds.
static uint64_t philox(uint64_t key, uint64_t low, uint64_t high, bool second_half) {
  uint32_t keys[] = {(uint32_t)key, (uint32_t)(key >> 32)};
  for (int round = 0; round < 10; round++) {
    uint64_t a = (low & UINT32_MAX) * 0xd2511f53, b = (high & UINT32_MAX) * 0xcd9e8d57;
    low = join((uint32_t)((b ^ low) >> 32) ^ keys[0], (uint32_t)b);
    high = join((uint32_t)((a ^ high) >> 32) ^ keys[1], (uint32_t)a);
    keys[0] += 0x9e3779b9;
    keys[1] += 0xbb67ae85;
  }
  return second_half ? high : low;
}

// The two words of a block are neighbours along the first even dimension, or else the longest.
static int paired_dimension(const hlo_shape *shape) {
  int longest = 0;
  for (int d = 0; d < shape->rank; d++) {
    if (shape->dims[d] % 2 == 0) return d;
    if (shape->dims[d] > shape->dims[longest]) longest = d;
  }
  return longest;
}

static void fill_three_fry(const hlo_shape *shape, void *elements, uint64_t *state) {
  if (!shape->element_count) return;
  int words = hlo_type_size(shape->type) == 8 ? 1 : 2, d = paired_dimension(shape);
  int64_t length = shape->rank ? shape->dims[d] : 1, stride = hlo_index_stride(shape, d);
  int64_t blocks = (length + words - 1) / words;  // along that dimension
  for (int64_t i = 0; i < shape->element_count; i++) {
    int64_t along = i / stride % length;
    int64_t block = (i / stride / length * blocks + along / words) * stride + i % stride;
    uint64_t bits = three_fry(state[0], state[1] + (uint64_t)block);
    hlo_element_store(shape->type, elements, i, bits >> 32 * (along % words));
  }
  state[1] += (uint64_t)(shape->element_count / length * blocks);
}

static void fill_philox(const hlo_shape *shape, void *elements, uint64_t *state) {
  int words = hlo_type_size(shape->type) == 8 ? 1 : 2;  // in half a block
  for (int64_t i = 0; i < shape->element_count; i++) {
    uint64_t bits = philox(state[0], state[1], state[2], i / words % 2);
    hlo_element_store(shape->type, elements, i, bits >> 32 * (i % words));
    bool ends_block = (i + 1) % (2 * words) == 0 || i + 1 == shape->element_count;
    if (ends_block && ++state[1] == 0) state[2]++;
  }
}

void hlo_evaluate_rng(hlo_step *s) {
  size_t bytes = (size_t)hlo_shape_bytes(hlo_step_shape(s, 0));
  uint64_t state[3];
  memcpy(state, s->operands[0], bytes);
  if (bytes < sizeof state) state[2] = state[0];  // the key doubles as the counter's high half
  if (hlo_op_number(s->op, HLO_RNG_ALGORITHM) == HLO_RNG_THREE_FRY)
    fill_three_fry(hlo_step_shape(s, 1), s->results[1], state);
  else
    fill_philox(hlo_step_shape(s, 1), s->results[1], state);
  memcpy(s->results[0], state, bytes);
}
