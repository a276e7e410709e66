// The reference evaluator: plain scalar C that shares nothing with the lowering.
#ifndef HLO_HLO_EVALUATE_H
#define HLO_HLO_EVALUATE_H

#include "base/job.h"
#include "hlo/graph.h"

// Runs a module on host arrays, tuples flattened. Results may overlap arguments.
hlo_status hlo_evaluate(const hlo_module *module, const void *const *arguments,
                        void *const *results, hlo_error *error);

// Evaluates one op that is no parameter, has no callee, and whose operands and result are arrays.
void hlo_evaluate_op(hlo_job *job, const hlo_op *op, const void *const *operands, void *result);

#endif
