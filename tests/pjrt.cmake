# The plugin is no part of the library's objects.
file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/client_lib/pjrt/*.c)
target_sources(hlofuse-tests PRIVATE ${sources})
