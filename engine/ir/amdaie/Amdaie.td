// iree-amd-aie's dialect, from the stage at which it has workgroups. The ops of earlier stages are
// here so that such a file can be told what it is. Copies and connections name their target first.
// Attributes and groups of operands are those of IREE's generic form, so that it can be read.
include "engine/ir/aie/Base.td"
include "mlir/IR/AttrTypeBase.td"

def AmdaieDialect : Dialect {
  let name = "amdaie";
  let summary = "Data movement as IREE describes it";
  let cppNamespace = "::sluice::amdaie";
  let useDefaultTypePrinterParser = 1;
  let extraClassDeclaration = [{
    mlir::Attribute parseAttribute(mlir::DialectAsmParser &parser, mlir::Type type) const override;
    void printAttribute(mlir::Attribute attribute, mlir::DialectAsmPrinter &printer) const override;
  }];
}

class AmdaieOp<string mnemonic, list<Trait> traits = [], list<OpBuilder> builders = []>
    : LeanOp<AmdaieDialect, mnemonic, traits, builders>;

def FifoType : TypeDef<AmdaieDialect, "Fifo"> {
  let mnemonic = "logicalobjectfifo";
  let parameters = (ins "::mlir::MemRefType":$elementType,
                        DefaultValuedParameter<"unsigned", "1">:$depth);
  let assemblyFormat = "`<` $elementType (`,` $depth^)? `>`";
}

class TokenType<string name, string keyword> : TypeDef<AmdaieDialect, name> {
  let mnemonic = keyword;
}
def Token : TokenType<"Token", "async_token">;
def SourceToken : TokenType<"SourceToken", "async_source_token">;
def TargetToken : TokenType<"TargetToken", "async_target_token">;
def AnyToken : AnyTypeOf<[Token, SourceToken, TargetToken]>;

def DimensionsAttr
    : ArrayOfAttr<AmdaieDialect, "Dimensions", "bd_dim_layout_array", "::sluice::aie::DimensionAttr">;

// What the text calls an op's result, for messages. It is not printed.
defvar Named = (ins OptionalAttr<StrAttr>:$result_name);
defvar ResultName = "`` custom<ResultName>($result_name) `` ";

//===-- Structure -------------------------------------------------------------------------------===

def EndOp : AmdaieOp<"end", [Terminator], [OpBuilder<(ins), [{ (void)$_state; }]>]> {
  let assemblyFormat = "attr-dict";
}

def WorkgroupOp : AmdaieOp<"workgroup", [SingleBlock]> {
  let summary = "One configuration of the array. It ends with its control code";
  let arguments = (ins OptionalAttr<AnyAttr>:$npu_instructions, OptionalAttr<AnyAttr>:$ctrlpkt_sequence);
  let regions = (region SizedRegion<1>:$contents);
  let assemblyFormat = "$contents attr-dict";
  let hasRegionVerifier = 1;
}

def ControlCodeOp : AmdaieOp<"controlcode", [Terminator, SingleBlock, HasParent<"WorkgroupOp">]> {
  let summary = "What the firmware runs at each dispatch";
  let regions = (region SizedRegion<1>:$contents);
  let assemblyFormat = "$contents attr-dict";
}

def TileOp : AmdaieOp<"tile"> {
  let arguments = (ins Index:$col, Index:$row);
  let results = (outs Index:$result);
  let assemblyFormat = "`(` $col `,` $row `)` attr-dict";
}

def BufferOp : AmdaieOp<"buffer"> {
  let arguments = !con((ins Index:$tile, OptionalAttr<StrAttr>:$sym_name,
                            OptionalAttr<Number>:$address, OptionalAttr<Unsigned>:$mem_bank), Named);
  let results = (outs AnyStaticShapeMemRef:$result);
  let assemblyFormat = ResultName # "`(` $tile `)` attr-dict `:` type($result)";
}

def LockOp : AmdaieOp<"lock"> {
  let arguments = !con((ins Index:$tile, Number8:$value, OptionalAttr<Number8>:$init_value), Named);
  let results = (outs Index:$result);
  let assemblyFormat = ResultName # "`(` $tile `(` $value `)` (`,` $init_value^)? `)` attr-dict";
}

