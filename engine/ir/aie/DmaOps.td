// DMA programs: chains of buffer descriptors, and the locks around them.
include "engine/ir/aie/Aie.td"

class DmaContainerOp<string mnemonic> : AieOp<mnemonic, [],
    [OpBuilder<(ins "::mlir::Value":$tile), [{
      buildAnyOp($_state, $_builder.getIndexType(), tile, {}, 1);
    }]>]> {
  let summary = "A tile's static DMA program. The builder leaves the region without blocks";
  let arguments = (ins Index:$tile);
  let results = (outs Index:$result);
  let regions = (region MinSizedRegion<1>:$body);
  let assemblyFormat = "`(` $tile `)` $body attr-dict";
}
def MemOp : DmaContainerOp<"mem">;
def MemtileDmaOp : DmaContainerOp<"memtile_dma">;
def ShimDmaOp : DmaContainerOp<"shim_dma">;

defvar InContainer = ParentOneOf<["MemOp", "MemtileDmaOp", "ShimDmaOp"]>;

def DmaStartOp : AieOp<"dma_start", [Terminator, InContainer, RunsBds],
    [OpBuilder<(ins "::sluice::Direction":$direction, "int":$channel, "::mlir::Block *":$firstBd,
                    "::mlir::Block *":$nextStart, CArg<"std::int64_t", "0">:$repeatCount)>]> {
  let summary = "Queues a task, which runs repeat_count + 1 times, when the design is loaded";
  let arguments = (ins DirectionAttr:$channel_dir, Number:$channel_index, Zero<>:$repeat_count,
                       Zero<>:$pad_value);
  let results = (outs I1:$result);
  let successors = (successor AnySuccessor:$firstBd, AnySuccessor:$nextStart);
  let hasCustomAssemblyFormat = 1;
}

def DmaOp : AieOp<"dma", [NoTerminator, InContainer, RunsBds]> {
  let summary = "A start and its chain in one op, with a region for each BD";
  let arguments = (ins DirectionAttr:$channel_dir, Number:$channel_index, Flag<"true">:$loop,
                       Zero<>:$repeat_count, OptionalAttr<StrAttr>:$sym_name, Zero<>:$pad_value);
  let results = (outs I1:$result);
  let regions = (region VariadicRegion<SizedRegion<1>>:$bds);
  let assemblyFormat = [{
    `(` custom<Channel>($channel_dir, $channel_index) `)` attr-dict ` ` `[` $bds `]`
  }];
}

def NextBdOp : AieOp<"next_bd", [Terminator],
    [OpBuilder<(ins "::mlir::Block *":$dest), [{ $_state.addSuccessors(dest); }]>]> {
  let successors = (successor AnySuccessor:$dest);
  let assemblyFormat = "$dest attr-dict";
}

def DmaBdOp : AieOp<"dma_bd", [AttrSizedOperandSegments, UsesBds],
    [OpBuilder<(ins "::mlir::Value":$buffer, "std::int64_t":$offset, "std::int64_t":$length,
                    CArg<"::llvm::ArrayRef<std::int64_t>", "{}">:$sizes,
                    CArg<"::llvm::ArrayRef<std::int64_t>", "{}">:$strides)>]> {
  let summary = "One buffer descriptor. Numbers count elements, and lists go from the outermost";
  let description = [{
    `offset`, `len` and `dimensions` are how older generations store the static numbers. The
    reader moves them, so nothing else meets them.

    Generic form has five groups of operands, so the last holds both the strides that are values
    and then any run-time ID, which is the only i32 among them.
  }];
  let arguments = (ins AnyRankedOrUnrankedMemRef:$buffer, Optional<I32>:$dynamic_offset,
    Optional<I32>:$dynamic_len, Variadic<I64>:$dynamic_sizes,
    Variadic<AnyTypeOf<[I64, I32]>>:$last_values,
    OptionalAttr<Number>:$static_offset, OptionalAttr<Number>:$static_len,
    OptionalAttr<DenseI64ArrayAttr>:$static_sizes, OptionalAttr<DenseI64ArrayAttr>:$static_strides,
    OptionalAttr<PadsAttr>:$pad_dimensions, Zero<>:$pad_value, OptionalAttr<Number>:$bd_id,
    OptionalAttr<Number>:$next_bd_id, OptionalAttr<PacketAttr>:$packet, Zero<>:$burst_length,
    OptionalAttr<IterationAttr>:$iteration, OptionalAttr<FlatSymbolRefAttr>:$offset_parameter,
    OptionalAttr<Unsigned8>:$offset_state_table_idx, OptionalAttr<Number>:$offset,
    OptionalAttr<Number>:$len, OptionalAttr<DimensionsAttr>:$dimensions);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// Null unless the sequence gives the BD its ID.
    mlir::Value getBdIdVal();
    mlir::OperandRange getDynamicStrides() { return getLastValues().drop_back(getBdIdVal() ? 1 : 0); }
    mlir::MutableOperandRange getDynamicStridesMutable() {
      return getLastValuesMutable().slice(0, getDynamicStrides().size());
    }

    /// 0 if none is written.
    mlir::OpFoldResult getMixedOffset();
    /// The whole buffer if none is written, and null if the buffer's size is unknown too.
    mlir::OpFoldResult getMixedLength();
    /// Empty for a linear transfer.
    llvm::SmallVector<mlir::OpFoldResult, 4> getMixedSizes();
    llvm::SmallVector<mlir::OpFoldResult, 4> getMixedStrides();

    /// These replace SSA values too.
    void assignOffset(std::int64_t offset);
    void assignLength(std::int64_t length);
    void assignDimensions(llvm::ArrayRef<std::int64_t> sizes, llvm::ArrayRef<std::int64_t> strides);
    void assignDimensions(DimensionsAttr dimensions);
  }];
}

