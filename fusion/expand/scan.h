// Recognising a reduce-window that is a scan.
#ifndef HLO_FUSION_EXPAND_SCAN_H
#define HLO_FUSION_EXPAND_SCAN_H

#include "hlo/graph.h"

// The one axis over which each window reaches from its element to an end, or -1.
int hlo_scanned_axis(const hlo_op *op);

#endif
