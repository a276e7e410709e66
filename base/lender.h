// Things that serve one user at a time and are worth keeping for the next. Any number of threads
// may borrow at once. The list only grows, so it needs no lock.
#ifndef HLO_BASE_LENDER_H
#define HLO_BASE_LENDER_H

#include <stdatomic.h>

#include "base/arena.h"

typedef struct hlo_loan {
  void *thing;      // NULL until a borrower makes it
  hlo_arena arena;  // releases it
  atomic_bool taken;
  struct hlo_loan *next;
} hlo_loan;

// Zeroed, it is empty.
typedef struct hlo_lender {
  _Atomic(hlo_loan *) loans;
} hlo_lender;

// Allocates only if every loan is taken, and returns NULL if that fails.
hlo_loan *hlo_borrow(hlo_lender *lender);

// These take an hlo_loan and an hlo_lender, and can be handed to an arena.
static inline void hlo_give_back(void *loan) {
  atomic_store_explicit(&((hlo_loan *)loan)->taken, false, memory_order_release);
}
void hlo_lender_free(void *lender);

#endif
