// The device, its tiles and what they hold, and the routes between them.
include "engine/ir/aie/Aie.td"

def EndOp : AieOp<"end", [Terminator], [OpBuilder<(ins), [{ /* It has no parts. */ }]>]> {
  let assemblyFormat = "attr-dict";
}
defvar ImplicitEnd = SingleBlockImplicitTerminator<"::sluice::aie::EndOp">;

def DeviceOp : AieOp<"device", [NativeOpTrait<"SymbolTable">, IsolatedFromAbove, ImplicitEnd],
    [OpBuilder<(ins "::sluice::Device":$device, CArg<"::llvm::StringRef", "\"main\"">:$name)>]> {
  let summary = "A partition and its configuration";
  let arguments = (ins Number:$device, OptionalAttr<StrAttr>:$sym_name);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    Device getTarget();
    /// Reports a device that is not an NPU that Sluice knows.
    static mlir::LogicalResult checkTarget(mlir::Location location, std::int64_t device);
    /// Until June 2025, and for IREE, `npu1` has five columns. Gives such a device the fifth if it
    /// has a tile there, and returns whether it has.
    bool widenToFifthColumn();
    /// Never empty after reading.
    llvm::StringRef getName() { return getSymName().value_or("main"); }
  }];
}

def TileOp : AieOp<"tile", [], [OpBuilder<(ins "::sluice::TileId":$id)>]> {
  let arguments = (ins Number:$col, Number:$row, OptionalAttr<StrAttr>:$allocation_scheme);
  let results = (outs Index:$result);
  let assemblyFormat = "`(` $col `,` $row `)` attr-dict";
  let extraClassDeclaration = [{
    TileId getId() { return {static_cast<int>(getCol()), static_cast<int>(getRow())}; }
  }];
}

def LogicalTileOp : AieOp<"logical_tile"> {
  let summary = "A tile that is yet to be placed";
  let arguments = (ins KeywordAttr<"int", 4, "a kind of tile">:$tile_type, OptionalAttr<Number>:$col,
                       OptionalAttr<Number>:$row, OptionalAttr<StrAttr>:$allocation_scheme);
  let results = (outs Index:$result);
  let assemblyFormat = [{
    `<` custom<Keyword>($tile_type, "Keywords::TileKind") `>`
    `(` custom<Coordinate>($col) `,` custom<Coordinate>($row) `)` attr-dict
  }];
  let extraClassDeclaration = [{ TileKind getKind(); }];
}

def BufferOp : AieOp<"buffer", [], [OpBuilder<(ins "::mlir::MemRefType":$type, "::mlir::Value":$tile,
                                                   "::llvm::StringRef":$name)>]> {
  let arguments = (ins Index:$tile, OptionalAttr<StrAttr>:$sym_name, OptionalAttr<Number>:$address,
                       OptionalAttr<ElementsAttr>:$initial_value, OptionalAttr<Number>:$mem_bank,
                       Flag<"true">:$aligned);
  let results = (outs AnyStaticShapeMemRef:$result);
  let hasCustomAssemblyFormat = 1;
}

