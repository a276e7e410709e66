// Counting the library's allocations, and making one of them fail.
#ifndef HLO_TESTS_SUPPORT_ALLOCATIONS_H
#define HLO_TESTS_SUPPORT_ALLOCATIONS_H

long allocation_count(void);
// Lets `count` more succeed, and fails the next. A negative count fails none.
void fail_allocation_after(long count);

#endif
