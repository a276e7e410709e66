# The op library and the larger examples, against NumPy.
find_program(NUMPY_PYTHON python3 HINTS /usr/bin REQUIRED) # where python3-numpy is seen

set(fast_backends)
if(HLOFUSE_CPU)
  list(APPEND fast_backends cpu)
endif()
# A plain Python cannot load a sanitized library, and OpenCL drivers leak.
if(NOT HLOFUSE_SANITIZE)
  add_test(NAME library COMMAND ${NUMPY_PYTHON} -B ${CMAKE_CURRENT_LIST_DIR}/library_test.py
                                $<TARGET_FILE:hlofuse_shared> reference ${fast_backends})
  if(HLOFUSE_OPENCL)
    list(APPEND fast_backends opencl)
  endif()
endif()

add_test(NAME examples COMMAND ${NUMPY_PYTHON} ${CMAKE_CURRENT_LIST_DIR}/examples_test.py
                               ${PROJECT_BINARY_DIR} ${fast_backends})
set_tests_properties(examples PROPERTIES ENVIRONMENT "${HLOFUSE_TEST_ENVIRONMENT}")
