// MLIR's bytecode container: numbers, sections, and the tables of strings, ops, attributes, types
// and properties. No table is longer than the bytes that describe it.
#include <limits.h>

#include "formats/bytecode.h"
#include "hlo/shape.h"

enum { STRINGS, DIALECTS, ENTRIES, ENTRY_SIZES, PROGRAM, PROPERTIES = 8, SECTION_COUNT };

// The text may be this many times as long as the bytecode, and this much more.
enum { TEXT_PER_BYTE = 256, TEXT_ALLOWANCE = 1 << 20 };

void hlo_cursor_fail(const hlo_cursor *in, const char *what) {
  hlo_job_fail(in->file->job, HLO_INVALID_ARGUMENT, "%s: damaged bytecode at byte %td: %s",
               in->file->name, in->at - in->file->start, what);
}

hlo_cursor hlo_cursor_bytes(hlo_cursor *in, uint64_t size) {
  if (size > (uint64_t)(in->end - in->at)) hlo_cursor_fail(in, "the data ends too soon");
  in->at += size;
  return (hlo_cursor){in->file, in->at - size, in->at};
}

unsigned hlo_cursor_byte(hlo_cursor *in) { return (unsigned char)*hlo_cursor_bytes(in, 1).at; }

// The first byte has as many trailing zero bits as there are further bytes.
uint64_t hlo_cursor_number(hlo_cursor *in) {
  unsigned first = hlo_cursor_byte(in);
  if (first & 1) return first >> 1;
  unsigned further = first ? (unsigned)__builtin_ctz(first) : 8;
  uint64_t rest = 0;
  memcpy(&rest, hlo_cursor_bytes(in, further).at, further);
  return first ? rest << (7 - further) | first >> (further + 1) : rest;
}

int64_t hlo_cursor_signed(hlo_cursor *in) {
  uint64_t zigzag = hlo_cursor_number(in);
  return (int64_t)(zigzag >> 1 ^ -(zigzag & 1));
}

uint64_t hlo_cursor_flagged(hlo_cursor *in, bool *flag) {
  uint64_t number = hlo_cursor_number(in);
  *flag = number & 1;
  return number >> 1;
}

int hlo_cursor_index(const hlo_cursor *in, uint64_t number, int count) {
  if (number >= (uint64_t)count) hlo_cursor_fail(in, "an index is out of range");
  return (int)number;
}

int hlo_cursor_count(const hlo_cursor *in, uint64_t number) {
  if (number > (uint64_t)(in->end - in->at) || number > INT_MAX / 2)
    hlo_cursor_fail(in, "a count is too large");
  return (int)number;
}

hlo_cursor hlo_cursor_section(hlo_cursor *in, unsigned *id) {
  enum { ALIGNED = 0x80 };
  unsigned first = hlo_cursor_byte(in);
  *id = first & ~(unsigned)ALIGNED;
  uint64_t size = hlo_cursor_number(in), alignment = first & ALIGNED ? hlo_cursor_number(in) : 1;
  if (!alignment || alignment & (alignment - 1))
    hlo_cursor_fail(in, "an alignment is not a power of two");
  hlo_cursor_bytes(in, -(uint64_t)(in->at - in->file->start) & (alignment - 1));
  return hlo_cursor_bytes(in, size);
}

void hlo_bytecode_enter(const hlo_cursor *in) {
  hlo_bytecode *file = in->file;
  if (file->depth++ > 2 * HLO_MAX_DEPTH) hlo_cursor_fail(in, "its parts nest too deeply");
  if (file->text.length > file->text_limit) hlo_cursor_fail(in, "its parts repeat too often");
}

// The sizes come last to first, and each counts a NUL.
static void read_strings(hlo_cursor in) {
  hlo_bytecode *file = in.file;
  file->strings.count = hlo_cursor_count(&in, hlo_cursor_number(&in));
  file->strings.at = HLO_NEW(file->job, hlo_token, file->strings.count);
  for (int i = file->strings.count; i--;) {
    int size = hlo_cursor_count(&in, hlo_cursor_number(&in));
    if (!size) hlo_cursor_fail(&in, "a string has no end");
    in.end -= size;
    file->strings.at[i] = (hlo_token){in.end, size - 1};
  }
}

typedef HLO_LIST(hlo_token) dialect_names;

// A string whose index has had a flag since version `flagged`.
static hlo_token read_name(hlo_cursor *in, uint64_t flagged, bool *flag) {
  *flag = false;
  uint64_t index =
      in->file->version >= flagged ? hlo_cursor_flagged(in, flag) : hlo_cursor_number(in);
  return in->file->strings.at[hlo_cursor_index(in, index, in->file->strings.count)];
}

