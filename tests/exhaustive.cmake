# The sweep behind the table in docs/numerics.md. It takes minutes, so ctest does not run it.
if(HLOFUSE_CPU)
  add_executable(hlofuse-exhaustive EXCLUDE_FROM_ALL exhaustive.c support/accuracy.c support/special.c)
  set_target_properties(hlofuse-exhaustive PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_link_libraries(hlofuse-exhaustive PRIVATE hlofuse_shared ${MPFR} m OpenMP::OpenMP_C)
endif()
