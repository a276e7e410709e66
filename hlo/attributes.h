// What attributes and callees each op has and how HLO text spells them, for the shape rules, the
// printer and the parser.
#ifndef HLO_HLO_ATTRIBUTES_H
#define HLO_HLO_ATTRIBUTES_H

#include "base/text.h"
#include "hlo/graph.h"

typedef enum hlo_attribute_form {
  HLO_AS_NUMBER,  // 3
  HLO_AS_LIST,    // {1,0}
  HLO_AS_WORD,    // LT: the number is the word's place in `words`
  HLO_AS_WORDS,   // {high,default}: one for each of two operands
  HLO_AS_GROUPS,  // {{0,1},{2,3}}: see hlo/collective.h
  // These write several attributes as one: their own, and the parts that follow it.
  HLO_AS_SLICE,    // {[0:4:2], [1:3]}
  HLO_AS_PADDING,  // 1_1x0_-1_2
  HLO_AS_WINDOW,   // {size=3x3 stride=2x2 pad=1_1x0_0 lhs_dilate=1x2 rhs_dilate=2x1
                   // rhs_reversal=0x1}
  HLO_AS_LABELS,   // b01f_01io->b01f
  HLO_AS_PART,
} hlo_attribute_form;

typedef struct hlo_attribute_info {
  const char *name;
  const char *const *words;  // ends in NULL
  hlo_attribute_form form;
  // Text leaves it out when a number is 1, a list is empty, or every word is the first.
  bool optional;
} hlo_attribute_info;

typedef struct hlo_signature {
  const hlo_attribute_info *attributes;  // in the order of graph.h
  int attribute_count, callee_count;     // -1: any number of callees
  // A conditional on an s32 writes branch_computations={...} instead.
  const char *callees[2];
} hlo_signature;

extern const hlo_signature hlo_signatures[HLO_OPCODE_COUNT];

// A field of a window in text, such as pad=1_1x0_0. The first is the size, which is always there.
typedef struct hlo_window_field {
  const char *name;
  int first, count;  // of the attributes that it holds
  int usual;         // the entry of each when it is left out
} hlo_window_field;

enum { HLO_WINDOW_FIELD_COUNT = 6 };
extern const hlo_window_field hlo_window_fields[HLO_WINDOW_FIELD_COUNT];

// Writes ", name=value" for each attribute. A parameter's number stands in its brackets instead.
void hlo_print_attributes(hlo_text *text, const hlo_op *op);
// The user's text as an identifier of HLO text. It is cut short, since every use repeats it.
const char *hlo_identifier(hlo_job *job, const char *name);

#endif
