// Loads a plugin. The library hands it the functions that it calls, because the dynamic linker
// cannot see those of a static host, or of a library that was opened with RTLD_LOCAL.
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "client_lib/client.h"
#include "client_lib/registry.h"

static const hlo_plugin_import *find_function(const char *name) {
  const hlo_plugin_import *found = hlo_public_functions;
  while (found->name && strcmp(found->name, name) != 0) found++;
  return found;
}

static hlo_status check_imports(const hlo_plugin *plugin, hlo_error *error) {
  for (const hlo_plugin_import *import = plugin->imports; import != plugin->imports_end; import++) {
    const hlo_plugin_import *own = find_function(import->name);
    if (!own->function)
      return hlo_fail(error, HLO_NOT_FOUND, "it calls %s, which hlofuse %s lacks", import->name,
                      hlo_version());
    if (import->function && import->function != own->function)
      return hlo_fail(error, HLO_ALREADY_EXISTS, "another copy of hlofuse has loaded it");
  }
  return HLO_OK;
}

// A process has one copy of a plugin for all registries, so only the first load writes to it.
static hlo_status bind_imports(const hlo_plugin *plugin, hlo_error *error) {
  static pthread_mutex_t binding = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&binding);
  hlo_status status = check_imports(plugin, error);
  for (hlo_plugin_import *import = plugin->imports; import != plugin->imports_end; import++)
    if (status == HLO_OK && !import->function)
      import->function = find_function(import->name)->function;
  pthread_mutex_unlock(&binding);
  return status;
}

static hlo_status add_ops(hlo_registry *registry, const hlo_plugin *plugin, hlo_error *error) {
  if (!plugin) return hlo_fail(error, HLO_NOT_FOUND, "it has no symbol hlo_plugin_entry");
  if (plugin->version != HLO_PLUGIN_VERSION)
    return hlo_fail(error, HLO_UNSUPPORTED, "it is for version %d of the plugin interface, not %d",
                    plugin->version, HLO_PLUGIN_VERSION);
  if (!plugin->add_ops) return hlo_fail(error, HLO_INVALID_ARGUMENT, "its `add_ops` is NULL");
  hlo_status status = bind_imports(plugin, error);
  return status == HLO_OK ? hlo_registry_add_all_or_none(registry, plugin, error) : status;
}

hlo_status hlo_registry_load_plugin(hlo_registry *registry, const char *path, hlo_error *error) {
  HLO_REQUIRE(registry, error);
  HLO_REQUIRE(path, error);
  char nearby[PATH_MAX];  // for a bare name, dlopen would search the system's folders
  (void)snprintf(nearby, sizeof nearby, "./%s", path);
  void *library = dlopen(strchr(path, '/') ? path : nearby, RTLD_NOW | RTLD_LOCAL);
  if (!library) return hlo_fail(error, HLO_IO_ERROR, "cannot load the plugin: %s", dlerror());

  hlo_error cause = {.message = "it failed without a message"};
  hlo_status status = add_ops(registry, dlsym(library, "hlo_plugin_entry"), &cause);
  // An executable may call the plugin after the registry is gone, so it stays loaded.
  if (status == HLO_OK) return HLO_OK;
  dlclose(library);
  return hlo_fail(error, status, "the plugin %s: %s", path, cause.message);
}
