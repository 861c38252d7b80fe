// Object fifos: rotating buffers between tiles, which engine/passes/fifo lowers.
include "engine/ir/aie/Aie.td"

def FifoOp : AieOp<"objectfifo"> {
  let summary = "A fifo. Unlike a start's, its repeat_count is 1 for once";
  let arguments = (ins SymbolNameAttr:$sym_name, Index:$producerTile, Variadic<Index>:$consumerTiles,
    AnyAttr:$elemNumber, TypeAttrOf<FifoType>:$elemType,
    OptionalAttr<TypeAttrOf<FifoType>>:$consumerElemType,
    OptionalAttr<DimensionsAttr>:$dimensionsToStream,
    OptionalAttr<DimensionListsAttr>:$dimensionsFromStreamPerConsumer,
    Flag<>:$via_DMA, Flag<>:$plio, Flag<>:$disable_synchronization,
    OptionalAttr<Number>:$repeat_count, OptionalAttr<Number>:$iter_count,
    OptionalAttr<Number>:$aie_stream, OptionalAttr<Number>:$aie_stream_port,
    OptionalAttr<Number>:$prod_dma_channel, OptionalAttr<DenseI32ArrayAttr>:$cons_dma_channels,
    OptionalAttr<ArrayAttr>:$initValues, OptionalAttr<PadsAttr>:$padDimensions, Zero<>:$padValue,
    OptionalAttr<Number>:$via_shared_mem, OptionalAttr<TransportAttr>:$transport,
    OptionalAttr<EndPortAttr>:$prod_port, OptionalAttr<ArrayAttr>:$cons_ports);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// End 0 is the producer, and end i + 1 is consumer i.
    int getEndCount() { return static_cast<int>(getNumOperands()); }
    mlir::Value getTile(int end) { return getOperand(end); }
    std::int64_t getDepth(int end);
    mlir::MemRefType getObjectType(int end);
    /// Null for a linear transfer.
    DimensionsAttr getDimensions(int end);
    /// The DMA channel or core stream port that the end is pinned to.
    std::optional<Port> getPinnedPort(int end);
  }];
}

def FifoLinkOp : AieOp<"objectfifo.link"> {
  let summary = "Fifos that share their buffers on a tile. Offsets count elements";
  let arguments = (ins FlatSymbolRefArrayAttr:$fifoIns, FlatSymbolRefArrayAttr:$fifoOuts,
                       I64ArrayAttr:$src_offsets, I64ArrayAttr:$dst_offsets,
                       OptionalAttr<AnyAttr>:$mode);
  let assemblyFormat = [{
    $fifoIns `->` $fifoOuts ` ` `(` custom<LinkOffsets>($src_offsets, $dst_offsets) `)` attr-dict
  }];
}

def FifoAllocateOp : AieOp<"objectfifo.allocate"> {
  let arguments = (ins FlatSymbolRefAttr:$objFifo_name, Index:$delegateTile);
  let assemblyFormat = "$objFifo_name `(` $delegateTile `)` attr-dict";
}

def FifoExternalBuffersOp : AieOp<"objectfifo.register_external_buffers"> {
  let arguments = (ins FlatSymbolRefAttr:$objFifo_name, Index:$tile, Variadic<AnyMemRef>:$buffers);
  let assemblyFormat = [{
    attr-dict $objFifo_name `(` $tile `,` `{` $buffers `}` `)` `:` `(` type($buffers) `)`
  }];
}

def FifoAcquireOp : AieOp<"objectfifo.acquire"> {
  let summary = "Holds `size` objects in all. Gives one subview, or else each object";
  let arguments = (ins FifoPortAttr:$port, FlatSymbolRefAttr:$objFifo_name, Number:$size);
  let results = (outs Variadic<AnyTypeOf<[SubviewType, AnyMemRef]>>:$objects);
  let assemblyFormat = [{
    attr-dict $objFifo_name `(` custom<Keyword>($port, "Keywords::FifoPort") `,` $size `)`
    `:` type($objects)
  }];
}

def FifoReleaseOp : AieOp<"objectfifo.release"> {
  let arguments = (ins FifoPortAttr:$port, FlatSymbolRefAttr:$objFifo_name, Number:$size);
  let assemblyFormat = [{
    attr-dict $objFifo_name `(` custom<Keyword>($port, "Keywords::FifoPort") `,` $size `)`
  }];
}

def FifoAccessOp : AieOp<"objectfifo.subview.access"> {
  let arguments = (ins SubviewType:$subview, Number:$index);
  let results = (outs AnyMemRef:$result);
  let assemblyFormat = [{
    $subview `[` $index `]` attr-dict `:` qualified(type($subview)) `->` type($result)
  }];
}
