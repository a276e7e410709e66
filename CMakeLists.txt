cmake_minimum_required(VERSION 3.18)
project(hlofuse VERSION 0.1.0 LANGUAGES C)

option(HLOFUSE_CPU "Build the CPU backend, which needs LLVM" ON)
option(HLOFUSE_OPENCL "Build the OpenCL backend" ON)
option(HLOFUSE_TESTS "Build the tests, which need Criterion and MPFR" OFF)
option(HLOFUSE_WERROR "Treat warnings as errors" OFF)
option(HLOFUSE_SANITIZE "Build with ASan and UBSan" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
# Folding and the reference evaluator must round each operation on its own.
add_compile_options(-Wall -Wextra -ffp-contract=off $<$<BOOL:${HLOFUSE_WERROR}>:-Werror>)
if(HLOFUSE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

# The library's code with every name visible: the libraries below and the tests are made from it.
add_library(hlofuse_objects OBJECT)
target_include_directories(hlofuse_objects PUBLIC include .)
target_compile_definitions(hlofuse_objects PRIVATE HLOFUSE_VERSION="${PROJECT_VERSION}")

function(hlofuse_add_folders)
  foreach(folder ${ARGN})
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c)
    target_sources(hlofuse_objects PRIVATE ${sources})
  endforeach()
endfunction()

find_package(Threads REQUIRED)
set(dependencies m Threads::Threads)
hlofuse_add_folders(base hlo builder formats fusion client_lib)

if(HLOFUSE_CPU)
  find_program(LLVM_CONFIG REQUIRED
               NAMES llvm-config-19 llvm-config-20 llvm-config-21 llvm-config-22 llvm-config)
  foreach(query includedir libfiles)
    execute_process(COMMAND ${LLVM_CONFIG} --link-shared --${query} OUTPUT_VARIABLE llvm_${query}
                    OUTPUT_STRIP_TRAILING_WHITESPACE)
  endforeach()
  find_package(OpenMP REQUIRED)
  hlofuse_add_folders(cpu_emitter)
  target_include_directories(hlofuse_objects SYSTEM PRIVATE ${llvm_includedir})
  target_compile_definitions(hlofuse_objects PUBLIC HLOFUSE_CPU)
  list(APPEND dependencies ${llvm_libfiles} OpenMP::OpenMP_C)
endif()

if(HLOFUSE_OPENCL)
  find_package(OpenCL REQUIRED)
  hlofuse_add_folders(gpu_emitter)
  target_compile_definitions(hlofuse_objects PUBLIC HLOFUSE_OPENCL CL_TARGET_OPENCL_VERSION=120)
  list(APPEND dependencies OpenCL::OpenCL)
endif()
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

# The programs see only the public API, since they link the static library.
function(hlofuse_add_program target)
  add_executable(${target} ${ARGN})
  target_include_directories(${target} PRIVATE .)
  target_link_libraries(${target} PRIVATE hlofuse_static m)
endfunction()

add_library(hlofuse_harness OBJECT cli/launch.c cli/settings.c cli/timing.c)
target_include_directories(hlofuse_harness PRIVATE include .)
set(harness $<TARGET_OBJECTS:hlofuse_harness>)
hlofuse_add_program(hlofuse cli/check.c cli/main.c cli/print.c cli/profile.c cli/verbs.c
                    ${harness})
hlofuse_add_program(hlofuse-bench bench/cases.c bench/graphs.c bench/main.c bench/report.c ${harness})
hlofuse_add_program(first examples/first.c)
hlofuse_add_program(demo examples/demo.c)

if(HLOFUSE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
