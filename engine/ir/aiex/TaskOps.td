// Transfers that the compiler turns into commands, and sequences that call others.
include "engine/ir/aiex/Aiex.td"

def MemcpyOp : AiexOp<"npu.dma_memcpy_nd", [AttrSizedOperandSegments, RunsBds],
    [OpBuilder<(ins "::mlir::Value":$memref, "::llvm::ArrayRef<std::int64_t>":$offsets,
                    "::llvm::ArrayRef<std::int64_t>":$sizes, "::llvm::ArrayRef<std::int64_t>":$strides,
                    "::llvm::StringRef":$channel, "::sluice::BdId":$id)>]> {
  let summary = "Writes a shim BD and queues it. Each list has four entries, outermost first";
  let arguments = (ins AnyRankedOrUnrankedMemRef:$memref, Variadic<I64>:$dynamic_offsets,
    Variadic<I64>:$dynamic_sizes, Variadic<I64>:$dynamic_strides, DenseI64ArrayAttr:$static_offsets,
    DenseI64ArrayAttr:$static_sizes, DenseI64ArrayAttr:$static_strides,
    OptionalAttr<PacketAttr>:$packet, FlatSymbolRefAttr:$metadata, Number64:$id, Flag<>:$issue_token,
    Zero<Number64>:$d0_zero_before, Zero<Number64>:$d1_zero_before, Zero<Number64>:$d2_zero_before,
    Zero<Number64>:$d0_zero_after, Zero<Number64>:$d1_zero_after, Zero<Number64>:$d2_zero_after,
    Zero<Number64>:$burst_length, OptionalAttr<FlatSymbolRefAttr>:$offset_parameter,
    OptionalAttr<Unsigned8>:$offset_state_table_idx);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// These make an attribute of each literal. Where speed matters, read getStatic...(), in which
    /// ShapedType::kDynamic stands for the next of getDynamic...().
    llvm::SmallVector<mlir::OpFoldResult, 4> getMixedOffsets();
    llvm::SmallVector<mlir::OpFoldResult, 4> getMixedSizes();
    llvm::SmallVector<mlir::OpFoldResult, 4> getMixedStrides();
  }];
}

def DmaWaitOp : AiexOp<"npu.dma_wait", [RunsBds],
    [OpBuilder<(ins "::llvm::StringRef":$channel), [{
      $_state.getOrAddProperties<Properties>().symbol =
          mlir::FlatSymbolRefAttr::get($_builder.getContext(), channel);
    }]>]> {
  let summary = "Waits for one token from a channel";
  let arguments = (ins FlatSymbolRefAttr:$symbol);
  let assemblyFormat = "attr-dict";
}

defvar TaskSettings = (ins Flag<>:$issue_token, Zero<>:$repeat_count);
defvar MixedRepeatCount = [{
  /// 0 for once.
  mlir::OpFoldResult getMixedRepeatCount();
}];

def ConfigureTaskOp : AiexOp<"dma_configure_task", [AttrSizedOperandSegments, UsesBds],
    [OpBuilder<(ins "::mlir::Value":$tile, "::sluice::Direction":$direction, "int":$channel)>]> {
  let summary = "Writes a chain's BDs. The builder leaves the region without blocks";
  let arguments = !con((ins Index:$tile, DirectionAttr:$direction, Number:$channel,
                            Optional<I32>:$repeat_count_val, Optional<I32>:$bd_id_val,
                            OptionalAttr<PacketAttr>:$packet), TaskSettings);
  let results = (outs Index:$result);
  let regions = (region AnyRegion:$body);
  let assemblyFormat = [{
    `(` $tile `,` custom<Channel>($direction, $channel) (`,` $packet^)? `)`
    (`repeat` $repeat_count_val^ `:` type($repeat_count_val))?
    (`bd_id` $bd_id_val^ `:` type($bd_id_val))? $body attr-dict
  }];
  let extraClassDeclaration = MixedRepeatCount;
}

