// References for the special functions, in the form of MPFR's. Where MPFR lacks one, it
// is summed or solved for in long double.
#ifndef HLO_TESTS_SUPPORT_SPECIAL_H
#define HLO_TESTS_SUPPORT_SPECIAL_H

#include <mpfr.h>

int exact_erf_inv(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t rounding);
int exact_lgamma(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t rounding);
// NaN at zero, as at the other poles.
int exact_digamma(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t rounding);
int exact_bessel_i1e(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t rounding);
// For s > 1 and n >= 0, and a second operand that is finite and not far below zero.
int exact_zeta(mpfr_ptr out, mpfr_srcptr s, mpfr_srcptr q, mpfr_rnd_t rounding);
int exact_polygamma(mpfr_ptr out, mpfr_srcptr n, mpfr_srcptr x, mpfr_rnd_t rounding);

#endif
