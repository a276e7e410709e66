// The types and attributes of VHLO and of MLIR's builtin dialect, printed as in StableHLO text.
// Each starts with a code for its kind. Other dialects' are printed as a word that means nothing.
#include <ctype.h>
#include <inttypes.h>
#include <math.h>

#include "formats/bytecode.h"
#include "hlo/type.h"

typedef hlo_bytecode_entry entry;

// ---- Types

typedef enum {
  UNKNOWN_TYPE,
  SIGNED,
  UNSIGNED,
  FLOATING,
  NAMED,
  SIZED_INTEGER,
  COMPLEX,
  FUNCTION,
  TENSOR,
  ENCODED_TENSOR,
  TUPLE,
  NONE
} type_kind;

typedef struct {
  type_kind kind;
  const char *name;
  int bits;
  hlo_type type;  // of a float that we have
} type_code;

// clang-format off
static const type_code vhlo_types[] = {
    [0] = {UNSIGNED, "i1", 1, 0},           [1] = {.kind = COMPLEX},
    [2] = {FLOATING, "bf16", 16, HLO_BF16}, [3] = {FLOATING, "f16", 16, HLO_F16},
    [4] = {FLOATING, "f32", 32, HLO_F32},   [5] = {FLOATING, "f64", 64, HLO_F64},
    [6] = {NAMED, "f8E4M3FN", 0, 0},        [7] = {NAMED, "f8E5M2", 0, 0},
    [8] = {.kind = FUNCTION},               [9] = {SIGNED, "index", 64, 0},
    [10] = {SIGNED, "i4", 4, 0},            [11] = {SIGNED, "i8", 8, 0},
    [12] = {SIGNED, "i16", 16, 0},          [13] = {SIGNED, "i32", 32, 0},
    [14] = {SIGNED, "i64", 64, 0},          [15] = {UNSIGNED, "ui4", 4, 0},
    [16] = {UNSIGNED, "ui8", 8, 0},         [17] = {UNSIGNED, "ui16", 16, 0},
    [18] = {UNSIGNED, "ui32", 32, 0},       [19] = {UNSIGNED, "ui64", 64, 0},
    [20] = {.kind = TENSOR},                [21] = {.kind = ENCODED_TENSOR},
    [22] = {NAMED, "!stablehlo.token", 0, 0}, [23] = {.kind = TUPLE},
    [24] = {NAMED, "!quant.uniform", 0, 0}, [25] = {NAMED, "tensor<*xf32>", 0, 0},
    [27] = {NAMED, "f8E4M3FNUZ", 0, 0},     [28] = {NAMED, "f8E5M2FNUZ", 0, 0},
    [29] = {NAMED, "f8E4M3B11FNUZ", 0, 0},  [30] = {NAMED, "!quant.uniform", 0, 0},
    [31] = {SIGNED, "i2", 2, 0},            [32] = {UNSIGNED, "ui2", 2, 0},
    [33] = {NONE, "none", 0, 0},            [34] = {NAMED, "tf32", 0, 0},
    [35] = {NAMED, "f8E4M3", 0, 0},         [36] = {NAMED, "f8E3M4", 0, 0},
    [37] = {NAMED, "f4E2M1FN", 0, 0},       [38] = {NAMED, "f6E2M3FN", 0, 0},
    [39] = {NAMED, "f6E3M2FN", 0, 0},       [40] = {NAMED, "f8E8M0FNU", 0, 0},
};
static const type_code builtin_types[] = {
    [0] = {.kind = SIZED_INTEGER},          [1] = {SIGNED, "index", 64, 0},
    [3] = {FLOATING, "bf16", 16, HLO_BF16}, [4] = {FLOATING, "f16", 16, HLO_F16},
    [5] = {FLOATING, "f32", 32, HLO_F32},   [6] = {FLOATING, "f64", 64, HLO_F64},
    [9] = {.kind = COMPLEX},                [13] = {.kind = TENSOR},
    [14] = {.kind = ENCODED_TENSOR},        [15] = {.kind = TUPLE},
};
// clang-format on

