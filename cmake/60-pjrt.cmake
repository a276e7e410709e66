# The PJRT plugin: one library that holds all of hlofuse, so that a host needs to find no other.
# The public API is exported too, for the JAX package's callbacks.
file(GLOB sources CONFIGURE_DEPENDS client_lib/pjrt/*.c)
add_library(hlofuse_pjrt MODULE ${sources} $<TARGET_OBJECTS:hlofuse_objects>)
target_include_directories(hlofuse_pjrt PRIVATE include .)
target_link_libraries(hlofuse_pjrt PRIVATE ${dependencies})
# Binding to its own symbols keeps it apart from any other hlofuse in the process.
file(WRITE ${PROJECT_BINARY_DIR}/pjrt.map "{ global: GetPjrtApi; hlo_*; local: *; };\n")
target_link_options(hlofuse_pjrt PRIVATE LINKER:--version-script=${PROJECT_BINARY_DIR}/pjrt.map
                    LINKER:-Bsymbolic LINKER:-z,nodelete)
install(TARGETS hlofuse_pjrt LIBRARY DESTINATION jax_plugins/hlofuse COMPONENT python
        EXCLUDE_FROM_ALL)
