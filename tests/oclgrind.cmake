# The OpenCL tests on small arrays, on Oclgrind's simulated device, which sees the races and stray
# accesses that PoCL hides.
find_file(OCLGRIND_ICD liboclgrind-rt-icd.so PATHS /usr /usr/local PATH_SUFFIXES lib/oclgrind lib)
if(HLOFUSE_OPENCL AND OCLGRIND_ICD)
  set(shared "op_suite/|numerics/|random_rows/|random_products/|random_graph/@(exact|fusion)|control_flow/")
  string(APPEND shared "|random_tiles/@(column|spread|transposes|top_k|long_scatters)")
  add_test(NAME oclgrind COMMAND hlofuse-tests --filter
                                 "@(@(${shared})*_on_opencl|opencl/a_small_loop_is_one_launch)")
  # Oclgrind leaks, and frees with the wrong operator.
  set(environment ${HLOFUSE_TEST_ENVIRONMENT})
  list(TRANSFORM environment APPEND :alloc_dealloc_mismatch=0:detect_leaks=0 REGEX ^ASAN)
  # Oclgrind 21.10 runs optimised vector code wrongly: a char4 maximum of 2 and 1 gives -2.
  # With as many compute units as a large GPU, it gets the small tiles that PoCL does not.
  list(APPEND environment OCLGRIND_COMPUTE_UNITS=132)
  list(APPEND environment OCL_ICD_VENDORS=${OCLGRIND_ICD} OCLGRIND_DATA_RACES=1
       OCLGRIND_UNIFORM_WRITES=1 OCLGRIND_CHECK_API=1 OCLGRIND_BUILD_OPTIONS=-cl-opt-disable)
  # It exits 0 after a diagnostic, so any line that starts with a word is a failure. Criterion's
  # start with a bracket, and the compiler's count of its warnings with a digit.
  set_tests_properties(oclgrind PROPERTIES ENVIRONMENT "${environment}"
                                           FAIL_REGULAR_EXPRESSION "(^|\n)[A-Za-z\t]")
elseif(HLOFUSE_OPENCL)
  message(STATUS "Oclgrind was not found, so its test is left out")
endif()
