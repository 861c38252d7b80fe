#pragma once

#include "engine/ir/aie/ArrayOps.h"

#define GET_OP_CLASSES
#include "engine/ir/aie/TraceOps.Ops.h.inc"
