# The static and shared libraries.
target_link_libraries(hlofuse_objects PUBLIC ${dependencies})

# An archive hides nothing, so the objects are first linked into one whose other names are local.
add_custom_command(
  OUTPUT hlofuse.o
  COMMAND ${CMAKE_LINKER} -r $<TARGET_OBJECTS:hlofuse_objects> -o hlofuse.o
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden hlofuse.o
  DEPENDS hlofuse_objects $<TARGET_OBJECTS:hlofuse_objects>
  COMMAND_EXPAND_LISTS)
add_library(hlofuse_static STATIC hlofuse.o)
add_library(hlofuse_shared SHARED $<TARGET_OBJECTS:hlofuse_objects>)
# Otherwise the linker exports its own _end and _edata whenever a dependency does.
file(WRITE ${PROJECT_BINARY_DIR}/exports.map "{ global: hlo_*; local: *; };\n")
target_link_options(hlofuse_shared PRIVATE LINKER:--version-script=${PROJECT_BINARY_DIR}/exports.map)
# OpenMP's threads may still be exiting when a client's destruction returns, so dlclose must not
# unmap their code.
target_link_options(hlofuse_shared PRIVATE LINKER:-z,nodelete)
foreach(library hlofuse_shared hlofuse_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME hlofuse LINKER_LANGUAGE C)
  target_include_directories(${library} PUBLIC include)
  target_link_libraries(${library} PRIVATE ${dependencies})
endforeach()
