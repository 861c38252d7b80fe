#pragma once

#include "engine/ir/aie/Dialect.h"

// The ops are in CommandOps.h, TaskOps.h and ShorthandOps.h.
#include "engine/ir/aiex/Aiex.Dialect.h.inc"

#define GET_TYPEDEF_CLASSES
#include "engine/ir/aiex/Aiex.Types.h.inc"
