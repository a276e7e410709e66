// The custom calls that only place or lay out their operands. On one device, each is the identity.
#ifndef HLO_FORMATS_ANNOTATIONS_H
#define HLO_FORMATS_ANNOTATIONS_H

#include "formats/lexer.h"

static inline bool hlo_is_annotation(hlo_token target) {
  static const char *const targets[] = {"Sharding",
                                        "SPMDFullToShardShape",
                                        "SPMDShardToFullShape",
                                        "LayoutConstraint",
                                        "annotate_device_placement",
                                        "xla.sdy.FuncResultSharding",
                                        "xla.sdy.GlobalToLocalShape",
                                        "xla.sdy.LocalToGlobalShape"};
  for (int i = 0; i < HLO_COUNT(targets); i++)
    if (hlo_token_is(target, targets[i])) return true;
  return false;
}

#endif
