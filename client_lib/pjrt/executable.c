// Compiling, and what an executable tells about itself.
#include <stdlib.h>

#include "client_lib/pjrt/plugin.h"

bool pjrt_executable_enter(pjrt_executable *e) {
  int users = e->is_deleted ? 0 : e->users;
  while (users && !atomic_compare_exchange_weak(&e->users, &users, users + 1)) continue;
  return users > 0;
}

void pjrt_executable_leave(pjrt_executable *e) {
  if (atomic_fetch_sub(&e->users, 1) == 1) hlo_executable_destroy(e->executable);
}

// The code and its memory go with the last execution. The description stays.
static void unload(pjrt_executable *e) {
  if (e && !atomic_exchange(&e->is_deleted, true)) pjrt_executable_leave(e);
}

static void release(pjrt_executable *e) {
  if (!e || atomic_fetch_sub(&e->references, 1) > 1) return;
  unload(e);
  pjrt_client_release(e->client);
  free(e->name);
  free(e->donors);
  free(e->type_codes);
  free(e->ranks);
  free(e->dims);
  free(e);
}

static pjrt_error *describe(pjrt_executable *e, const hlo_module *module) {
  int count = hlo_executable_result_count(e->executable);
  e->argument_count = (size_t)hlo_executable_parameter_count(e->executable);
  e->result_count = (size_t)count;
  size_t dim_count = 0;
  for (int r = 0; r < count; r++)
    dim_count += (size_t)hlo_shape_rank(hlo_executable_result_shape(e->executable, r));
  e->name = strdup(hlo_module_name(module));
  e->donors = calloc(e->result_count + 1, sizeof *e->donors);
  e->type_codes = calloc(e->result_count + 1, sizeof *e->type_codes);
  e->ranks = calloc(e->result_count + 1, sizeof *e->ranks);
  e->dims = calloc(dim_count + 1, sizeof *e->dims);
  if (!e->name || !e->donors || !e->type_codes || !e->ranks || !e->dims)
    return pjrt_out_of_memory();
  int64_t *dims = e->dims;
  for (int r = 0; r < count; r++) {
    pjrt_form form = pjrt_form_of(hlo_executable_result_shape(e->executable, r));
    e->donors[r] = hlo_module_donor(module, r);
    e->type_codes[r] = pjrt_type_code(form.type);
    e->ranks[r] = (size_t)form.rank;
    for (int d = 0; d < form.rank; d++) *dims++ = form.dims[d];
  }
  return NULL;
}

static pjrt_error *compile(pjrt_executable *e, pjrt_text code) {
  hlo_module *module = NULL;
  hlo_error cause;
  hlo_status status = hlo_module_parse(code.at, code.length, "program", &module, &cause);
  if (status == HLO_OK)
    status = hlo_compile(e->client->client, module, e->client->options, &e->executable, &cause);
  pjrt_error *error = status == HLO_OK ? describe(e, module) : pjrt_check(status, &cause);
  hlo_module_destroy(module);
  return error;
}

// The options are XLA's, and none of them applies to one device of ours.
PJRT_FUNCTION(Client_Compile) {
  pjrt_text format = a->program->format;
  if (!pjrt_text_is(format, "mlir"))
    return pjrt_fail(HLO_UNSUPPORTED, "the program format '%.*s' is not supported; give 'mlir'",
                     (int)format.length, format.at);
  pjrt_executable *e = malloc(sizeof *e);
  if (!e) return pjrt_out_of_memory();
  *e = (pjrt_executable){.references = 1, .users = 1, .client = pjrt_client_retain(a->client)};
  pjrt_error *error = compile(e, a->program->code);
  if (error)
    release(e);
  else
    a->executable = e;
  return error;
}

PJRT_FUNCTION(LoadedExecutable_GetExecutable) {
  atomic_fetch_add(&a->loaded->references, 1);
  a->executable = a->loaded;
  return NULL;
}

PJRT_QUERY(LoadedExecutable_Destroy, unload(a->executable), release(a->executable))
PJRT_QUERY(LoadedExecutable_Delete, unload(a->executable))
PJRT_QUERY(LoadedExecutable_IsDeleted, a->is_deleted = a->executable->is_deleted)

PJRT_QUERY(Executable_Destroy, release(a->executable))
PJRT_QUERY(Executable_Name, a->name = pjrt_text_of(a->executable->name))
PJRT_QUERY(Executable_NumReplicas, a->count = 1)
PJRT_QUERY(Executable_NumPartitions, a->count = 1)
// The public API does not tell, and a host ends if this call fails.
PJRT_QUERY(Executable_SizeOfGeneratedCodeInBytes, a->bytes = 0)
PJRT_QUERY(Executable_NumOutputs, a->count = a->executable->result_count)
PJRT_QUERY(Executable_OutputElementTypes, a->count = a->executable->result_count,
           a->types = a->executable->type_codes)
PJRT_QUERY(Executable_OutputDimensions, a->count = a->executable->result_count,
           a->dims = a->executable->dims, a->ranks = a->executable->ranks)
