// Telling whether two modules compute the same thing in the same way.
#ifndef HLO_HLO_FINGERPRINT_H
#define HLO_HLO_FINGERPRINT_H

#include "base/digest.h"
#include "base/job.h"
#include "hlo/graph.h"

// Covers the ops, shapes, attributes, constants and callees; not names, labels or the targets of
// custom calls.
hlo_digest hlo_fingerprint(hlo_job *job, const hlo_module *module);

#endif
