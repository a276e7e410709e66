// The reader of StableHLO's portable bytecode, which is MLIR's bytecode in the VHLO dialect:
//   bytecode_container.c  numbers, sections, and the tables that the program refers to
//   bytecode_values.c     types and attributes
//   bytecode_versions.c   the attributes that each version of an op has
//   bytecode_program.c    functions, regions and operations
// It spells the program as StableHLO text, so that one reader gives every op its meaning. The
// elements of constants are not spelled: the text refers to their place in the bytecode.
#ifndef HLO_FORMATS_BYTECODE_H
#define HLO_FORMATS_BYTECODE_H

#include "base/text.h"
#include "formats/lexer.h"

static inline bool hlo_is_bytecode(const char *bytes, size_t size) {
  return size >= 4 && !memcmp(bytes, "ML\xEFR", 4);
}

// The start of the program's text. `bytes` must last as long as the job.
hlo_lexer hlo_bytecode_open(hlo_job *job, const char *name, const char *bytes, size_t size);

// ---- For bytecode_*.c

// The versions of the container, each named for what it added.
enum {
  HLO_BYTECODE_DIALECT_VERSIONS = 1,
  HLO_BYTECODE_NESTED_SECTIONS = 2,
  HLO_BYTECODE_USE_ORDERS = 3,
  HLO_BYTECODE_OPTIONAL_LOCATIONS = 4,
  HLO_BYTECODE_PROPERTIES = 5,
  HLO_BYTECODE_NEWEST = 6
};

// The unread part of a range of bytes. Reading past its end ends the job.
typedef struct hlo_cursor {
  struct hlo_bytecode *file;
  const char *at, *end;
} hlo_cursor;

typedef enum { HLO_DIALECT_OTHER, HLO_DIALECT_BUILTIN, HLO_DIALECT_VHLO } hlo_dialect;

// An attribute or a type. It is decoded only when it is wanted.
typedef struct hlo_bytecode_entry {
  hlo_cursor bytes;
  hlo_dialect dialect;  // OTHER, too, for one that is stored as text
  hlo_token spelling;   // of a type, once it has been printed
} hlo_bytecode_entry;

// `properties` are the names of its attributes in the order that they are stored, each followed by
// a space. StableHLO keeps those that start with '+' or '*' in one attribute, which `groups` opens.
typedef struct hlo_vhlo_version {
  const char *name, *properties, *groups[2];
} hlo_vhlo_version;

typedef struct hlo_bytecode_op {
  const char *name;                 // in the text
  const hlo_vhlo_version *version;  // NULL if it has no attribute that we need
} hlo_bytecode_op;

typedef struct hlo_bytecode {
  hlo_job *job;
  const char *name, *start;
  uint64_t version;
  HLO_LIST(hlo_token) strings;
  HLO_LIST(hlo_bytecode_op) ops;
  HLO_LIST(hlo_bytecode_entry) attributes, types;
  HLO_LIST(hlo_cursor) properties;
  hlo_cursor program;
  hlo_text text;
  size_t text_limit;
  int depth;
} hlo_bytecode;

hlo_bytecode *hlo_bytecode_index(hlo_job *job, const char *name, const char *bytes, size_t size);
hlo_bytecode_op hlo_bytecode_find_op(hlo_job *job, hlo_token dialect, hlo_token name);

// Ends the job with "name: damaged bytecode at byte N: <what>".
_Noreturn void hlo_cursor_fail(const hlo_cursor *in, const char *what);
hlo_cursor hlo_cursor_bytes(hlo_cursor *in, uint64_t size);
unsigned hlo_cursor_byte(hlo_cursor *in);
uint64_t hlo_cursor_number(hlo_cursor *in);
int64_t hlo_cursor_signed(hlo_cursor *in);
// A number whose lowest bit is a flag.
uint64_t hlo_cursor_flagged(hlo_cursor *in, bool *flag);
// `number`, if it is below `count`.
int hlo_cursor_index(const hlo_cursor *in, uint64_t number, int count);
// `number`, if that many items of a byte or more can follow.
int hlo_cursor_count(const hlo_cursor *in, uint64_t number);
hlo_cursor hlo_cursor_section(hlo_cursor *in, unsigned *id);

// The entry of one of the file's tables whose index comes next.
#define HLO_CURSOR_ENTRY(in, table) \
  ((in)->file->table.at + hlo_cursor_index(in, hlo_cursor_number(in), (in)->file->table.count))

// Bracket the printing of whatever may nest. Entries may share their parts or contain themselves,
// so this bounds both the depth and the length of the text.
void hlo_bytecode_enter(const hlo_cursor *in);
static inline void hlo_bytecode_leave(const hlo_cursor *in) { in->file->depth--; }

static inline void hlo_bytecode_put(hlo_bytecode *file, const char *chars) {
  hlo_text_append(&file->text, chars, strlen(chars));
}

void hlo_bytecode_print_type(hlo_bytecode_entry *type);
// "(a, b)", from a count and that many types.
void hlo_bytecode_print_types(hlo_cursor *in);
void hlo_bytecode_print_attribute(const hlo_bytecode_entry *attribute);
// The same, but shorter for a list of integers, which StableHLO does not keep as a tensor.
void hlo_bytecode_print_property(const hlo_bytecode_entry *attribute);
// Whether it is an empty array or the type `none`, which stand for an absent attribute.
bool hlo_bytecode_is_absent(const hlo_bytecode_entry *attribute);

// Each of these ends the job if the attribute is of another kind.
hlo_token hlo_bytecode_string(const hlo_bytecode_entry *attribute);
// At the count of an array's attributes, or of a dictionary's pairs of a name and a value.
hlo_cursor hlo_bytecode_array(const hlo_bytecode_entry *attribute);
hlo_cursor hlo_bytecode_dictionary(const hlo_bytecode_entry *attribute);
// At the count of the result types of a function's type.
hlo_cursor hlo_bytecode_result_types(const hlo_bytecode_entry *attribute);

#endif
