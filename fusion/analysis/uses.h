// How often, and where, a kernel reads the elements of a value.
#ifndef HLO_FUSION_ANALYSIS_USES_H
#define HLO_FUSION_ANALYSIS_USES_H

#include "fusion/analysis/columns.h"
#include "fusion/rewrite.h"

// A read is *aligned* if, however the kernel's results are cut into
// equal rows, each row of them needs only its own row of the value.
typedef struct hlo_use {
  bool aligned;
  double spread;        // elements read by aligned broadcasts, which a row may share
  double stray;         // elements read elsewhere
  bool scattered;       // in an order that suits only an array in memory
  hlo_columns columns;  // not 0 if each stray read spreads a value over its own column of these
} hlo_use;

static inline int64_t hlo_count_of(const hlo_op *op) {
  return hlo_first_array(op->shape)->element_count;
}
static inline double hlo_elements_read(hlo_use u, int64_t count) {
  return u.stray + u.spread + (u.aligned ? (double)count : 0);
}

// Readers in step share their elements; others each compute their own.
void hlo_use_add(hlo_use *total, hlo_use more, bool in_step);
// By id: the uses of a fusion's ops, given that of its results.
const hlo_use *hlo_find_uses(hlo_job *job, const hlo_module *body, hlo_use of_results);
// Whether the op is a reduce over its operand's last dimensions.
bool hlo_reduces_rows(const hlo_op *op);

#endif