def ExternalBufferOp : AieOp<"external_buffer"> {
  let arguments = (ins OptionalAttr<StrAttr>:$sym_name, OptionalAttr<Number64>:$address);
  let results = (outs AnyStaticShapeMemRef:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

def LockOp : AieOp<"lock", [], [OpBuilder<(ins "::mlir::Value":$tile, "std::optional<int>":$id,
                                               "std::int64_t":$init, "::llvm::StringRef":$name)>]> {
  let arguments = (ins Index:$tile, OptionalAttr<Number>:$lockID, Zero<>:$init,
                       OptionalAttr<StrAttr>:$sym_name);
  let results = (outs Index:$result);
  let hasCustomAssemblyFormat = 1;
}

def CoreOp : AieOp<"core", [AutomaticAllocationScope]> {
  let arguments = (ins Index:$tile, DefaultValuedOptionalAttr<Number, "1024">:$stack_size,
                       OptionalAttr<StrAttr>:$link_with, OptionalAttr<ArrayAttr>:$link_files,
                       OptionalAttr<ArrayAttr>:$link_merge_files, OptionalAttr<StrAttr>:$elf_file,
                       OptionalAttr<BoolAttr>:$dynamic_objfifo_lowering,
                       OptionalAttr<BoolAttr>:$emit_parameter_sync_preamble);
  let results = (outs Index:$result);
  let regions = (region MinSizedRegion<1>:$body);
  let assemblyFormat = "`(` $tile `)` $body attr-dict";
}

def RuntimeSequenceOp : AieOp<"runtime_sequence", [NoTerminator, SingleBlock]> {
  let summary = "What the firmware runs at each dispatch";
  let arguments = (ins OptionalAttr<StrAttr>:$sym_name,
                       OptionalAttr<BoolAttr>:$emit_parameter_sync_preamble);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{
    /// Never empty after reading.
    llvm::StringRef getName() { return getSymName().value_or("sequence"); }
  }];
}

def FlowOp : AieOp<"flow", [], [OpBuilder<(ins "::mlir::Value":$source, "::sluice::Port":$from,
                                               "::mlir::Value":$dest, "::sluice::Port":$to)>]> {
  let arguments = (ins Index:$source, BundleAttr:$source_bundle, Number:$source_channel,
                       Index:$dest, BundleAttr:$dest_bundle, Number:$dest_channel);
  let assemblyFormat = [{
    `(` $source `,` custom<Port>($source_bundle, $source_channel, "0") `,`
        $dest `,` custom<Port>($dest_bundle, $dest_channel, "1") `)` attr-dict
  }];
  let extraClassDeclaration = [{
    Port getSourcePort() { return {getSourceBundle(), static_cast<int>(getSourceChannel())}; }
    Port getDestPort() { return {getDestBundle(), static_cast<int>(getDestChannel())}; }
  }];
}

def PacketFlowOp : AieOp<"packet_flow", [ImplicitEnd],
    [OpBuilder<(ins "::sluice::PacketId":$id, CArg<"bool", "false">:$keepHeader)>]> {
  let summary = "A route for packets. The builder gives it a body that is ready for its ends";
  let arguments = (ins Number8:$ID, OptionalAttr<BoolAttr>:$keep_pkt_header,
                       OptionalAttr<BoolAttr>:$priority_route);
  let regions = (region SizedRegion<1>:$ports);
  let assemblyFormat = "`(` $ID `)` $ports attr-dict";
}

class PacketEndOp<string mnemonic> : AieOp<mnemonic, [HasParent<"PacketFlowOp">],
    [OpBuilder<(ins "::mlir::Value":$tile, "::sluice::Port":$port), [{
      $_state.addOperands(tile);
      auto &properties = $_state.getOrAddProperties<Properties>();
      properties.bundle = bundleAttr($_builder.getContext(), port.bundle);
      properties.channel = $_builder.getI32IntegerAttr(port.lane);
    }]>]> {
  let arguments = (ins Index:$tile, BundleAttr:$bundle, Number:$channel);
  let assemblyFormat = [{ `<` $tile `,` custom<Port>($bundle, $channel, "0") `>` attr-dict }];
  let extraClassDeclaration = [{
    Port getPort() { return {getBundle(), static_cast<int>(getChannel())}; }
  }];
}
def PacketSourceOp : PacketEndOp<"packet_source">;
def PacketDestOp : PacketEndOp<"packet_dest">;

class SwitchOp<string mnemonic> : AieOp<mnemonic, [ImplicitEnd]> {
  let arguments = (ins Index:$tile);
  let results = (outs Index:$result);
  let regions = (region SizedRegion<1>:$connections);
  let assemblyFormat = "`(` $tile `)` $connections attr-dict";
}
def SwitchboxOp : SwitchOp<"switchbox">;
def ShimMuxOp : SwitchOp<"shim_mux">;

def ConnectOp : AieOp<"connect", [ParentOneOf<["SwitchboxOp", "ShimMuxOp"]>]> {
  let arguments = (ins BundleAttr:$source_bundle, Number:$source_channel,
                       BundleAttr:$dest_bundle, Number:$dest_channel);
  let assemblyFormat = [{
    `<` custom<Port>($source_bundle, $source_channel, "0") `,`
        custom<Port>($dest_bundle, $dest_channel, "1") `>` attr-dict
  }];
  let extraClassDeclaration = FlowOp.extraClassDeclaration;
}

def AmselOp : AieOp<"amsel", [HasParent<"SwitchboxOp">]> {
  let arguments = (ins Number8:$arbiterID, Number8:$msel);
  let results = (outs Index:$result);
  let assemblyFormat = "`<` $arbiterID `>` `(` $msel `)` attr-dict";
}

def MasterSetOp : AieOp<"masterset", [HasParent<"SwitchboxOp">]> {
  let arguments = (ins BundleAttr:$dest_bundle, Number:$dest_channel, Variadic<Index>:$amsels,
                       OptionalAttr<BoolAttr>:$keep_pkt_header);
  let results = (outs Index:$result);
  let assemblyFormat = [{ `(` custom<Port>($dest_bundle, $dest_channel, "1") `,` $amsels `)` attr-dict }];
  let extraClassDeclaration = [{
    Port getDestPort() { return {getDestBundle(), static_cast<int>(getDestChannel())}; }
  }];
}

def PacketRulesOp : AieOp<"packet_rules", [HasParent<"SwitchboxOp">, ImplicitEnd]> {
  let arguments = (ins BundleAttr:$source_bundle, Number:$source_channel);
  let regions = (region SizedRegion<1>:$rules);
  let assemblyFormat = [{ `(` custom<Port>($source_bundle, $source_channel, "0") `)` $rules attr-dict }];
  let extraClassDeclaration = [{
    Port getSourcePort() { return {getSourceBundle(), static_cast<int>(getSourceChannel())}; }
  }];
}

def RuleOp : AieOp<"rule", [HasParent<"PacketRulesOp">]> {
  let arguments = (ins Number8:$mask, Number8:$value, Index:$amsel);
  let assemblyFormat = "`(` $mask `,` $value `,` $amsel `)` attr-dict";
}

def WireOp : AieOp<"wire"> {
  let summary = "Records that two things are adjacent. It programs nothing";
  let arguments = (ins Index:$source, Number:$source_bundle, Index:$dest, Number:$dest_bundle);
  let assemblyFormat = [{
    `(` $source `:` custom<Keyword>($source_bundle, "Keywords::Bundle") `,`
        $dest `:` custom<Keyword>($dest_bundle, "Keywords::Bundle") `)` attr-dict
  }];
}

def CascadeFlowOp : AieOp<"cascade_flow"> {
  let arguments = (ins Index:$source_tile, Index:$dest_tile);
  let assemblyFormat = "`(` $source_tile `,` $dest_tile `)` attr-dict";
}

def ConfigureCascadeOp : AieOp<"configure_cascade"> {
  let arguments = (ins Index:$tile, BundleAttr:$inputDir, BundleAttr:$outputDir);
  let assemblyFormat = [{
    `(` $tile `,` custom<Keyword>($inputDir, "Keywords::Bundle") `,`
                  custom<Keyword>($outputDir, "Keywords::Bundle") `)` attr-dict
  }];
}

def GetCascadeOp : AieOp<"get_cascade"> {
  let results = (outs AnyType:$result);
  let assemblyFormat = "`(` `)` attr-dict `:` type($result)";
}

def PutCascadeOp : AieOp<"put_cascade"> {
  let arguments = (ins AnyType:$value);
  let assemblyFormat = "`(` $value `:` type($value) `)` attr-dict";
}

def GetStreamOp : AieOp<"get_stream"> {
  let arguments = (ins AnyInteger:$channel);
  let results = (outs AnyType:$result);
  let assemblyFormat = "`(` $channel `:` type($channel) `)` attr-dict `:` type($result)";
}

def PutStreamOp : AieOp<"put_stream"> {
  let arguments = (ins AnyInteger:$channel, AnyType:$value);
  let assemblyFormat = "`(` $channel `:` type($channel) `,` $value `:` type($value) `)` attr-dict";
}

def EventOp : AieOp<"event"> {
  let arguments = (ins Number:$val);
  let assemblyFormat = "`(` $val `)` attr-dict";
}

def DebugOp : AieOp<"debug"> {
  let arguments = (ins AnyType:$value);
  let assemblyFormat = "`(` $value `:` type($value) `)` attr-dict";
}
