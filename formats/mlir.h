// The reader of StableHLO text, in four parts:
//   mlir_values.c     types and literals
//   mlir_operation.c  the syntax of one operation, pretty or generic
//   mlir_module.c     functions, and the names of values
//   stablehlo.c       what each operation means
// There is no syntax tree: a function or an attribute is kept as its place in the text,
// and read from there when it is wanted. Whatever is never wanted needs only balanced brackets.
#ifndef HLO_FORMATS_MLIR_H
#define HLO_FORMATS_MLIR_H

#include "base/map.h"
#include "builder/builder.h"
#include "formats/lexer.h"

typedef HLO_LIST(const hlo_shape *) hlo_mlir_types;
typedef HLO_LIST(hlo_op *) hlo_mlir_values;

const hlo_shape *hlo_mlir_read_type(hlo_lexer *in);
// "(a, b)" or "a", as after an arrow. Each type in parentheses may have attributes.
hlo_mlir_types hlo_mlir_read_types(hlo_lexer *in);
// "[1, 2]", "array<i64: 1, 2>" or "dense<[1, 2]> : tensor<2xi64>".
hlo_ints hlo_mlir_read_integers(hlo_lexer *in);
// The elements of "dense<...>". For a splat it sets *splat, and gives the one element.
const void *hlo_mlir_read_elements(hlo_lexer *in, const hlo_shape *shape, bool *splat);
// Passes any "{attributes}" and "loc(...)".
void hlo_mlir_skip_annotations(hlo_lexer *in);

// A pretty form's attribute that has no keyword is named by its position: "0", "1", ...
typedef struct hlo_mlir_attribute {
  hlo_token name;
  hlo_lexer value;
} hlo_mlir_attribute;
typedef HLO_LIST(hlo_mlir_attribute) hlo_mlir_attributes;

// Adds the entries of any "<{properties}>" and "{attributes}".
void hlo_mlir_read_attributes(hlo_lexer *in, hlo_mlir_attributes *attributes);
// NULL if there is none of that name.
const hlo_lexer *hlo_mlir_find(const hlo_mlir_attributes *attributes, const char *name);

// A function whose body is being read.
typedef struct hlo_mlir_scope {
  hlo_job *job;
  const hlo_map *functions;
  int depth;  // of calls that led here
  hlo_builder *builder;
  hlo_map values;  // from "%name" to hlo_mlir_values
} hlo_mlir_scope;

typedef struct hlo_mlir_operation {
  hlo_mlir_scope *scope;
  hlo_lexer place;  // at its name
  hlo_mlir_values operands;
  hlo_mlir_attributes attributes;
  hlo_mlir_types results;
} hlo_mlir_operation;

// Reads from an operation's name to its end.
hlo_mlir_operation hlo_mlir_read_operation(hlo_lexer *in, hlo_mlir_scope *scope, int result_count);

// Builds an operation. Several results come as a tuple, and NULL leaves its error in the builder.
typedef struct hlo_mlir_rule {
  const char *name;
  hlo_op *(*build)(const hlo_mlir_operation *operation);
  int operand_count, result_count;  // -1: any number
} hlo_mlir_rule;

// The rule for the operation named by the next token; one that we lack is refused by name.
hlo_mlir_rule hlo_stablehlo_rule(const hlo_lexer *in);

// The function named by the next token, built on first use. The job owns it.
const hlo_module *hlo_mlir_function(const hlo_mlir_scope *caller, const hlo_lexer *symbol);
// The entry function of a whole text. The job owns it.
const hlo_module *hlo_mlir_read_module(hlo_lexer *in);

#endif
