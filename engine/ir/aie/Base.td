// What the definitions of the aie and aiex ops share.
#ifndef SLUICE_AIE_BASE
#define SLUICE_AIE_BASE

include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

// An op with one general builder. The default builders would double the generated code.
class LeanOp<Dialect dialect, string mnemonic, list<Trait> traits = [],
             list<OpBuilder> ownBuilders = []> : Op<dialect, mnemonic, traits> {
  let skipDefaultBuilders = 1;
  let builders = !if(!empty(ownBuilders),
    [OpBuilder<(ins "::mlir::TypeRange":$types, "::mlir::ValueRange":$values,
                    CArg<"::llvm::ArrayRef<::mlir::NamedAttribute>", "{}">:$attributes), [{
      ::sluice::aie::buildAnyOp($_state, types, values, attributes, }] # !size(regions) # [{);
    }]>], ownBuilders);
}

// Any width is read, since the compilers differ in it. Limits are the analysis's to check.
class NumberAttr<int width> : Attr<CPred<"::sluice::aie::isNumber($_self)">, "an integer"> {
  let storageType = "::mlir::IntegerAttr";
  let returnType = "std::int64_t";
  let convertFromStorage = "::sluice::aie::numberOf($_self)";
  let constBuilderCall = "$_builder.getIntegerAttr($_builder.getIntegerType(" # width # "), $0)";
  let valueType = I<width>;
}
def Number8 : NumberAttr<8>;
def Number : NumberAttr<32>;
def Number64 : NumberAttr<64>;

class UnsignedAttr<int width> : NumberAttr<width> {
  let constBuilderCall =
    "$_builder.getIntegerAttr($_builder.getIntegerType(" # width # ", false), $0)";
  let valueType = UI<width>;
}
def Unsigned8 : UnsignedAttr<8>;
def Unsigned : UnsignedAttr<32>;
def Unsigned64 : UnsignedAttr<64>;

// A C++ enum, stored as the number that mlir-aie's generic form has.
class KeywordAttr<string type, int count, string summary>
    : Attr<CPred<"::sluice::aie::isNumberBelow($_self, " # count # ")">, summary> {
  let storageType = "::mlir::IntegerAttr";
  let returnType = type;
  let convertFromStorage = "static_cast<" # type # ">(::sluice::aie::numberOf($_self))";
  let constBuilderCall = "$_builder.getI32IntegerAttr(static_cast<int>($0))";
}
def DirectionAttr : KeywordAttr<"::sluice::Direction", 2, "S2MM or MM2S">;
def LockActionAttr : KeywordAttr<"::sluice::aie::LockAction", 3, "a lock action">;
def FifoPortAttr : KeywordAttr<"::sluice::aie::FifoPort", 2, "Produce or Consume">;
def BundleAttr : Attr<CPred<"::sluice::aie::isBundle($_self)">, "a bundle that NPUs have"> {
  let storageType = "::mlir::IntegerAttr";
  let returnType = "::sluice::Bundle";
  let convertFromStorage = "::sluice::aie::bundleOf($_self)";
  let constBuilderCall = "::sluice::aie::bundleAttr($_builder.getContext(), $0)";
}

class Zero<Attr attr = Number> : DefaultValuedOptionalAttr<attr, "0">;
class Flag<string default = "false"> : DefaultValuedOptionalAttr<BoolAttr, default>;

// A BD slot is mutable state. Every op that writes, starts, awaits or frees one both reads and
// writes the table, so that no two of them are merged, reordered or dropped.
def BdTable : Resource<"::sluice::aie::BdTable">;
def UsesBds : MemoryEffects<[MemRead<BdTable>, MemWrite<BdTable>]>;
// A transfer that starts or ends also orders the accesses to its buffers.
def RunsBds : MemoryEffects<[MemRead<BdTable>, MemWrite<BdTable>, MemRead, MemWrite]>;

#endif