// Leaves `rest` after the code.
static type_code open_type(const entry *type, hlo_cursor *rest) {
  *rest = type->bytes;
  if (type->dialect == HLO_DIALECT_OTHER) return (type_code){0};
  uint64_t code = hlo_cursor_number(rest);
  if (type->dialect == HLO_DIALECT_VHLO)
    return code < HLO_COUNT(vhlo_types) ? vhlo_types[code] : (type_code){0};
  type_code found = code < HLO_COUNT(builtin_types) ? builtin_types[code] : (type_code){0};
  if (found.kind != SIZED_INTEGER) return found;

  enum { IS_UNSIGNED = 2 };
  uint64_t width_and_sign = hlo_cursor_number(rest);
  found.bits = hlo_cursor_index(rest, width_and_sign >> 2, INT32_MAX);
  found.kind = width_and_sign & IS_UNSIGNED || found.bits == 1 ? UNSIGNED : SIGNED;
  for (int i = 0; i < HLO_COUNT(vhlo_types); i++)
    if (vhlo_types[i].kind == found.kind && vhlo_types[i].bits == found.bits)
      found.name = vhlo_types[i].name;
  return found;
}

static void print_type_list(hlo_cursor *in, const char *open, const char *close) {
  hlo_bytecode_put(in->file, open);
  for (uint64_t i = 0, count = hlo_cursor_number(in); i < count; i++) {
    if (i) hlo_bytecode_put(in->file, ", ");
    hlo_bytecode_print_type(HLO_CURSOR_ENTRY(in, types));
  }
  hlo_bytecode_put(in->file, close);
}

void hlo_bytecode_print_types(hlo_cursor *in) { print_type_list(in, "(", ")"); }

static void print_tensor_type(hlo_cursor *in, bool encoded) {
  if (encoded) hlo_cursor_number(in);
  hlo_bytecode_put(in->file, "tensor<");
  for (uint64_t left = hlo_cursor_number(in); left; left--) {
    int64_t length = hlo_cursor_signed(in);
    if (length < 0)
      hlo_bytecode_put(in->file, "?x");
    else
      hlo_print(&in->file->text, "%" PRId64 "x", length);
  }
  hlo_bytecode_print_type(HLO_CURSOR_ENTRY(in, types));
  hlo_bytecode_put(in->file, encoded ? ", #encoding>" : ">");
}

static void spell_type(const entry *type) {
  hlo_cursor in;
  type_code code = open_type(type, &in);
  if (code.kind == TENSOR || code.kind == ENCODED_TENSOR) {
    print_tensor_type(&in, code.kind == ENCODED_TENSOR);
  } else if (code.kind == TUPLE) {
    print_type_list(&in, "tuple<", ">");
  } else if (code.kind == COMPLEX) {
    hlo_bytecode_put(in.file, "complex<");
    hlo_bytecode_print_type(HLO_CURSOR_ENTRY(&in, types));
    hlo_bytecode_put(in.file, ">");
  } else {
    hlo_bytecode_put(in.file, code.name ? code.name : "!unknown");
  }
}

// Text that has moved stays readable where it was.
void hlo_bytecode_print_type(entry *type) {
  hlo_text *text = &type->bytes.file->text;
  size_t start = text->length;
  hlo_bytecode_enter(&type->bytes);
  if (type->spelling.at) {
    hlo_text_append(text, type->spelling.at, (size_t)type->spelling.length);
  } else {
    spell_type(type);
    if (text->length - start <= INT32_MAX)
      type->spelling = (hlo_token){text->chars + start, (int)(text->length - start)};
  }
  hlo_bytecode_leave(&type->bytes);
}

// ---- Attributes

typedef enum {
  UNKNOWN_ATTRIBUTE,
  ARRAY,
  DICTIONARY,
  STRING,
  INTEGER,
  REAL,
  ELEMENTS,
  ENUMERATOR,
  TYPE,
  ALIAS
} attribute_kind;

typedef struct {
  attribute_kind kind;
  const char *names[6];  // of an enumerator's values
} attribute_code;

