# The example plugin.
add_library(example-plugin MODULE examples/plugin.c)
target_link_libraries(example-plugin PRIVATE hlofuse::plugin)
