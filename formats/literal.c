#include "formats/literal.h"

void hlo_literal_read_element(hlo_lexer *in, const hlo_literal_syntax *syntax, hlo_type type,
                              char *to) {
  hlo_type part = hlo_type_part(type);
  if (part == type) {
    syntax->read_real(in, type, to);
    return;
  }
  hlo_lexer_expect(in, "(");
  syntax->read_real(in, part, to);
  hlo_lexer_expect(in, ",");
  syntax->read_real(in, part, to + hlo_type_size(part));
  hlo_lexer_expect(in, ")");
}

int64_t hlo_literal_room(const hlo_lexer *in, const hlo_shape *shape) {
  int64_t room = in->end - in->token.at + 1;
  return shape->element_count < room ? shape->element_count : room;
}

// Reads the lists for dimensions `d` and later, and returns the end of what it wrote.
static char *read_lists(hlo_lexer *in, const hlo_literal_syntax *syntax, const hlo_shape *shape,
                        int d, char *to) {
  if (d == shape->rank) {
    hlo_literal_read_element(in, syntax, shape->type, to);
    return to + hlo_type_size(shape->type);
  }
  hlo_token start = in->token;
  hlo_lexer_expect(in, syntax->open);
  int64_t count = 0;
  for (; hlo_lexer_item(in, count, syntax->close); count++) {
    if (count < shape->dims[d])
      to = read_lists(in, syntax, shape, d + 1, to);
    else
      syntax->skip_item(in);
  }
  bool is_shortened = syntax->may_shorten_empty && !count && !shape->element_count;
  if (count != shape->dims[d] && !is_shortened)
    hlo_lexer_fail(in, start, HLO_INVALID_ARGUMENT, "this list has %lld items, but %s needs %lld",
                   (long long)count, HLO_SHAPE_TEXT(shape), (long long)shape->dims[d]);
  return to;
}

void hlo_literal_read_array(hlo_lexer *in, const hlo_literal_syntax *syntax, const hlo_shape *shape,
                            char *to) {
  read_lists(in, syntax, shape, 0, to);
}
