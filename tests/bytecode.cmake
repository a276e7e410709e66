# Where bytecode_test.c finds its files.
set_property(SOURCE bytecode_test.c PROPERTY COMPILE_DEFINITIONS
                                             BYTECODE_FOLDER="${CMAKE_CURRENT_LIST_DIR}/bytecode")
