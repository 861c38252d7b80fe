#pragma once

#include "engine/ir/aie/Dialect.h"
#include "engine/ir/sluice/Sluice.Dialect.h.inc"

#define GET_OP_CLASSES
#include "engine/ir/sluice/Sluice.Ops.h.inc"
