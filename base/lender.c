#include "base/lender.h"

#include <stdlib.h>

hlo_loan *hlo_borrow(hlo_lender *lender) {
  for (hlo_loan *loan = lender->loans; loan; loan = loan->next)
    if (!loan->taken && !atomic_exchange(&loan->taken, true)) return loan;
  hlo_loan *added = malloc(sizeof *added);
  if (!added) return NULL;
  *added = (hlo_loan){.taken = true, .next = lender->loans};
  while (!atomic_compare_exchange_weak(&lender->loans, &added->next, added)) continue;
  return added;
}

void hlo_lender_free(void *lender) {
  for (hlo_loan *loan = ((hlo_lender *)lender)->loans, *next = NULL; loan; loan = next) {
    next = loan->next;
    hlo_arena_free(&loan->arena);
    free(loan);
  }
}
