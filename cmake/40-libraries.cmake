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

# The files and flags behind the dependencies, so that an installed package need find nothing.
function(hlofuse_resolve_libraries out)
  foreach(library ${ARGN})
    if(NOT TARGET ${library})
      list(APPEND ${out} ${library})
      continue()
    endif()
    foreach(property IMPORTED_LOCATION INTERFACE_LINK_LIBRARIES)
      get_target_property(more ${library} ${property})
      if(more)
        hlofuse_resolve_libraries(${out} ${more})
      endif()
    endforeach()
  endforeach()
  set(${out} ${${out}} PARENT_SCOPE)
endfunction()
set(hlofuse_libraries "")
hlofuse_resolve_libraries(hlofuse_libraries ${dependencies})

# Users link it as hlofuse::NAME, in this build or from the installed package.
function(hlofuse_publish_library target name)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  add_library(hlofuse::${name} ALIAS ${target})
endfunction()

foreach(library hlofuse_shared hlofuse_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME hlofuse LINKER_LANGUAGE C)
  target_link_libraries(${library} PRIVATE ${hlofuse_libraries})
endforeach()
# Before 1.0, a minor version may change the ABI.
set_target_properties(
  hlofuse_shared PROPERTIES VERSION ${PROJECT_VERSION}
                            SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
hlofuse_publish_library(hlofuse_shared hlofuse)
hlofuse_publish_library(hlofuse_static static)
