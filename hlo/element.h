// One element of any real type, held in 64 bits: a pred as 0 or 1, an integer extended as its
// signedness says, and a float as its bits. Nothing here depends on the floating-point mode.
#ifndef HLO_HLO_ELEMENT_H
#define HLO_HLO_ELEMENT_H

#include "hlo/type.h"

// The elements need no alignment. Storing drops the bits beyond the type's width.
uint64_t hlo_element_load(hlo_type type, const void *elements, int64_t index);
void hlo_element_store(hlo_type type, void *elements, int64_t index, uint64_t element);

// The convert op. An integer result is right only within its type's width.
uint64_t hlo_element_convert(hlo_type from, hlo_type to, uint64_t element);
double hlo_element_to_double(hlo_type type, uint64_t element);
uint64_t hlo_element_from_double(hlo_type type, double value);

#endif
