// What the collectives of either text mean. A text has a grid of replicas and partitions, and
// hlofuse one row of processes, which stand for whichever of the two there are several of.
#ifndef HLO_FORMATS_COLLECTIVES_H
#define HLO_FORMATS_COLLECTIVES_H

#include "builder/collectives.h"
#include "formats/lexer.h"

// As the module's header says; 0 if it does not.
typedef struct hlo_grid {
  int64_t replicas, partitions;
} hlo_grid;

typedef struct hlo_written_collective {
  hlo_collective collective;  // with the groups as they are written
  bool has_channel, has_global_ids;
} hlo_written_collective;

// `name` is the opcode, with '-' or '_'. HLO_OPCODE_COUNT if it is not a collective's.
hlo_opcode hlo_collective_opcode(hlo_token name);
// Puts the groups in terms of processes. False if no process meets another.
bool hlo_place_collective(const hlo_lexer *place, hlo_grid grid, hlo_written_collective *written);
// Builds it with the size of a group that its shapes imply; or as it is when no process meets
// another.
hlo_op *hlo_collective_giving(hlo_op *x, hlo_collective c, const hlo_shape *result);
hlo_op *hlo_collective_alone(hlo_op *x, const hlo_collective *c);
hlo_op *hlo_grid_id(const hlo_lexer *place, hlo_builder *b, hlo_grid grid, bool of_partition);

#endif
