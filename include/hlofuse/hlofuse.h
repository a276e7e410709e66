// The whole public API of hlofuse.
#ifndef HLOFUSE_HLOFUSE_H
#define HLOFUSE_HLOFUSE_H

#include "hlofuse/ahead.h"
#include "hlofuse/builder.h"
#include "hlofuse/cache.h"
#include "hlofuse/client.h"
#include "hlofuse/collectives.h"
#include "hlofuse/control.h"
#include "hlofuse/core.h"
#include "hlofuse/custom_call.h"
#include "hlofuse/factorisations.h"
#include "hlofuse/formats.h"
#include "hlofuse/gradient.h"
#include "hlofuse/library.h"
#include "hlofuse/linear_algebra.h"
#include "hlofuse/movement.h"
#include "hlofuse/reduction.h"
#include "hlofuse/registry.h"

#endif
