// Reading programs that other tools wrote, drawing them, and arrays in NumPy's .npy format.
#ifndef HLOFUSE_FORMATS_H
#define HLOFUSE_FORMATS_H

#include "hlofuse/core.h"

#ifdef __cplusplus
extern "C" {
#endif

// Reads `length` bytes of StableHLO, as text or portable bytecode, or of XLA's HLO text. The module
// is the function `main`, the only function, or the entry computation; several results make a
// tuple. A message gives `name` (which may be NULL), the line and the column, and shows the place.
// An op or a type that hlofuse lacks is HLO_UNSUPPORTED.
HLO_API HLO_MUST_USE hlo_status hlo_module_parse(const char *text, size_t length, const char *name,
                                                 hlo_module **out, hlo_error *error);
// The same, from a file.
HLO_API HLO_MUST_USE hlo_status hlo_module_load(const char *path, hlo_module **out,
                                                hlo_error *error);

// One case of a self-checking file, as in StableHLO's own tests, where lines of "// -----" divide
// the cases. Its constants become the parameters of a module, so that no compiler can fold them,
// and the values that it checks become the results.
typedef struct hlo_case hlo_case;

HLO_API HLO_MUST_USE hlo_status hlo_case_count(const char *path, int *count, hlo_error *error);
// Cases are numbered from 0. One that is empty or needs inputs is HLO_UNSUPPORTED.
HLO_API HLO_MUST_USE hlo_status hlo_case_load(const char *path, int number, hlo_case **out,
                                              hlo_error *error);
HLO_API void hlo_case_destroy(hlo_case *c);
// What to compile, and the arguments for hlo_execute. The case owns both.
HLO_API const hlo_module *hlo_case_module(const hlo_case *c);
HLO_API const void *const *hlo_case_arguments(const hlo_case *c);
// Applies the checks to what hlo_execute gave. The first that fails is HLO_INVALID_ARGUMENT, with
// its worst element in the message.
HLO_API HLO_MUST_USE hlo_status hlo_case_judge(const hlo_case *c, void *const *results,
                                               hlo_error *error);

// A picture of the module in Graphviz's DOT language, with each fusion or other callee as a
// cluster. Free it with hlo_string_destroy.
HLO_API HLO_MUST_USE hlo_status hlo_module_to_dot(const hlo_module *module, char **out,
                                                  hlo_error *error);

// A dense row-major array in host memory, aligned to 64 bytes.
typedef struct hlo_array hlo_array;

// The elements start as zeros.
HLO_API HLO_MUST_USE hlo_status hlo_array_create(hlo_type type, int rank, const int64_t *dims,
                                                 hlo_array **out, hlo_error *error);
HLO_API void hlo_array_destroy(hlo_array *array);
// The array owns both.
HLO_API const hlo_shape *hlo_array_shape(const hlo_array *array);
HLO_API void *hlo_array_data(const hlo_array *array);

// Reads a .npy file of any version, order and byte order. NumPy has no name for bf16 and saves it
// as two-byte void, so that is what both calls take bf16 to be.
HLO_API HLO_MUST_USE hlo_status hlo_npy_load(const char *path, hlo_array **out, hlo_error *error);
// Writes the dense row-major `elements` of an array of that shape.
HLO_API HLO_MUST_USE hlo_status hlo_npy_save(const char *path, const hlo_shape *shape,
                                             const void *elements, hlo_error *error);

#ifdef __cplusplus
}
#endif
#endif
