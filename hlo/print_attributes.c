// Writes an op's attributes as XLA's HLO text does.
#include <inttypes.h>

#include "hlo/attributes.h"
#include "hlo/collective.h"

static bool all_equal(hlo_ints list, int64_t value) {
  for (int i = 0; i < list.count; i++)
    if (list.at[i] != value) return false;
  return true;
}

// Such as 1_2x3_4, for the two lists {1,3} and {2,4}.
static void print_columns(hlo_text *text, const hlo_ints *lists, int count) {
  for (int d = 0; d < lists->count; d++)
    for (int i = 0; i < count; i++)
      hlo_print(text, "%s%" PRId64, i ? "_" : d ? "x" : "", lists[i].at[d]);
}

static void print_window(hlo_text *text, const hlo_ints *lists) {
  const hlo_window_field *fields = hlo_window_fields;
  hlo_print(text, "{");
  for (int i = 0; i < HLO_WINDOW_FIELD_COUNT; i++) {
    const hlo_ints *first = lists + fields[i].first, *last = first + fields[i].count - 1;
    if (all_equal(*first, fields[i].usual) && all_equal(*last, fields[i].usual)) continue;
    hlo_print(text, "%s%s=", i ? " " : "", fields[i].name);
    print_columns(text, first, fields[i].count);
  }
  hlo_print(text, "}");
}

static void print_slice(hlo_text *text, const hlo_ints *lists) {
  hlo_print(text, "{");
  for (int d = 0; d < lists->count; d++) {
    hlo_print(text, "%s[%" PRId64 ":%" PRId64, d ? ", " : "", lists[HLO_SLICE_STARTS].at[d],
              lists[HLO_SLICE_LIMITS].at[d]);
    if (!all_equal(lists[HLO_SLICE_STRIDES], 1))
      hlo_print(text, ":%" PRId64, lists[HLO_SLICE_STRIDES].at[d]);
    hlo_print(text, "]");
  }
  hlo_print(text, "}");
}

static void print_labels(hlo_text *text, const hlo_ints *lists) {
  static const char *const before[] = {"", "_", "->"}, *const letters[] = {"bf", "io", "bf"};
  for (int i = 0; i < HLO_COUNT(before); i++) {
    char labels[HLO_MAX_RANK + 1] = {0};
    for (int d = 0; d < lists[i].count; d++)
      labels[lists[i].at[d]] = (char)(d < 2 ? letters[i][d] : '0' + d - 2);
    hlo_print(text, "%s%s", before[i], labels);
  }
}

static void print_groups(hlo_text *text, hlo_ints groups) {
  hlo_print(text, "{");
  for (int i = 0; i < groups.count; i++) {
    const char *before = !i ? "{" : groups.at[i - 1] == HLO_END_OF_GROUP ? ",{" : ",";
    if (groups.at[i] == HLO_END_OF_GROUP)
      hlo_print(text, "}");
    else
      hlo_print(text, "%s%" PRId64, before, groups.at[i]);
  }
  hlo_print(text, "}");
}

static void print_items(hlo_text *text, const hlo_attribute_info *info, hlo_ints list) {
  bool braces = info->form == HLO_AS_LIST || info->form == HLO_AS_WORDS;
  if (braces) hlo_print(text, "{");
  for (int i = 0; i < list.count; i++) {
    if (i) hlo_print(text, ",");
    if (info->words)
      hlo_print(text, "%s", info->words[list.at[i]]);
    else
      hlo_print(text, "%" PRId64, list.at[i]);
  }
  if (braces) hlo_print(text, "}");
}

static bool is_left_out(const hlo_op *op, const hlo_attribute_info *info, const hlo_ints *list) {
  if (op->opcode == HLO_OP_PARAMETER || info->form == HLO_AS_PART) return true;
  if (op->opcode == HLO_OP_COMPARE && info->optional &&
      !hlo_type_in(op->operands[0]->shape->type, HLO_FLOATS))
    return true;                                          // XLA refuses a total order on integers
  if (info->form == HLO_AS_PADDING) return !list->count;  // which has no spelling
  if (!info->optional) return false;
  return info->form == HLO_AS_LIST ? !list->count : all_equal(*list, info->form == HLO_AS_NUMBER);
}

void hlo_print_attributes(hlo_text *text, const hlo_op *op) {
  for (int i = 0; i < op->attribute_count; i++) {
    const hlo_attribute_info *info = &hlo_signatures[op->opcode].attributes[i];
    const hlo_ints *lists = &op->attributes[i];
    if (is_left_out(op, info, lists)) continue;
    hlo_print(text, ", %s=", info->name);
    switch (info->form) {
      case HLO_AS_SLICE: print_slice(text, lists); break;
      case HLO_AS_PADDING:
        print_columns(text, lists, all_equal(lists[HLO_PAD_INTERIOR], 0) ? 2 : 3);
        break;
      case HLO_AS_GROUPS: print_groups(text, *lists); break;
      case HLO_AS_WINDOW: print_window(text, lists); break;
      case HLO_AS_LABELS: print_labels(text, lists); break;
      default: print_items(text, info, *lists); break;
    }
  }
}
