#pragma once

#include "engine/ir/aie/Dialect.h"

#define GET_OP_CLASSES
#include "engine/ir/aie/ArrayOps.Ops.h.inc"
