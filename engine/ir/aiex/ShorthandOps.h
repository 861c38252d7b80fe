#pragma once

#include "engine/ir/aie/ArrayOps.h"
#include "engine/ir/aiex/Dialect.h"

#define GET_OP_CLASSES
#include "engine/ir/aiex/ShorthandOps.Ops.h.inc"
