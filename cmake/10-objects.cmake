# The library's code with every name visible: the libraries and the tests are made from it.
add_library(hlofuse_objects OBJECT)
target_include_directories(hlofuse_objects PUBLIC include .)
target_compile_definitions(hlofuse_objects PRIVATE HLOFUSE_VERSION="${PROJECT_VERSION}")

function(hlofuse_add_folders)
  foreach(folder ${ARGN})
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c)
    # These are libraries of their own.
    list(FILTER sources EXCLUDE REGEX "/(client_lib/pjrt|runtime/ahead)/[^/]*$")
    target_sources(hlofuse_objects PRIVATE ${sources})
  endforeach()
endfunction()

find_package(Threads REQUIRED)
# What the library links. Each optional part appends to it.
set(dependencies m Threads::Threads)
hlofuse_add_folders(base hlo builder formats fusion client_lib)
