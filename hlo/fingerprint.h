// Telling whether two modules compute the same thing in the same way.
#ifndef HLO_HLO_FINGERPRINT_H
#define HLO_HLO_FINGERPRINT_H

#include "base/digest.h"
#include "base/job.h"
#include "base/map.h"
#include "hlo/graph.h"

// A module's distinct custom calls, numbered alike in all modules of one fingerprint.
typedef struct hlo_call_list {
  HLO_LIST(const hlo_custom *) customs;
  hlo_map numbers;  // by address
} hlo_call_list;

// Adds the call if it is new.
int hlo_call_number(hlo_job *job, hlo_call_list *calls, const hlo_custom *custom);

// Covers the ops, shapes, attributes, constants and callees; not names or labels. Of custom calls
// it covers what the code around them depends on, not what they do, and adds them to `calls`.
hlo_digest hlo_fingerprint_with_calls(hlo_job *job, const hlo_module *module, hlo_call_list *calls);

static inline hlo_digest hlo_fingerprint(hlo_job *job, const hlo_module *module) {
  return hlo_fingerprint_with_calls(job, module, &(hlo_call_list){0});
}

#endif
