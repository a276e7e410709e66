#include "tests/support/allocations.h"

#include <errno.h>
#include <stdatomic.h>
#include <stddef.h>
#include <sys/mman.h>

static atomic_long made, doomed = -1;

long allocation_count(void) { return made; }
void fail_allocation_after(long count) { doomed = count < 0 ? -1 : made + count; }

// NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): the linker sets the names.
#define WRAP(type, name, parameters, arguments, failure) \
  type __real_##name parameters;                         \
  type __wrap_##name parameters { return made++ == doomed ? failure : __real_##name arguments; }

WRAP(void *, malloc, (size_t size), (size), NULL)
WRAP(void *, calloc, (size_t count, size_t size), (count, size), NULL)
WRAP(void *, realloc, (void *old, size_t size), (old, size), NULL)
WRAP(void *, aligned_alloc, (size_t alignment, size_t size), (alignment, size), NULL)
WRAP(int, posix_memalign, (void **out, size_t alignment, size_t size), (out, alignment, size),
     ENOMEM)
WRAP(void *, mmap, (void *at, size_t size, int access, int flags, int file, off_t offset),
     (at, size, access, flags, file, offset), MAP_FAILED)
// NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses)
