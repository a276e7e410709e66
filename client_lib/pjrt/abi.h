// Version 0.67 of the PJRT C API, as far as the plugin uses it. Only the layouts are PJRT's: the
// names are ours, and a pointer with the count that follows it is one member.
#ifndef HLO_CLIENT_LIB_PJRT_ABI_H
#define HLO_CLIENT_LIB_PJRT_ABI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A host decides by this number what it calls, and some later functions may not fail.
enum { PJRT_MAJOR_VERSION = 0, PJRT_MINOR_VERSION = 67 };

// A client has one device and one memory, so it also stands for those, and for their description.
typedef struct pjrt_client pjrt_client;
// It stands for a loaded executable too.
typedef struct pjrt_executable pjrt_executable;
typedef struct pjrt_buffer pjrt_buffer;
typedef struct pjrt_error pjrt_error;
typedef struct pjrt_event pjrt_event;

// The callee owns the error, which is NULL on success.
typedef void pjrt_callback(pjrt_error *error, void *context);

enum {
  PJRT_INVALID_ARGUMENT = 3,
  PJRT_NOT_FOUND = 5,
  PJRT_ALREADY_EXISTS = 6,
  PJRT_RESOURCE_EXHAUSTED = 8,
  PJRT_UNIMPLEMENTED = 12,
  PJRT_INTERNAL = 13,
};

// The host will not change the data for as long as the buffer lives.
enum { PJRT_IMMUTABLE_ZERO_COPY = 2 };

// Every struct that crosses the interface starts so.
typedef struct pjrt_header {
  size_t size;
  const void *extensions;
} pjrt_header;

typedef struct pjrt_text {
  const char *at;
  size_t length;
} pjrt_text;

typedef struct pjrt_ints {
  const int64_t *at;
  size_t count;
} pjrt_ints;

// Devices or memories.
typedef struct pjrt_places {
  pjrt_client *const *at;
  size_t count;
} pjrt_places;

typedef struct pjrt_named_value {
  pjrt_header header;
  pjrt_text name;
  enum { PJRT_STRING, PJRT_INT, PJRT_INT_LIST, PJRT_FLOAT, PJRT_BOOL } kind;
  union {
    pjrt_text string;
    int64_t integer;
    pjrt_ints list;
    bool flag;
  };
} pjrt_named_value;

typedef struct pjrt_program {
  pjrt_header header;
  pjrt_text code, format;
} pjrt_program;

typedef struct pjrt_layout {
  pjrt_header header, inner_header;
  pjrt_ints list;  // the dimensions from minor to major, or their strides in bytes
  const void *tile_dims, *tile_ranks;
  size_t tile_count;
  enum { PJRT_TILED, PJRT_STRIDED } kind;
} pjrt_layout;

typedef struct pjrt_execute_options {
  pjrt_header header;
  void *send_callbacks, *receive_callbacks;
  size_t send_count, receive_count;
  int launch_id;
  pjrt_ints kept_arguments;  // which are not to be donated
} pjrt_execute_options;

// Starts the definition of a function of the table, whose arguments and outputs are in `a`.
#define PJRT_FUNCTION(name) pjrt_error *pjrt_##name(struct pjrt_##name##_arguments *a)

#define PJRT_SERVED(name, members) \
  struct pjrt_##name##_arguments { \
    pjrt_header header;            \
    members                        \
  };                               \
  PJRT_FUNCTION(name);
#define PJRT_REFUSED(name)
#include "client_lib/pjrt/functions.def"
#undef PJRT_SERVED
#undef PJRT_REFUSED

#endif
