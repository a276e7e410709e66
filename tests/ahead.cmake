# Objects that were compiled ahead of time link with a plain compiler, so not a sanitized runtime.
if(HLOFUSE_CPU AND NOT HLOFUSE_SANITIZE)
  find_program(NUMPY_PYTHON python3 HINTS /usr/bin REQUIRED)
  add_test(NAME ahead COMMAND ${NUMPY_PYTHON} -B ${CMAKE_CURRENT_LIST_DIR}/ahead_test.py
                              ${PROJECT_BINARY_DIR})
endif()
