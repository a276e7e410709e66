# hlo_build_id: a hash of the library's sources and of how they are compiled. It is part of the disk
# cache's keys, so that two builds of one version never load each other's code.
if(CMAKE_SCRIPT_MODE_FILE)
  file(STRINGS ${LISTING} sources ENCODING UTF-8)
  foreach(source ${sources})
    file(SHA256 ${source} hash)
    string(APPEND SETTINGS ${hash})
  endforeach()
  string(SHA256 id "${SETTINGS}")
  file(WRITE ${OUTPUT} "const char hlo_build_id[] = \"${id}\";\n")
  return()
endif()

get_target_property(sources hlofuse_objects SOURCES)
foreach(folder base hlo builder formats fusion cpu_emitter gpu_emitter client_lib include)
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${folder}/*.h ${folder}/*.def)
  list(APPEND sources ${headers})
endforeach()
list(JOIN sources "\n" listing)
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/sources.txt CONTENT "${listing}\n")
add_custom_command(
  OUTPUT build_id.c
  COMMAND
    ${CMAKE_COMMAND} -DLISTING=${PROJECT_BINARY_DIR}/sources.txt
    -DOUTPUT=${PROJECT_BINARY_DIR}/build_id.c
    "-DSETTINGS=${PROJECT_VERSION} ${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION} ${CMAKE_C_FLAGS} $<CONFIG>"
    -P ${CMAKE_CURRENT_LIST_FILE}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  DEPENDS ${sources} ${PROJECT_BINARY_DIR}/sources.txt
  VERBATIM)
target_sources(hlofuse_objects PRIVATE ${PROJECT_BINARY_DIR}/build_id.c)
