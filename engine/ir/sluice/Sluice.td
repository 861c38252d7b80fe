// Sluice's own op. Its attributes are in AttributeNames.h.
include "engine/ir/aie/Base.td"

def SluiceDialect : Dialect {
  let name = "sluice";
  let cppNamespace = "::sluice::ir";
  let summary = "Remedies, which are carried out each time a design is built";
  let hasOperationAttrVerify = 1;
}

def BdIdResetOp : LeanOp<SluiceDialect, "bd_id_reset", [RunsBds],
    [OpBuilder<(ins "::mlir::Value":$tile, "::sluice::Direction":$direction, "int":$channel)>]> {
  let summary = "Cuts a chain, so that the BDs after it can take the IDs of those before it";
  let description = [{
    It stands in a BD block, and cuts before that BD if it precedes the `dma_bd`, else after it. The
    runtime sequence then drives the chain: it pushes each part as a task, and waits for that task
    before it writes the same IDs again. The end of a lap is a cut too.
  }];
  let arguments = (ins Index:$tile, DirectionAttr:$channel_dir, Number:$channel_index);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}
