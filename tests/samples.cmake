# The code samples in the docs compile. One includes a header that the CPU backend writes.
if(HLOFUSE_CPU AND NOT HLOFUSE_SANITIZE)
  find_program(PYTHON python3 REQUIRED)
  list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE mpi_flags)
  add_test(NAME samples
           COMMAND ${PYTHON} -B ${CMAKE_CURRENT_LIST_DIR}/samples/samples_test.py
                   ${PROJECT_BINARY_DIR}/hlofuse $<BOOL:${MPI_C_FOUND}> ${CMAKE_C_COMPILER}
                   ${mpi_flags})
endif()
