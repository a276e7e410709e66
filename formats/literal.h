// The elements of a constant, in the nested lists that both texts write.
#ifndef HLO_FORMATS_LITERAL_H
#define HLO_FORMATS_LITERAL_H

#include "formats/lexer.h"
#include "hlo/shape.h"

typedef struct hlo_literal_syntax {
  const char *open, *close;
  void (*read_real)(hlo_lexer *in, hlo_type type, char *to);
  void (*skip_item)(hlo_lexer *in);
  bool may_shorten_empty;  // whether an empty list may stand for lists of empty lists
} hlo_literal_syntax;

// A number, or for a complex type "(real, imaginary)".
void hlo_literal_read_element(hlo_lexer *in, const hlo_literal_syntax *syntax, hlo_type type,
                              char *to);
// The most elements that reading `shape` from here can write. Each takes some text, so a false
// shape cannot ask for memory without bound.
int64_t hlo_literal_room(const hlo_lexer *in, const hlo_shape *shape);
void hlo_literal_read_array(hlo_lexer *in, const hlo_literal_syntax *syntax, const hlo_shape *shape,
                            char *to);

#endif