def ChannelOp : AmdaieOp<"channel"> {
  let summary = "One port of a tile";
  let arguments = (ins Index:$tile, Number:$value, KeywordAttr<"PortType", 12, "a port">:$port_type,
                       DirectionAttr:$direction);
  let results = (outs Index:$result);
  let assemblyFormat = [{
    `(` $tile `,` $value `,` `port_type` `=` custom<Word>($port_type, "portTypes") `,`
        `direction` `=` custom<Word>($direction, "directions") `)` attr-dict
  }];
  let extraClassDeclaration = [{
    std::int64_t getIndex() { return getValue(); }
    void setIndex(std::int64_t index) { setValue(index); }
  }];
}

def FlowOp : AmdaieOp<"flow", [AttrSizedOperandSegments]> {
  let summary = "A route, whose sources come first";
  let arguments = (ins Variadic<Index>:$sources, Variadic<Index>:$targets, BoolAttr:$is_packet_flow,
                       OptionalAttr<Unsigned8>:$packet_id, OptionalAttr<BoolAttr>:$keep_pkt_header);
  let results = (outs Index:$result);
  let assemblyFormat = "`(` `{` $sources `}` `->` ` ` `{` $targets `}` `)` attr-dict";
  let hasVerifier = 1;
}

def ConnectionOp : AmdaieOp<"connection", [AttrSizedOperandSegments]> {
  let summary = "Joins two fifos. Its channels and its flow are filled in by IREE's later passes";
  let arguments = !con((ins FifoType:$target, Variadic<Index>:$target_channels, FifoType:$source,
                            Variadic<Index>:$source_channels, Optional<Index>:$flow,
                            OptionalAttr<AnyAttr>:$connection_type), Named);
  let results = (outs Index:$result);
  let assemblyFormat = ResultName # [{
    `(` $target (` ` `{` $target_channels^ `}`)? `,` $source (` ` `{` $source_channels^ `}`)?
        (`,` `flow` `=` $flow^)? `)` attr-dict
    `:` `(` qualified(type($target)) `,` qualified(type($source)) `)`
  }];
}

//===-- Fifos and cores -------------------------------------------------------------------------===

def FromMemrefOp : AmdaieOp<"logicalobjectfifo.from_memref"> {
  let summary = "A host buffer, or a fifo that has no buffers yet";
  let arguments = (ins AnyMemRef:$memref, Variadic<Index>:$tiles);
  let results = (outs FifoType:$result);
  let assemblyFormat = [{
    $memref `,` `{` $tiles `}` attr-dict `:` type($memref) `->` qualified(type($result))
  }];
}

def FromBuffersOp : AmdaieOp<"logicalobjectfifo.from_buffers", [AttrSizedOperandSegments]> {
  let summary = "A fifo with its buffers and a pair of locks on each of its tiles";
  let arguments = (ins Variadic<AnyMemRef>:$buffers, Variadic<Index>:$producer_locks,
                       Variadic<Index>:$consumer_locks);
  let results = (outs FifoType:$result);
  let assemblyFormat = [{
    `(` `{` $buffers `}` `,` `{` $producer_locks `}` `,` `{` $consumer_locks `}` `)` attr-dict
    `:` type($buffers) `->` qualified(type($result))
  }];
}

def PlaceholderOp : AmdaieOp<"logicalobjectfifo.placeholder"> {
  let summary = "The host's end of a connection. Each transfer names the real buffer";
  let arguments = (ins Variadic<Index>:$tiles);
  let results = (outs FifoType:$result);
  let assemblyFormat = "`{` $tiles `}` attr-dict `:` qualified(type($result))";
}

def CoreOp : AmdaieOp<"core", [AttrSizedOperandSegments, SingleBlock]> {
  let arguments = (ins Index:$tile, Variadic<Index>:$inputs, Variadic<Index>:$outputs,
                       OptionalAttr<Number>:$stack_size, OptionalAttr<StrAttr>:$link_with);
  let results = (outs Index:$result);
  let regions = (region SizedRegion<1>:$contents);
  let assemblyFormat = [{
    `(` $tile `,` `in` `:` `[` $inputs `]` `,` `out` `:` `[` $outputs `]` `)` $contents attr-dict
  }];
}

class FifoUseOp<string mnemonic> : AmdaieOp<mnemonic> {
  let summary = "Consume means the connection's target, and Produce its source";
  let arguments = (ins Index:$connection, FifoPortAttr:$port,
                       DefaultValuedOptionalAttr<Number, "1">:$size);
  string operandFormat = [{ `(` $connection `,` custom<Word>($port, "fifoPorts") `)` attr-dict }];
}
def AcquireOp : FifoUseOp<"logicalobjectfifo.acquire"> {
  let results = (outs FifoType:$result);
  let assemblyFormat = operandFormat # "`->` qualified(type($result))";
}
def ReleaseOp : FifoUseOp<"logicalobjectfifo.release"> { let assemblyFormat = operandFormat; }

