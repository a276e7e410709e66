// For writing a plugin: a shared library that adds ops to a registry. Each of its files includes
// this in place of hlofuse.h, and calls the API as usual. It links with nothing of hlofuse, since
// those calls go to whichever copy of the library loads it.
#ifndef HLOFUSE_PLUGIN_H
#define HLOFUSE_PLUGIN_H

#include "hlofuse/registry.h"

#ifdef __cplusplus
extern "C" {
#endif

// The linker gathers the imports of all the plugin's files between these two.
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
extern hlo_plugin_import __start_hlo_imports[] __attribute__((visibility("hidden")));
extern hlo_plugin_import __stop_hlo_imports[] __attribute__((visibility("hidden")));
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
extern __attribute__((visibility("default"))) const hlo_plugin hlo_plugin_entry;

#ifdef __cplusplus
}
#endif

// Written once in a plugin, with the function that adds its ops.
#define HLO_PLUGIN(add_ops)                                                     \
  const hlo_plugin hlo_plugin_entry = {HLO_PLUGIN_VERSION, __start_hlo_imports, \
                                       __stop_hlo_imports, add_ops}

// What a function's name stands for in a plugin: the address that the loader has filled in. The
// empty asm keeps static analysers from concluding that it is still NULL.
#define HLO_IMPORT(name)                                            \
  (__extension__({                                                  \
    static hlo_plugin_import hlo_import_                            \
        __attribute__((used, section("hlo_imports"))) = {#name, 0}; \
    void (*hlo_address_)(void) = hlo_import_.function;              \
    __asm__("" : "+r"(hlo_address_));                               \
    (__typeof__(&(name)))hlo_address_;                              \
  }))

// Includes every public header, and defines each function's name so. The build writes it.
#include "hlofuse/imports.h"

#endif
