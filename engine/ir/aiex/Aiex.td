#ifndef SLUICE_AIEX
#define SLUICE_AIEX

include "engine/ir/aie/Aie.td"
include "mlir/IR/BuiltinTypeInterfaces.td"

def AiexDialect : Dialect {
  let name = "aiex";
  let summary = "The commands of a runtime sequence";
  let cppNamespace = "::sluice::aiex";
  let dependentDialects = ["::sluice::aie::AieDialect"];
  let useDefaultTypePrinterParser = 1;
  let extraClassDeclaration = [{
    /// Reads `aiex.runtime_sequence`, the old name of `aie.runtime_sequence`.
    std::optional<ParseOpHook> getParseOperationHook(llvm::StringRef name) const override;

  private:
    void addCommandOps();
    void addTaskOps();
  }];
}

class AiexOp<string mnemonic, list<Trait> traits = [], list<OpBuilder> builders = []>
    : LeanOp<AiexDialect, mnemonic, traits, builders>;

def BlockFloatType : TypeDef<AiexDialect, "BlockFloat", [MemRefElementTypeInterface]> {
  let summary = "a block of numbers that share an exponent";
  let mnemonic = "bfp";
  let parameters = (ins StringRefParameter<>:$format);
  let assemblyFormat = "`<` $format `>`";
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{ int getBits() const; }];
}

#endif
