// Reductions down columns, and the broadcasts that spread their results back.
#ifndef HLO_FUSION_COLUMNS_H
#define HLO_FUSION_COLUMNS_H

#include "hlo/graph.h"

// An array seen as [batches, height, count, width]: each of its batches * count columns is
// height * width elements. The height is over 1, or else the columns would be rows.
typedef struct hlo_columns {
  int64_t batches, height, count, width;
} hlo_columns;

// Of a reduce's operand or a broadcast's result. All 0 if the op has not one value for each column.
hlo_columns hlo_columns_of(const hlo_op *op);

static inline bool hlo_same_columns(hlo_columns a, hlo_columns b) {
  return a.batches == b.batches && a.height == b.height && a.count == b.count && a.width == b.width;
}

// Columns that are taller than this and one element wide do not stay in the cache in blocks.
enum { HLO_TALLEST_KEPT_COLUMN = 1024 };

#endif
