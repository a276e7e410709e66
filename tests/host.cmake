# The library must leave its host standing. These measure stacks and memory, which ASan distorts.
if(HLOFUSE_CPU AND NOT HLOFUSE_SANITIZE)
  find_program(PYTHON python3 REQUIRED)
  add_test(NAME limits COMMAND ${PYTHON} ${CMAKE_CURRENT_LIST_DIR}/limits_test.py
                               ${PROJECT_BINARY_DIR}/hlofuse)

  add_executable(guest host/guest.c)
  target_link_libraries(guest PRIVATE hlofuse_shared m Threads::Threads OpenMP::OpenMP_C)
  foreach(scenario eight_threads many_callers in_openmp small_stack signals doubling_gradient cycles)
    add_test(NAME guest_${scenario} COMMAND guest ${scenario})
  endforeach()
endif()
