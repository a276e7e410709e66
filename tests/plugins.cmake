# One plugin binary in three hosts. A plain Python cannot load a sanitized library.
find_program(PYTHON python3 REQUIRED)
hlofuse_add_program(plugin-host plugins/host.c)
set(plugin_backends reference)
if(HLOFUSE_CPU)
  list(APPEND plugin_backends cpu)
endif()
if(HLOFUSE_OPENCL AND NOT HLOFUSE_SANITIZE) # drivers leak
  list(APPEND plugin_backends opencl)
endif()
add_test(NAME plugins COMMAND ${PYTHON} ${CMAKE_CURRENT_LIST_DIR}/plugins_test.py
                              ${PROJECT_BINARY_DIR} ${CMAKE_C_COMPILER} ${plugin_backends})
set_tests_properties(
  plugins PROPERTIES ENVIRONMENT
                     "${HLOFUSE_TEST_ENVIRONMENT};SANITIZED=$<BOOL:${HLOFUSE_SANITIZE}>")