static const attribute_code vhlo_attributes[] = {
    [1] = {.kind = ARRAY},
    [2] = {ENUMERATOR, {"false", "true"}},
    [3] = {ENUMERATOR, {"EQ", "NE", "GE", "GT", "LE", "LT"}},
    [4] = {ENUMERATOR, {"NOTYPE", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED"}},
    [5] = {ENUMERATOR, {"0", "1", "2", "3", "4"}},  // a custom call's api_version
    [6] = {.kind = DICTIONARY},
    [7] = {ENUMERATOR, {"FFT", "IFFT", "RFFT", "IRFFT"}},
    [8] = {.kind = REAL},
    [9] = {.kind = INTEGER},
    [10] = {.kind = ALIAS},
    [11] = {ENUMERATOR, {"DEFAULT", "HIGH", "HIGHEST"}},
    [12] = {ENUMERATOR, {"DEFAULT", "THREE_FRY", "PHILOX"}},
    [14] = {.kind = STRING},
    [15] = {.kind = ELEMENTS},
    [16] = {ENUMERATOR, {"TRANSPOSE_INVALID", "NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"}},
    [17] = {.kind = TYPE},
};
static const attribute_code builtin_attributes[] = {
    [0] = {.kind = ARRAY},   [1] = {.kind = DICTIONARY}, [2] = {.kind = STRING},
    [8] = {.kind = INTEGER}, [9] = {.kind = REAL},       [18] = {.kind = ELEMENTS},
};

// Leaves `rest` after the code.
static const attribute_code *open_attribute(const entry *attribute, hlo_cursor *rest) {
  static const attribute_code unknown = {0};
  *rest = attribute->bytes;
  if (attribute->dialect == HLO_DIALECT_OTHER) return &unknown;
  uint64_t code = hlo_cursor_number(rest);
  if (attribute->dialect == HLO_DIALECT_VHLO)
    return code < HLO_COUNT(vhlo_attributes) ? &vhlo_attributes[code] : &unknown;
  return code < HLO_COUNT(builtin_attributes) ? &builtin_attributes[code] : &unknown;
}

static hlo_cursor open_as(const entry *attribute, attribute_kind kind) {
  hlo_cursor rest;
  if (open_attribute(attribute, &rest)->kind != kind)
    hlo_cursor_fail(&rest, "an attribute is of the wrong kind");
  return rest;
}

hlo_cursor hlo_bytecode_array(const entry *attribute) { return open_as(attribute, ARRAY); }

hlo_cursor hlo_bytecode_dictionary(const entry *attribute) {
  return open_as(attribute, DICTIONARY);
}

hlo_token hlo_bytecode_string(const entry *attribute) {
  hlo_cursor in = open_as(attribute, STRING);
  return *HLO_CURSOR_ENTRY(&in, strings);
}

hlo_cursor hlo_bytecode_result_types(const entry *attribute) {
  hlo_cursor in = open_as(attribute, TYPE), type;
  if (open_type(HLO_CURSOR_ENTRY(&in, types), &type).kind != FUNCTION)
    hlo_cursor_fail(&type, "a function has the type of something else");
  for (uint64_t inputs = hlo_cursor_number(&type); inputs; inputs--) hlo_cursor_number(&type);
  return type;
}

bool hlo_bytecode_is_absent(const entry *attribute) {
  hlo_cursor in, type;
  attribute_kind kind = open_attribute(attribute, &in)->kind;
  if (kind == ARRAY) return !hlo_cursor_number(&in);
  return kind == TYPE && open_type(HLO_CURSOR_ENTRY(&in, types), &type).kind == NONE;
}

static void print_string(hlo_bytecode *file, hlo_token string) {
  hlo_bytecode_put(file, "\"");
  for (const char *c = string.at; c < string.at + string.length; c++) {
    if (isprint((unsigned char)*c) && *c != '"' && *c != '\\')
      hlo_text_append(&file->text, c, 1);
    else
      hlo_print(&file->text, "\\%02X", (unsigned char)*c);
  }
  hlo_bytecode_put(file, "\"");
}

// An integer or a float: its type, and then its bits.
static void print_scalar(hlo_cursor *in) {
  hlo_text *text = &in->file->text;
  type_code type = open_type(HLO_CURSOR_ENTRY(in, types), &(hlo_cursor){0});
  if (!type.name || !type.bits) {
    hlo_bytecode_put(in->file, "#unknown");
    return;
  }
  uint64_t bits = type.bits <= 8 ? hlo_cursor_byte(in) : (uint64_t)hlo_cursor_signed(in);
  int unused = 64 - type.bits;
  if (type.bits == 1) {
    hlo_bytecode_put(in->file, bits ? "true" : "false");
    return;
  }
  union {
    uint64_t bits;
    char bytes[sizeof(uint64_t)];
  } element = {bits};
  double real = type.kind == FLOATING ? hlo_element_get(type.type, element.bytes, 0) : 0;
  if (type.kind == SIGNED)
    hlo_print(text, "%" PRId64, (int64_t)(bits << unused) >> unused);
  else if (type.kind == UNSIGNED)
    hlo_print(text, "%" PRIu64, bits);
  else if (isfinite(real))
    hlo_print(text, "%.16e", real);
  else
    hlo_print(text, "0x%" PRIX64, bits);
  hlo_bytecode_put(in->file, " : ");
  hlo_bytecode_put(in->file, type.name);
}

// "[1, 2]", if the tensor is a short list of 64-bit integers. One element stands for them all.
static bool print_short_list(const entry *type, hlo_cursor data, const char *before) {
  enum { LONGEST = 64 };
  hlo_cursor in;
  if (open_type(type, &in).kind != TENSOR || hlo_cursor_number(&in) != 1) return false;
  int64_t count = hlo_cursor_signed(&in), size = data.end - data.at, value;
  type_code element = open_type(HLO_CURSOR_ENTRY(&in, types), &(hlo_cursor){0});
  if (element.kind != SIGNED || element.bits != 64 || count < 0 || count > LONGEST) return false;
  if (size != 8 && size != 8 * count) return false;
  hlo_bytecode_put(in.file, before);
  for (int64_t i = 0; i < count; i++) {
    memcpy(&value, data.at + (size == 8 ? 0 : 8 * i), sizeof value);
    hlo_print(&in.file->text, i ? ", %" PRId64 : "%" PRId64, value);
  }
  hlo_bytecode_put(in.file, "]");
  return true;
}

static void print_elements(hlo_cursor *in, bool as_list) {
  entry *type = HLO_CURSOR_ENTRY(in, types);
  hlo_cursor data = hlo_cursor_bytes(in, hlo_cursor_number(in));
  bool listed = print_short_list(type, data, as_list ? "[" : "dense<[");
  if (listed && as_list) return;
  if (!listed)
    hlo_print(&in->file->text, "dense<bytes %td to %td", data.at - in->file->start,
              data.end - in->file->start);
  hlo_bytecode_put(in->file, "> : ");
  hlo_bytecode_print_type(type);
}

static void print_integers(hlo_cursor *in, const char *before) {
  hlo_bytecode_put(in->file, before);
  for (uint64_t i = 0, count = hlo_cursor_number(in); i < count; i++)
    hlo_print(&in->file->text, i ? ", %" PRId64 : "%" PRId64, hlo_cursor_signed(in));
}

static void print_alias(hlo_cursor *in) {
  print_integers(in, "#stablehlo.output_operand_alias<output_tuple_indices = [");
  hlo_print(&in->file->text, "], operand_index = %" PRId64, hlo_cursor_signed(in));
  print_integers(in, ", operand_tuple_indices = [");
  hlo_bytecode_put(in->file, "]>");
}

static void print_collection(hlo_cursor *in, bool named) {
  hlo_bytecode_put(in->file, named ? "{" : "[");
  for (uint64_t i = 0, count = hlo_cursor_number(in); i < count; i++) {
    if (i) hlo_bytecode_put(in->file, ", ");
    if (named) {
      print_string(in->file, hlo_bytecode_string(HLO_CURSOR_ENTRY(in, attributes)));
      hlo_bytecode_put(in->file, " = ");
    }
    hlo_bytecode_print_attribute(HLO_CURSOR_ENTRY(in, attributes));
  }
  hlo_bytecode_put(in->file, named ? "}" : "]");
}

static void print_enumerator(hlo_cursor *in, const attribute_code *code) {
  uint64_t value = hlo_cursor_number(in);
  bool known = value < HLO_COUNT(code->names) && code->names[value];
  hlo_bytecode_put(in->file, known ? code->names[value] : "unknown");
}

static void print_attribute(const entry *attribute, bool is_property) {
  hlo_cursor in;
  const attribute_code *code = open_attribute(attribute, &in);
  hlo_bytecode_enter(&in);
  switch (code->kind) {
    case ARRAY:
    case DICTIONARY: print_collection(&in, code->kind == DICTIONARY); break;
    case STRING: print_string(in.file, *HLO_CURSOR_ENTRY(&in, strings)); break;
    case INTEGER:
    case REAL: print_scalar(&in); break;
    case ELEMENTS: print_elements(&in, is_property); break;
    case ENUMERATOR: print_enumerator(&in, code); break;
    case TYPE: hlo_bytecode_print_type(HLO_CURSOR_ENTRY(&in, types)); break;
    case ALIAS: print_alias(&in); break;
    default: hlo_bytecode_put(in.file, "#unknown");
  }
  hlo_bytecode_leave(&in);
}

void hlo_bytecode_print_attribute(const entry *attribute) { print_attribute(attribute, false); }
void hlo_bytecode_print_property(const entry *attribute) { print_attribute(attribute, true); }
