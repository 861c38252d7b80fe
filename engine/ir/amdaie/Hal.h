#pragma once

#include "engine/ir/aie/Dialect.h"
#include "engine/ir/amdaie/Hal.Dialect.h.inc"

#define GET_ATTRDEF_CLASSES
#include "engine/ir/amdaie/Hal.Attrs.h.inc"

#define GET_OP_CLASSES
#include "engine/ir/amdaie/Hal.Ops.h.inc"
