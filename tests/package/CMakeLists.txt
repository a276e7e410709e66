# A user's project. It takes hlofuse from the git URL in REPOSITORY, or else as installed.
cmake_minimum_required(VERSION 3.18)
project(outside LANGUAGES C CXX)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(hlofuse GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(hlofuse)
else()
  find_package(hlofuse 0.1 REQUIRED)
endif()

add_executable(first first.c)
target_link_libraries(first PRIVATE hlofuse::hlofuse)
add_executable(first_static first.c)
target_link_libraries(first_static PRIVATE hlofuse::static)

add_custom_command(
  OUTPUT halve.o halve.h
  COMMAND hlofuse::program compile ${PROJECT_SOURCE_DIR}/halve.mlir -o halve
  DEPENDS halve.mlir)
add_executable(ahead ahead.cc halve.o)
target_include_directories(ahead PRIVATE ${PROJECT_BINARY_DIR})
target_link_libraries(ahead PRIVATE hlofuse::runtime)
