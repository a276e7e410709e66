// The gradient of a QR factorisation, which is two custom calls that have none of their own.
#ifndef HLO_CLIENT_LIB_GRADIENT_FACTORISATIONS_H
#define HLO_CLIENT_LIB_GRADIENT_FACTORISATIONS_H

#include "hlofuse/builder.h"

// Gives `qr`, the factors of a, with a rule if r is square.
hlo_op *hlo_qr_with_gradient(hlo_op *a, hlo_op *qr);

#endif