def AccessOp : AmdaieOp<"logicalobjectfifo.access"> {
  let arguments = (ins FifoType:$fifo, KeywordAttr<"int", 4, "a kind of access">:$access_type);
  let results = (outs AnyMemRef:$result);
  let assemblyFormat = [{
    `(` $fifo `,` custom<Word>($access_type, "accesses") `)` attr-dict
    `:` qualified(type($fifo)) `->` type($result)
  }];
}

def UseLockOp : AmdaieOp<"use_lock", [],
    [OpBuilder<(ins "::mlir::Value":$lock, "LockAction":$action, "std::int64_t":$amount), [{
      $_state.addOperands(lock);
      auto &properties = $_state.getOrAddProperties<Properties>();
      properties.action = $_builder.getI32IntegerAttr(static_cast<int>(action));
      properties.value = $_builder.getI32IntegerAttr(static_cast<int>(amount));
    }]>]> {
  let arguments = (ins Index:$lock, KeywordAttr<"LockAction", 3, "a lock action">:$action,
                       Number:$value);
  let assemblyFormat = [{
    `(` $lock `,` custom<Word>($action, "lockActions") `(` $value `)` `)` attr-dict
  }];
}

//===-- Chains ----------------------------------------------------------------------------------===

class ContainerOp<string mnemonic> : AmdaieOp<mnemonic,
    [SingleBlock, NoTerminator, HasParent<"WorkgroupOp">]> {
  let summary = "The starts that a tile runs when the design is loaded. Sluice's own, after aie's";
  let arguments = (ins Index:$tile);
  let regions = (region SizedRegion<1>:$contents);
  let assemblyFormat = "`(` $tile `)` $contents attr-dict";
}
def MemtileDmaOp : ContainerOp<"memtile_dma">;
def MemOp : ContainerOp<"mem">;

def DmaStartOp : AmdaieOp<"dma_start", [RunsBds]> {
  let summary = "Queues the chain in its region, to run repeat_count times";
  let description = [{
    Nothing may branch to a region's first block, so that of a ring holds only a `next_bd`.

    Until July 2025 the operand was a tile, and `channel_dir` and `channel_index` named the channel.
    The reader gives such a start an `amdaie.channel`, so nothing else meets them.
  }];
  let arguments = (ins Index:$channel, Variadic<Index>:$connections,
                       DefaultValuedOptionalAttr<Number8, "1">:$repeat_count,
                       Flag<>:$enable_out_of_order, OptionalAttr<DirectionAttr>:$channel_dir,
                       OptionalAttr<Number>:$channel_index);
  let results = (outs I1:$result);
  let regions = (region MinSizedRegion<1>:$chain);
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{
    /// IREE's eight bits hold counts from 128 on as negative numbers.
    std::int64_t getRuns() { return getRepeatCount() < 0 ? getRepeatCount() & 0xFF : getRepeatCount(); }
  }];
}

def DmaBdOp : AmdaieOp<"dma_bd", [UsesBds, HasParent<"DmaStartOp">]> {
  let summary = "One buffer descriptor. Numbers count elements";
  let arguments = (ins AnyStaticShapeMemRef:$buffer, Zero<>:$offset, OptionalAttr<Number>:$len,
                       OptionalAttr<DimensionsAttr>:$dimensions, OptionalAttr<Number>:$bd_id,
                       OptionalAttr<Number>:$next_bd_id, OptionalAttr<Number>:$pad_value);
  let assemblyFormat = "`(` $buffer `:` type($buffer) `)` attr-dict";
}

def DmaBdPacketOp : AmdaieOp<"dma_bd_packet", [UsesBds, HasParent<"DmaStartOp">]> {
  let arguments = (ins Number:$packet_id, Number:$packet_type, Zero<>:$out_of_order_bd_id);
  let assemblyFormat = "attr-dict";
}

def NextBdOp : AmdaieOp<"next_bd", [Terminator, HasParent<"DmaStartOp">],
    [OpBuilder<(ins "::mlir::Block *":$dest), [{ $_state.addSuccessors(dest); }]>]> {
  let successors = (successor AnySuccessor:$dest);
  let assemblyFormat = "$dest attr-dict";
}

//===-- Copies ----------------------------------------------------------------------------------===

