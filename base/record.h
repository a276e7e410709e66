// Compiled code as plain data, which another process can load: a list of byte strings.
#ifndef HLO_BASE_RECORD_H
#define HLO_BASE_RECORD_H

#include "base/job.h"

// `at` need not be aligned.
typedef struct hlo_bytes {
  const void *at;
  size_t size;
} hlo_bytes;

typedef HLO_LIST(hlo_bytes) hlo_record;

#endif