def DmaBdPacketOp : AieOp<"dma_bd_packet", [UsesBds]> {
  let summary = "Gives the BD of its block a packet header";
  let arguments = (ins Number:$packet_type, Number:$packet_id);
  let assemblyFormat = "`(` $packet_type `,` $packet_id `)` attr-dict";
}

def UseLockOp : AieOp<"use_lock", [],
    [OpBuilder<(ins "::mlir::Value":$lock, "LockAction":$action, "std::int64_t":$amount)>,
     OpBuilder<(ins "::mlir::Value":$lock, "LockAction":$action, "::mlir::Value":$amount)>]> {
  let arguments = (ins Index:$lock, LockActionAttr:$action, Optional<I32>:$dynamic_value,
                       OptionalAttr<Number>:$value, OptionalAttr<Number>:$blocking,
                       Flag<"true">:$acq_en);
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{
    /// 1 if none is written.
    mlir::OpFoldResult getMixedAmount();
    bool isRelease() { return getAction() == LockAction::Release; }
    bool isBlocking() { return getBlocking().value_or(1) != 0; }
  }];
}

def BdChainOp : AieOp<"bd_chain"> {
  let summary = "A chain whose buffers and locks are parameters";
  let arguments = (ins SymbolNameAttr:$sym_name);
  let regions = (region MinSizedRegion<1>:$body);
  let hasCustomAssemblyFormat = 1;
}

def ShimDmaAllocationOp : AieOp<"shim_dma_allocation", [],
    [OpBuilder<(ins "::llvm::StringRef":$name, "::mlir::Value":$tile,
                    "::sluice::Direction":$direction, "int":$channel)>]> {
  let summary = "Names a shim's channel. The reader turns the `col` of old files into a tile";
  let arguments = (ins SymbolNameAttr:$sym_name, Optional<Index>:$tile, DirectionAttr:$channel_dir,
                       Number64:$channel_index, Flag<>:$plio, OptionalAttr<PacketAttr>:$packet,
                       OptionalAttr<Number64>:$col);
  let hasCustomAssemblyFormat = 1;
}

def RearmBindingOp : AieOp<"objectfifo_rearm_binding", [AttrSizedOperandSegments]> {
  let summary = "The channels and locks of a lowered fifo, for aiex.dma_channel_reset_for";
  let arguments = (ins SymbolNameAttr:$sym_name, Variadic<Index>:$channel_tiles,
    Variadic<Index>:$locks, DenseI32ArrayAttr:$channel_dirs, DenseI32ArrayAttr:$channel_indices,
    DenseI32ArrayAttr:$lock_inits, OptionalAttr<DenseI32ArrayAttr>:$head_bd_ids,
    OptionalAttr<DenseI32ArrayAttr>:$repeat_counts);
  let assemblyFormat = [{
    $sym_name `channels` `(` ($channel_tiles^ `:` type($channel_tiles))? `)`
              `locks` `(` ($locks^ `:` type($locks))? `)` attr-dict
  }];
}
