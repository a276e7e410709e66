find_program(PYTHON python3 REQUIRED)
add_test(NAME layers COMMAND ${PYTHON} ${CMAKE_CURRENT_LIST_DIR}/layers_test.py)
