# Sends the library's allocations through support/allocations.c.
foreach(function malloc calloc realloc aligned_alloc posix_memalign mmap)
  target_link_options(hlofuse-tests PRIVATE LINKER:--wrap=${function})
endforeach()
