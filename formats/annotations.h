// What both readers know of custom calls.
#ifndef HLO_FORMATS_ANNOTATIONS_H
#define HLO_FORMATS_ANNOTATIONS_H

#include "base/text.h"
#include "formats/lexer.h"

// Whether it only places or lays out its operands. On one device, that is the identity.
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

// The text of a backend_config that is no string, such as a dictionary.
static inline const char *hlo_config_text(hlo_lexer in) {
  const char *start = in.token.at;
  hlo_lexer_skip(&in);
  const char *end = in.token.at;
  while (end > start && strchr(" \t\r\n", end[-1])) end--;
  return hlo_format(in.job, "%.*s", (int)(end - start), start);
}

#endif
