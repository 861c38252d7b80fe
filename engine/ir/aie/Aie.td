// The aie dialect, with its types and attributes. Names of attributes are those of mlir-aie's
// generic form, so that it can be read.
#ifndef SLUICE_AIE
#define SLUICE_AIE

include "engine/ir/aie/Base.td"
include "mlir/IR/AttrTypeBase.td"

def AieDialect : Dialect {
  let name = "aie";
  let summary = "The static configuration of an AI Engine array";
  let cppNamespace = "::sluice::aie";
  let useDefaultTypePrinterParser = 1;
  let extraClassDeclaration = [{
    mlir::Attribute parseAttribute(mlir::DialectAsmParser &parser, mlir::Type type) const override;
    void printAttribute(mlir::Attribute attribute, mlir::DialectAsmPrinter &printer) const override;

    /// The generation that the ops of this context print in.
    ir::Syntax syntax = ir::Syntax::August2026;
    /// Where the ops' parsers note what they see. Set by the reader while it parses.
    ParseLog *parseLog = nullptr;

  private:
    void addArrayOps();
    void addDmaOps();
    void addFifoOps();
    void addTraceOps();
  }];
}

class AieOp<string mnemonic, list<Trait> traits = [], list<OpBuilder> builders = []>
    : LeanOp<AieDialect, mnemonic, traits, builders>;

class ObjectType<string name, string keyword> : TypeDef<AieDialect, name> {
  let mnemonic = keyword;
  let parameters = (ins "::mlir::MemRefType":$elementType);
  let assemblyFormat = "`<` $elementType `>`";
}
def FifoType : ObjectType<"Fifo", "objectfifo">;
def SubviewType : ObjectType<"Subview", "objectfifosubview">;

class AieAttr<string name, string keyword> : AttrDef<AieDialect, name> {
  let mnemonic = keyword;
  let hasCustomAssemblyFormat = 1;
}

def DimensionAttr : AieAttr<"Dimension", "bd_dim_layout"> {
  let summary = "a size and a stride, in elements";
  let parameters = (ins "std::int64_t":$size, "std::int64_t":$stride);
}
def DimensionsAttr : ArrayOfAttr<AieDialect, "Dimensions", "bd_dim_layout_array", "DimensionAttr">;
def DimensionListsAttr
    : ArrayOfAttr<AieDialect, "DimensionLists", "bd_dim_layout_array_array", "DimensionsAttr">;

def PadAttr : AieAttr<"Pad", "bd_pad_layout"> {
  let parameters = (ins "std::int64_t":$before, "std::int64_t":$after);
}
def PadsAttr : ArrayOfAttr<AieDialect, "Pads", "bd_pad_layout_array", "PadAttr">;

def PacketAttr : AieAttr<"Packet", "packet_info"> {
  let summary = "a packet header, whose ID is -1 if it is left to the compiler";
  let parameters = (ins "std::int64_t":$packetType, "std::int64_t":$id);
}

def IterationAttr : AieAttr<"Iteration", "bd_iteration"> {
  let parameters = (ins "std::int64_t":$size, "std::int64_t":$stride, "std::int64_t":$current);
}

def TraceEventAttr : AieAttr<"TraceEvent", "trace_event"> {
  let summary = "an event's name, with the enum that it was taken from if one was written";
  let parameters = (ins StringRefParameter<>:$family, StringRefParameter<>:$event);
}

def TransportAttr : AieAttr<"Transport", "transport"> {
  let parameters = (ins StringRefParameter<>:$mode, "PacketAttr":$packet, "bool":$outOfOrder);
}

def EndPortAttr : AieAttr<"EndPort", "end_port"> {
  let summary = "the port of a fifo's end, whose lane is -1 if any will do";
  let parameters = (ins "::sluice::Bundle":$bundle, "std::int64_t":$lane);
}

#endif
