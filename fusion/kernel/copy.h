// Copies an expression into a function with some of its values replaced, simplifying as it goes.
#ifndef HLO_FUSION_KERNEL_COPY_H
#define HLO_FUSION_KERNEL_COPY_H

#include "fusion/kernel/ir.h"

typedef struct hlo_copier hlo_copier;
struct hlo_copier {
  hlo_function *into;
  // Optional: a value to stand for `original`, whose operands are then not copied; or NULL.
  hlo_value *(*replace)(hlo_copier *copier, const hlo_value *original);
  // Optional: takes the place of hlo_ir_make, given a prototype with copied operands.
  hlo_value *(*make)(hlo_copier *copier, hlo_value *prototype);
  hlo_map copies;
};

void hlo_copier_bind(hlo_copier *copier, const hlo_value *original, hlo_value *copy);
hlo_value *hlo_copier_copy(hlo_copier *copier, const hlo_value *root);

#endif