def ConfigureTaskForOp : AiexOp<"dma_configure_task_for", [UsesBds]> {
  let summary = "The same, on the channel of an allocation or of a fifo's shim end";
  let arguments = !con((ins FlatSymbolRefAttr:$alloc, Optional<I32>:$repeat_count_val), TaskSettings);
  let results = (outs Index:$result);
  let regions = (region AnyRegion:$body);
  let assemblyFormat = [{
    $alloc (`repeat` $repeat_count_val^ `:` type($repeat_count_val))? $body attr-dict
  }];
  let extraClassDeclaration = MixedRepeatCount;
}

class TaskUserOp<string mnemonic> : AiexOp<mnemonic, [RunsBds],
    [OpBuilder<(ins "::mlir::Value":$task), [{ $_state.addOperands(task); }]>]> {
  let arguments = (ins Index:$task);
  let assemblyFormat = "`(` $task `)` attr-dict";
}
def AwaitTaskOp : TaskUserOp<"dma_await_task">;
def FreeTaskOp : TaskUserOp<"dma_free_task">;
def StartTaskOp : TaskUserOp<"dma_start_task"> {
  let summary = "Queues a task, perhaps with another repeat count or without its token";
  let arguments = (ins Index:$task, Optional<I32>:$repeat_count_val,
                       OptionalAttr<Number>:$repeat_count, UnitAttr:$no_token);
  let assemblyFormat = [{
    `(` $task `)` (`repeat` $repeat_count_val^ `:` type($repeat_count_val))? attr-dict
  }];
  let extraClassDeclaration = [{
    /// Null if the task's own count holds.
    mlir::OpFoldResult getMixedRepeatCount();
  }];
}

def StartBdChainOp : AiexOp<"dma_start_bd_chain", [RunsBds]> {
  let arguments = !con((ins FlatSymbolRefAttr:$symbol, Variadic<AnyType>:$args, Index:$tile,
                            DirectionAttr:$direction, Number:$channel), TaskSettings);
  let results = (outs Index:$result);
  let assemblyFormat = [{
    $symbol `(` $args `)` `:` `(` type($args) `)`
    `on` ` ` `(` $tile `,` custom<Channel>($direction, $channel) `)` attr-dict
  }];
}

def StartBdChainForOp : AiexOp<"dma_start_bd_chain_for", [RunsBds]> {
  let arguments = !con((ins FlatSymbolRefAttr:$symbol, Variadic<AnyType>:$args,
                            FlatSymbolRefAttr:$alloc), TaskSettings);
  let results = (outs Index:$result);
  let assemblyFormat = "$symbol `(` $args `)` `:` `(` type($args) `)` `for` $alloc attr-dict";
}

defvar Partition = OptionalAttr<ConfinedAttr<DenseI32ArrayAttr, [DenseArrayCount<2>]>>;

def BdPoolPopOp : AiexOp<"dma_bd_pool_pop", [UsesBds]> {
  let summary = "Takes a free BD ID: that one, or the lowest in [first, end) of the partition";
  let arguments = (ins Number:$column, Number:$row, Partition:$partition,
                       OptionalAttr<Number>:$id);
  let results = (outs I32:$result);
  let assemblyFormat = [{
    `(` $column `,` $row `)` (`partition` custom<Partition>($partition)^)? (`id` $id^)? attr-dict
    `:` type($result)
  }];
}

def BdPoolPushOp : AiexOp<"dma_bd_pool_push", [UsesBds]> {
  let arguments = (ins Number:$column, Number:$row, Partition:$partition,
                       I32:$bd_id);
  let assemblyFormat = [{
    `(` $column `,` $row `)` (`partition` custom<Partition>($partition)^)? `bd_id` $bd_id attr-dict
    `:` type($bd_id)
  }];
}

def ConfigureOp : AiexOp<"configure", [NoTerminator, SingleBlock]> {
  let summary = "Loads another device, whose sequences the ops inside may run";
  let description = [{
    An early spelling has a result and no region. The reader gives it the runs that use it.
  }];
  let arguments = (ins FlatSymbolRefAttr:$symbol, OptionalAttr<AnyAttr>:$expand_mode);
  let results = (outs Optional<Index>:$handle);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let hasCustomAssemblyFormat = 1;
}

def RunOp : AiexOp<"run"> {
  let arguments = (ins FlatSymbolRefAttr:$runtime_sequence_symbol, Variadic<AnyType>:$args);
  let hasCustomAssemblyFormat = 1;
}
