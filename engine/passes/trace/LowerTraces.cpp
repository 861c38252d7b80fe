#include "engine/passes/trace/LowerTraces.h"

#include "engine/ir/Locations.h"
#include "engine/ir/aie/TraceOps.h"
#include "engine/passes/StepPass.h"
#include "engine/program/ProblemKinds.h"

namespace sluice::passes {

Result<void> lowerTraces(aie::DeviceOp device) {
  for (const aie::TraceOp trace : device.getOps<aie::TraceOp>())
    return fail(problem::notModelled, "aie.trace is not modelled", ir::locationOf(trace));
  return {};
}

void registerTracePasses() {
  registerDeviceStep("lower-traces", "Replace the set-up of traces by routes and register writes",
                     [](aie::DeviceOp device, Problems &) { return lowerTraces(device); });
}

} // namespace sluice::passes
