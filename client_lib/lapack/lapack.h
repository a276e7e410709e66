// The custom calls that LAPACK serves, as the client resolves them.
#ifndef HLO_CLIENT_LIB_LAPACK_LAPACK_H
#define HLO_CLIENT_LIB_LAPACK_LAPACK_H

#include "client_lib/client.h"
#include "client_lib/lapack/library.h"

// Gives the call its function and workspace, if its name is one of ours. `owner` gets its user
// data.
void hlo_lapack_bind(hlo_job *job, hlo_custom *custom, const hlo_client *client, hlo_arena *owner);

// Whether the op is a Cholesky factor or a triangular solve that LAPACK, which this then loads,
// computes faster than loops of other ops do.
bool hlo_lapack_speeds_up(hlo_job *job, const hlo_client *client, const hlo_op *op);
// Builds a call by name for the prototype of such an op. Its one result is an f32 in place of a
// narrower float. NULL leaves its error in the builder.
hlo_op *hlo_lapack_replacement(const hlo_op *op);

// LAPACK counts in 32 bits, and some workspaces hold several matrices.
static inline bool hlo_lapack_can_count(int64_t rows, int64_t columns) {
  return rows <= 1 << 24 && columns <= 1 << 24 && rows * columns <= 1 << 28;
}

#endif