// The parts of an op that hold one pattern. `end` begins their names, and `End` their accessors'.
class Strided<string end, string End, string firstField> {
  dag arguments = !con(
    !dag(ins, [Variadic<Index>, Variadic<Index>, Variadic<Index>],
         [end # "offsets", end # "sizes", end # "strides"]),
    !dag(ins, [DenseI64ArrayAttr, DenseI64ArrayAttr, DenseI64ArrayAttr],
         [end # "static_offsets", end # "static_sizes", end # "static_strides"]));
  string format = !subst("END_", end, [{
    custom<Pattern>($END_static_offsets, $END_offsets, $END_static_sizes, $END_sizes,
                    $END_static_strides, $END_strides, "}] # firstField # [{")
  }]);
  string accessors = !subst("END", End, [{
    WrittenPattern getENDPattern() {
      return {{getENDStaticOffsets(), getENDStaticSizes(), getENDStaticStrides()},
              {getENDOffsets(), getENDSizes(), getENDStrides()}};
    }
    void clearENDPattern() {
      setENDStaticOffsets({});
      setENDStaticSizes({});
      setENDStaticStrides({});
      getENDOffsetsMutable().clear();
      getENDSizesMutable().clear();
      getENDStridesMutable().clear();
    }
  }]);
}
def TargetPattern : Strided<"target_", "Target", "0">;
def SourcePattern : Strided<"source_", "Source", "sourceFieldIndex">;
def OnlyPattern : Strided<"", "", "0">;

class CopyOp<string mnemonic> : AmdaieOp<mnemonic, [AttrSizedOperandSegments, RunsBds]> {
  let hasVerifier = 1;
  let extraClassDeclaration = !strconcat(TargetPattern.accessors, SourcePattern.accessors);
}

def CircularCopyOp : CopyOp<"npu.circular_dma_cpy_nd"> {
  let summary = "Patterns that repeat for ever. They become static chains, not commands";
  let description = [{
    Once its chains are built, `num_iters` holds the BDs that each buffer takes at the target and at
    the source, or 0 for an end on the host.
  }];
  let arguments = !con((ins Index:$connection), TargetPattern.arguments, SourcePattern.arguments,
                       (ins OptionalAttr<DenseI64ArrayAttr>:$num_iters));
  let results = (outs Index:$result);
  let assemblyFormat = !strconcat("$connection `(`", TargetPattern.format, "`,`",
                                  SourcePattern.format, "`)` attr-dict");
}

def NpuCopyOp : CopyOp<"npu.dma_cpy_nd"> {
  let summary = "One transfer. An end that names no fifo uses the connection's";
  let arguments = !con((ins Index:$connection, Optional<FifoType>:$target), TargetPattern.arguments,
                       (ins Optional<Index>:$target_bd, Optional<FifoType>:$source),
                       SourcePattern.arguments, (ins Optional<Index>:$source_bd));
  let results = (outs Variadic<AnyToken>:$tokens);
  let assemblyFormat = !strconcat([{
    `` custom<EndTokens>(type($tokens)) $connection `(`
    ($target^)? `` }], TargetPattern.format, [{
    (`bd_id` `=` $target_bd^)? `,` ($source^):(` `)? `` }], SourcePattern.format, [{
    (`bd_id` `=` $source_bd^)? `)` `` custom<AttributesWord>(ref($connection)) attr-dict
    `` custom<EndTypes>(type($target), type($source))
  }]);
}

def HalfCopyOp : CopyOp<"npu.half_dma_cpy_nd"> {
  let summary = "One end of a transfer. Of a chain of these, only the last is queued";
  let arguments = !con((ins Index:$connection, FifoType:$fifo), OnlyPattern.arguments,
                       (ins Optional<Index>:$bd, Optional<Index>:$channel, Optional<Index>:$next_bd,
                            Optional<Index>:$start_bd));
  let extraClassDeclaration = OnlyPattern.accessors;
  let results = (outs Optional<Token>:$token);
  let assemblyFormat = !strconcat([{
    `` custom<Async>(type($token)) $connection `(` $fifo }], OnlyPattern.format, [{
    (`bd_id` `=` $bd^)? (`channel` `=` $channel^)? (`next_bd` `=` $next_bd^)?
    (`start_bd` `=` $start_bd^)? `)` attr-dict `:` qualified(type($fifo))
  }]);
}

class EarlyCopyOp<string mnemonic> : CopyOp<mnemonic> {
  let summary = "A copy from before there is a workgroup";
  let arguments = !con((ins FifoType:$target), TargetPattern.arguments, (ins FifoType:$source),
                       SourcePattern.arguments);
  let results = (outs Index:$result);
  let assemblyFormat = !strconcat([{
    `(` $target `` }], TargetPattern.format, "`,` $source ``", SourcePattern.format, [{
    `)` attr-dict `:` `(` qualified(type($target)) `,` qualified(type($source)) `)`
  }]);
}
def EarlyOnceCopyOp : EarlyCopyOp<"dma_cpy_nd">;
def EarlyCircularCopyOp : EarlyCopyOp<"circular_dma_cpy_nd">;

def ReferenceOp : AmdaieOp<"reference_to", [AllTypesMatch<["memref", "result"]>]> {
  let arguments = (ins AnyMemRef:$memref);
  let results = (outs AnyMemRef:$result);
  let assemblyFormat = "$memref attr-dict `:` type($memref)";
}

//===-- Commands --------------------------------------------------------------------------------===

def BdIdOp : AmdaieOp<"bd_id"> {
  let arguments = (ins Index:$tile, Index:$id);
  let results = (outs Index:$result);
  let assemblyFormat = "`(` $tile `,` $id `)` attr-dict";
}

def WaitOp : AmdaieOp<"npu.dma_wait", [RunsBds]> {
  let arguments = (ins Variadic<AnyToken>:$tokens);
  let assemblyFormat = "(`(` $tokens^ `:` type($tokens) `)`)? attr-dict";
}

def WriteBdOp : AmdaieOp<"npu.write_bd", [UsesBds]> {
  let summary = "Writes a BD. Lengths and strides are in words, and 0 is for unused";
  let arguments = (ins Optional<Index>:$connection, Unsigned:$col, Unsigned:$row, Unsigned:$bd_id,
    Unsigned:$buffer_length, Unsigned:$buffer_offset, Unsigned:$iteration_current,
    Unsigned:$iteration_size, Unsigned:$iteration_stride, BoolAttr:$enable_packet,
    Unsigned:$packet_id, Unsigned:$packet_type, Unsigned:$out_of_order_id, BoolAttr:$use_next_bd,
    Unsigned:$next_bd, BoolAttr:$valid_bd, BoolAttr:$lock_acq_enable, Unsigned:$lock_acq_id,
    Number:$lock_acq_val, Unsigned:$lock_rel_id, Number:$lock_rel_val, DenseI32ArrayAttr:$sizes,
    DenseI32ArrayAttr:$strides, DenseI32ArrayAttr:$paddings_before, DenseI32ArrayAttr:$paddings_after);
  let assemblyFormat = "(`(` $connection^ `)`)? attr-dict";
}

def AddressPatchOp : AmdaieOp<"npu.address_patch", [UsesBds]> {
  let arguments = (ins Unsigned:$col, Unsigned:$bd_id, Unsigned:$arg_idx, Unsigned:$offset);
  let assemblyFormat = "attr-dict";
}

defvar ChannelNumbers = (ins Unsigned:$col, Unsigned:$row, DirectionAttr:$direction, Unsigned:$channel);

def PushOp : AmdaieOp<"npu.push_to_queue", [RunsBds]> {
  let summary = "Queues a task that runs repeat_count times";
  let arguments = !con(ChannelNumbers, (ins Unsigned:$bd_id, Unsigned:$repeat_count));
  let results = (outs Optional<Token>:$token);
  let assemblyFormat = "`` custom<Async>(type($token)) attr-dict";
  let hasVerifier = 1;
}

def SyncOp : AmdaieOp<"npu.tct_sync", [RunsBds]> {
  let summary = "Waits for a token from each tile of a rectangle";
  let arguments = !con(ChannelNumbers, (ins Unsigned:$col_num, Unsigned:$row_num));
  let assemblyFormat = "attr-dict";
}

def BarrierOp : AmdaieOp<"npu.barrier"> {
  let summary = "Keeps IREE from chaining transfers and folding waits. It emits nothing";
  let assemblyFormat = "attr-dict";
}

def KeepConnectionOp : AmdaieOp<"npu.dma_placeholder"> {
  let summary = "Keeps IREE from dropping a connection. It emits nothing";
  let arguments = (ins Index:$connection);
  let assemblyFormat = "`(` $connection `)` attr-dict";
}

def ControlPacketOp : AmdaieOp<"npu.control_packet"> {
  let arguments = (ins KeywordAttr<"int", 3, "an operation">:$opcode, Unsigned:$address,
                       Unsigned:$length, Unsigned:$stream_id, OptionalAttr<AnyAttr>:$data);
  let assemblyFormat = [{ custom<Word>($opcode, "opcodes") attr-dict }];
  let hasVerifier = 1;
}
