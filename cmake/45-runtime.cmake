# What a program that was compiled ahead of time links with. It needs no LLVM, so a cross compiler
# builds it with both backends off.
find_package(OpenMP COMPONENTS C)
if(OpenMP_C_FOUND)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS cpu_emitter/runtime/*.c)
  add_library(hlofuse_runtime STATIC ${sources} base/cores.c base/error.c)
  target_include_directories(hlofuse_runtime PRIVATE .)
  separate_arguments(openmp_flags UNIX_COMMAND "${OpenMP_C_FLAGS}")
  target_compile_options(hlofuse_runtime PRIVATE ${openmp_flags})
  target_link_libraries(hlofuse_runtime PRIVATE m ${OpenMP_C_LIBRARIES})
  hlofuse_publish_library(hlofuse_runtime runtime)
endif()
