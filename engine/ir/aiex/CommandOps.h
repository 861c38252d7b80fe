#pragma once

#include "engine/ir/aiex/Dialect.h"

#define GET_OP_CLASSES
#include "engine/ir/aiex/CommandOps.Ops.h.inc"
