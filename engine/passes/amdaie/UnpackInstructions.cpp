#include "engine/passes/amdaie/UnpackInstructions.h"

#include "engine/binary/Import.h"
#include "engine/ir/Instructions.h"
#include "engine/ir/Locations.h"
#include "engine/passes/plain/Restate.h"
#include "engine/program/ProblemKinds.h"

namespace sluice::passes {

Result<void> unpackInstructions(aie::DeviceOp device) {
  const mlir::Attribute instructions = device->removeDiscardableAttr(ir::instructionsAttribute);
  if (!instructions)
    return {};
  device->removeDiscardableAttr("runtime_sequence_name");
  const auto sequences = device.getOps<aie::RuntimeSequenceOp>();
  aie::RuntimeSequenceOp sequence = sequences.empty() ? nullptr : *sequences.begin();
  const llvm::ArrayRef<char> bytes = ir::bytesOfInstructions(instructions);
  if (bytes.empty()) {
    if (sequence && sequence.getBody()->empty())
      sequence.erase();
    return {};
  }

  const SourceLocation place = ir::locationOf(device);
  const binary::BinaryFile file{ir::instructionsAttribute.str(),
                                binary::viewOf({bytes.data(), bytes.size()})};
  Result<binary::Imported> imported = binary::importProgram({&file, 1});
  if (!imported)
    return fail(imported.error().kind, "npu_instructions: " + imported.error().message, place);
  Program &program = imported->program;
  if (!program.sequence)
    return fail(problem::notModelled, "npu_instructions holds a configuration, not a sequence",
                place);
  for (Command &command : *program.sequence)
    command.location = place;

  mlir::OpBuilder builder(device.getBody()->getTerminator());
  if (!sequence) {
    sequence = aie::RuntimeSequenceOp::create(builder, device.getLoc(), {}, {});
    sequence.setSymName("sequence");
    sequence.getBodyRegion().emplaceBlock();
  }
  while (sequence.getBody()->getNumArguments() < program.arguments.size())
    sequence.getBody()->addArgument(mlir::UnrankedMemRefType::get(builder.getI32Type(), {}),
                                    device.getLoc());
  return restateSequence(sequence, program, ir::Syntax::AfterAugust2026);
}

} // namespace sluice::passes
