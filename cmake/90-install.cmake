# Installing, with a CMake package and pkg-config files; and the .deb.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# Installs a pkg-config file, which finds the prefix from its own place.
function(hlofuse_install_pkg_config name description libs)
  set(folder ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
  file(RELATIVE_PATH includedir ${folder} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  list(TRANSFORM ARGN PREPEND -l REGEX "^[^/-]")
  list(JOIN ARGN " " private)
  file(
    WRITE ${PROJECT_BINARY_DIR}/${name}.pc
    "Name: ${name}\nDescription: ${description}\nVersion: ${PROJECT_VERSION}\n"
    "Cflags: -I\${pcfiledir}/${includedir}\nLibs: -L\${pcfiledir}/.. ${libs}\n"
    "Libs.private: ${private}\n")
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

set(summary "An XLA-style operation builder and fusing compiler")
set(installed hlofuse hlofuse_shared hlofuse_static)
hlofuse_install_pkg_config(hlofuse "${summary}" -lhlofuse ${hlofuse_libraries})
if(TARGET hlofuse_runtime)
  list(APPEND installed hlofuse_runtime)
  hlofuse_install_pkg_config(hlofuse-runtime "Runs programs that hlofuse compiled ahead of time"
                             "-lhlofuse_runtime -lm ${OpenMP_C_FLAGS}")
endif()

# An LLVM outside the system's folders must still be found.
set_target_properties(${installed} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS ${installed} hlofuse_plugin EXPORT hlofuse
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/hlofuse ${PROJECT_BINARY_DIR}/include/hlofuse TYPE INCLUDE)
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/hlofuse)
install(EXPORT hlofuse NAMESPACE hlofuse:: FILE hlofuseConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(hlofuseConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/hlofuseConfigVersion.cmake DESTINATION ${package_folder})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The hlofuse developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "${summary}")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "The C library with its headers, and the hlofuse program.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libopenblas0 | liblapack.so.3")  # loaded if it is there
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
include(CPack)
