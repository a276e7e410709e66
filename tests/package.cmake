# An outside project uses this build once installed, and this working tree through FetchContent.
if(HLOFUSE_CPU AND HLOFUSE_OPENCL AND NOT HLOFUSE_SANITIZE AND EXISTS ${PROJECT_SOURCE_DIR}/.git)
  add_test(NAME package COMMAND ${CMAKE_CURRENT_LIST_DIR}/package/run ${PROJECT_BINARY_DIR})
endif()
