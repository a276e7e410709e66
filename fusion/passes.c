// The order of the passes.
#include "fusion/passes.h"

const hlo_module *hlo_composed_module(hlo_job *job, const hlo_module *module,
                                      const hlo_device *device, const hlo_options *options) {
  module = hlo_expand(job, module);
  module = hlo_simplify(job, module, options->fast_math);
  if (!options->fusion) return module;
  return hlo_tabulate(job, hlo_compose(job, module), device, options->fast_math);
}

const hlo_module *hlo_fused_module(hlo_job *job, const hlo_module *module, const hlo_device *device,
                                   const hlo_options *options) {
  return hlo_fuse(job, hlo_composed_module(job, module, device, options), device, options->fusion);
}
