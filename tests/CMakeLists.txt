# One Criterion program from every *_test.c, then the tests that each *.cmake here adds.
find_library(CRITERION criterion REQUIRED)
find_library(MPFR mpfr REQUIRED)

# Without these, Criterion counts a leak or undefined behaviour as a pass.
set(HLOFUSE_TEST_ENVIRONMENT ASAN_OPTIONS=abort_on_error=1
                             UBSAN_OPTIONS=halt_on_error=1:abort_on_error=1:print_stacktrace=1)

file(GLOB sources CONFIGURE_DEPENDS *_test.c support/*.c)
add_executable(hlofuse-tests ${sources})
set_target_properties(hlofuse-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(hlofuse-tests PRIVATE hlofuse_objects ${CRITERION} ${MPFR})
add_test(NAME unit COMMAND hlofuse-tests)
set_tests_properties(unit PROPERTIES ENVIRONMENT "${HLOFUSE_TEST_ENVIRONMENT}")

file(GLOB additions CONFIGURE_DEPENDS *.cmake)
foreach(addition ${additions})
  include(${addition})
endforeach()
