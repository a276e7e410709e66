# Lists the functions of the public headers for plugins: as a table of addresses in the library, and
# as the macros of hlofuse/imports.h.
function(hlofuse_list_public_functions)
  file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/include include/hlofuse/*.h)
  list(REMOVE_ITEM headers hlofuse/plugin.h)
  set(includes "")
  set(macros "")
  set(rows "")
  foreach(header ${headers})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/${header})
    string(APPEND includes "#include \"${header}\"\n")
    file(READ include/${header} text)
    string(REGEX MATCHALL "\nHLO_API[^(]*" declarations "${text}")
    foreach(declaration ${declarations})
      string(REGEX MATCH "[a-z0-9_]+$" name "${declaration}")
      string(APPEND macros "#define ${name} HLO_IMPORT(${name})\n")
      string(APPEND rows "    {\"${name}\", (void (*)(void))${name}},\n")
    endforeach()
  endforeach()
  file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/include/hlofuse/imports.h
       CONTENT "// Generated for hlofuse/plugin.h.\n${includes}\n${macros}")
  set(table "const hlo_plugin_import hlo_public_functions[] = {\n${rows}    {0}};\n")
  file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/public_functions.c
       CONTENT "#include \"client_lib/registry.h\"\n${includes}\n${table}")
endfunction()

hlofuse_list_public_functions()
target_sources(hlofuse_objects PRIVATE ${PROJECT_BINARY_DIR}/public_functions.c)
list(APPEND dependencies ${CMAKE_DL_LIBS})

# All that a plugin needs: the headers. Users link it as hlofuse::plugin.
add_library(hlofuse_plugin INTERFACE)
add_library(hlofuse::plugin ALIAS hlofuse_plugin)
set_target_properties(hlofuse_plugin PROPERTIES EXPORT_NAME plugin)
target_include_directories(hlofuse_plugin INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                    $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