static hlo_token read_dialect(hlo_cursor *in, dialect_names dialects) {
  return dialects.at[hlo_cursor_index(in, hlo_cursor_number(in), dialects.count)];
}

// The dialects' names, and then runs of ops of one dialect.
static dialect_names read_dialects(hlo_cursor in) {
  hlo_bytecode *file = in.file;
  dialect_names dialects = {0};
  bool flag;
  for (uint64_t left = hlo_cursor_number(&in); left; left--) {
    HLO_PUSH(file->job, dialects, read_name(&in, HLO_BYTECODE_DIALECT_VERSIONS, &flag));
    if (flag) hlo_cursor_section(&in, &(unsigned){0});
  }
  if (file->version >= HLO_BYTECODE_OPTIONAL_LOCATIONS) hlo_cursor_number(&in);  // the ops in all
  while (in.at < in.end) {
    hlo_token dialect = read_dialect(&in, dialects);
    for (uint64_t left = hlo_cursor_number(&in); left; left--) {
      hlo_token name = read_name(&in, HLO_BYTECODE_PROPERTIES, &flag);
      HLO_PUSH(file->job, file->ops, hlo_bytecode_find_op(file->job, dialect, name));
    }
  }
  return dialects;
}

// The attributes and then the types, in runs of one dialect.
static void read_entries(hlo_cursor sizes, hlo_cursor data, dialect_names dialects) {
  hlo_bytecode *file = sizes.file;
  file->attributes.count = hlo_cursor_count(&sizes, hlo_cursor_number(&sizes));
  file->types.count = hlo_cursor_count(&sizes, hlo_cursor_number(&sizes));
  int total = file->attributes.count + file->types.count;
  hlo_bytecode_entry *entries = HLO_NEW(file->job, hlo_bytecode_entry, total);
  file->attributes.at = entries;
  file->types.at = entries + file->attributes.count;
  for (int next = 0; next < total;) {
    hlo_token name = read_dialect(&sizes, dialects);
    hlo_dialect dialect = hlo_token_is(name, "vhlo")      ? HLO_DIALECT_VHLO
                          : hlo_token_is(name, "builtin") ? HLO_DIALECT_BUILTIN
                                                          : HLO_DIALECT_OTHER;
    int end = next + hlo_cursor_index(&sizes, hlo_cursor_number(&sizes), total - next + 1);
    for (; next < end; next++) {
      bool encoded;
      entries[next].bytes = hlo_cursor_bytes(&data, hlo_cursor_flagged(&sizes, &encoded));
      entries[next].dialect = encoded ? dialect : HLO_DIALECT_OTHER;
    }
  }
}

static void read_properties(hlo_cursor in) {
  for (uint64_t left = hlo_cursor_number(&in); left; left--)
    HLO_PUSH(in.file->job, in.file->properties, hlo_cursor_bytes(&in, hlo_cursor_number(&in)));
}

// The magic number, the version, and the name of the producer.
static void read_header(hlo_cursor *in) {
  hlo_bytecode *file = in->file;
  hlo_cursor_bytes(in, 4);
  file->version = hlo_cursor_number(in);
  if (file->version > HLO_BYTECODE_NEWEST)
    hlo_job_fail(file->job, HLO_UNSUPPORTED,
                 "%s: version %llu of MLIR's bytecode is not supported; the newest is %d",
                 file->name, (unsigned long long)file->version, HLO_BYTECODE_NEWEST);
  while (hlo_cursor_byte(in)) continue;
}

hlo_bytecode *hlo_bytecode_index(hlo_job *job, const char *name, const char *bytes, size_t size) {
  hlo_bytecode *file = HLO_NEW(job, hlo_bytecode, 1);
  *file = (hlo_bytecode){.job = job,
                         .name = name,
                         .start = bytes,
                         .text = {.job = job},
                         .text_limit = TEXT_PER_BYTE * size + TEXT_ALLOWANCE};
  hlo_cursor in = {file, bytes, bytes + size}, sections[SECTION_COUNT] = {0};
  read_header(&in);
  while (in.at < in.end) {
    unsigned id;
    hlo_cursor section = hlo_cursor_section(&in, &id);
    if (id >= SECTION_COUNT || sections[id].file)
      hlo_cursor_fail(&section, "a section is unknown or comes twice");
    sections[id] = section;
  }
  for (int id = STRINGS; id <= PROGRAM; id++)
    if (!sections[id].file) hlo_cursor_fail(&in, "a section is missing");

  read_strings(sections[STRINGS]);
  read_entries(sections[ENTRY_SIZES], sections[ENTRIES], read_dialects(sections[DIALECTS]));
  if (sections[PROPERTIES].file) read_properties(sections[PROPERTIES]);
  file->program = sections[PROGRAM];
  return file;
}
