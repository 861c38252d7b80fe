// Commands that the firmware runs as they stand. A number that older generations write as an
// attribute and newer ones as an operand is either, and getMixed... gives the one that is there.
include "engine/ir/aiex/Aiex.td"

// With `column` and `row`, an address is an offset in that tile. With `buffer`, it is the index of
// a word in that buffer. Otherwise it is a full address.
defvar AddressBase = (ins OptionalAttr<FlatSymbolRefAttr>:$buffer, OptionalAttr<Number>:$column,
                          OptionalAttr<Number>:$row);
defvar OperandsOrAttributes = "( `(` $numbers^ `)` )? attr-dict (`:` type($numbers)^)?";

class MixedNumber<string name, int position> {
  string getter = "mlir::OpFoldResult getMixed" # name # "() { return aie::operandOr(getNumbers(), " #
                  position # ", get" # name # "Attr()); }\n";
}

def Write32Op : AiexOp<"npu.write32", [RunsBds],
    [OpBuilder<(ins "std::uint32_t":$address, "std::uint32_t":$value)>]> {
  let arguments = !con((ins Variadic<I32>:$numbers, OptionalAttr<Unsigned>:$address,
                            OptionalAttr<Unsigned>:$value), AddressBase);
  let assemblyFormat = OperandsOrAttributes;
  let hasVerifier = 1;
  let extraClassDeclaration = MixedNumber<"Address", 0>.getter # MixedNumber<"Value", 1>.getter;
}

class MaskedOp<string mnemonic> : AiexOp<mnemonic, [RunsBds],
    [OpBuilder<(ins "std::uint32_t":$address, "std::uint32_t":$value, "std::uint32_t":$mask)>]> {
  let arguments = !con((ins Variadic<I32>:$numbers, OptionalAttr<Unsigned>:$address,
                            OptionalAttr<Unsigned>:$value, OptionalAttr<Unsigned>:$mask), AddressBase);
  let assemblyFormat = OperandsOrAttributes;
  let hasVerifier = 1;
  let extraClassDeclaration = Write32Op.extraClassDeclaration # MixedNumber<"Mask", 2>.getter;
}
def MaskWrite32Op : MaskedOp<"npu.maskwrite32">;
def MaskPollOp : MaskedOp<"npu.maskpoll">;

def BlockWriteOp : AiexOp<"npu.blockwrite", [RunsBds],
    [OpBuilder<(ins "std::uint32_t":$address, "::mlir::Value":$data)>]> {
  let arguments = !con((ins AnyMemRef:$data, Unsigned:$address), AddressBase);
  let assemblyFormat = "`(` $data `)` attr-dict `:` type($data)";
}

def SyncOp : AiexOp<"npu.sync", [RunsBds], [OpBuilder<(ins "::sluice::ChannelId":$channel)>]> {
  let summary = "Waits for a token from each tile of a rectangle";
  let arguments = (ins Variadic<I32>:$numbers, OptionalAttr<Number>:$column, OptionalAttr<Number>:$row,
                       OptionalAttr<Number>:$direction, OptionalAttr<Number>:$channel,
                       OptionalAttr<Number>:$column_num, OptionalAttr<Number>:$row_num);
  let assemblyFormat = OperandsOrAttributes;
  let hasVerifier = 1;
  let extraClassDeclaration = MixedNumber<"Column", 0>.getter # MixedNumber<"Row", 1>.getter #
    MixedNumber<"Direction", 2>.getter # MixedNumber<"Channel", 3>.getter #
    MixedNumber<"ColumnNum", 4>.getter # MixedNumber<"RowNum", 5>.getter;
}

def PushQueueOp : AiexOp<"npu.push_queue", [RunsBds],
    [OpBuilder<(ins "::sluice::ChannelId":$channel, "::sluice::BdId":$bd, "int":$repeatCount,
                    "bool":$issueToken)>]> {
  let summary = "Queues a task that runs repeat_count + 1 times";
  let arguments = (ins Variadic<I32>:$numbers, Number:$column, Number:$row, DirectionAttr:$direction,
                       Number:$channel, BoolAttr:$issue_token, OptionalAttr<Number>:$repeat_count,
                       OptionalAttr<Number>:$bd_id);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let extraClassDeclaration = MixedNumber<"RepeatCount", 0>.getter # MixedNumber<"BdId", 1>.getter # [{
    ChannelId getChannelId();
  }];
}

def AddressPatchOp : AiexOp<"npu.address_patch", [UsesBds],
    [OpBuilder<(ins "std::uint32_t":$address, "::sluice::ArgumentIndex":$argument,
                    "std::int64_t":$offset)>]> {
  let summary = "Stores the address of a host buffer, plus a number of bytes, in a BD";
  let arguments = (ins Variadic<I32>:$numbers, Unsigned:$addr, Number:$arg_idx,
                       OptionalAttr<Number>:$arg_plus);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    mlir::OpFoldResult getMixedAddr();
    mlir::OpFoldResult getMixedArgPlus();
  }];
}

def RtpWriteOp : AiexOp<"npu.rtp_write"> {
  let summary = "Writes a word of a named buffer";
  let arguments = (ins Variadic<I32>:$numbers, FlatSymbolRefAttr:$buffer, Unsigned:$index,
                       OptionalAttr<Number>:$value);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let extraClassDeclaration = MixedNumber<"Value", 0>.getter;
}

def WriteBdOp : AiexOp<"npu.writebd", [UsesBds]> {
  let summary = "Writes a BD whose fields are given as the registers hold them";
  let arguments = (ins Number:$column, Number:$row, Number:$bd_id, Number:$buffer_length,
    Number:$buffer_offset, Number:$enable_packet, Number:$packet_id, Number:$packet_type,
    Number:$out_of_order_id, Number:$d0_size, Number:$d0_stride, Number:$d1_size, Number:$d1_stride,
    Zero<>:$d2_size, Number:$d2_stride, Number:$iteration_current, Number:$iteration_size,
    Number:$iteration_stride, Number:$next_bd, Number:$use_next_bd, Number:$valid_bd,
    Number:$lock_acq_enable, Number:$lock_acq_id, Number:$lock_acq_val, Number:$lock_rel_id,
    Number:$lock_rel_val, Zero<>:$d0_zero_before, Zero<>:$d1_zero_before, Zero<>:$d2_zero_before,
    Zero<>:$d0_zero_after, Zero<>:$d1_zero_after, Zero<>:$d2_zero_after, Zero<>:$burst_length);
  let hasCustomAssemblyFormat = 1;
}

def SetLockOp : AiexOp<"set_lock", [],
    [OpBuilder<(ins "::mlir::Value":$lock, "int":$value), [{
      $_state.addOperands(lock);
      $_state.getOrAddProperties<Properties>().value = $_builder.getI32IntegerAttr(value);
    }]>]> {
  let arguments = (ins Index:$lock, Number:$value);
  let assemblyFormat = "`(` $lock `,` $value `)` attr-dict";
}

def ChannelResetOp : AiexOp<"dma_channel_reset", [RunsBds]> {
  let arguments = (ins Index:$tile, DirectionAttr:$direction, Number:$channel);
  let assemblyFormat = "`(` $tile `,` custom<Channel>($direction, $channel) `)` attr-dict";
}

def ChannelResetForOp : AiexOp<"dma_channel_reset_for", [RunsBds]> {
  let summary = "Puts a fifo's channels and locks back as they were loaded";
  let arguments = (ins FlatSymbolRefAttr:$objfifo);
  let assemblyFormat = "`(` $objfifo `)` attr-dict";
}

def CoreResetOp : AiexOp<"core_reset"> {
  let arguments = (ins Index:$tile);
  let assemblyFormat = "`(` $tile `)` attr-dict";
}

def LoadPdiOp : AiexOp<"npu.load_pdi"> {
  let summary = "Loads a configuration. The reader renames the older `ref` to `device_ref`";
  let arguments = (ins OptionalAttr<FlatSymbolRefAttr>:$device_ref, Zero<>:$id, Zero<>:$size,
                       Zero<Unsigned64>:$address, OptionalAttr<AnyAttr>:$expand_mode);
  let assemblyFormat = "attr-dict";
}

def PreemptOp : AiexOp<"npu.preempt"> {
  let arguments = (ins Unsigned8:$level);
  let assemblyFormat = "attr-dict";
}

def ControlPacketOp : AiexOp<"control_packet"> {
  let arguments = (ins Unsigned:$address, OptionalAttr<Number>:$length, Number:$opcode,
                       Number:$stream_id, OptionalAttr<DenseI32ArrayAttr>:$data);
  let assemblyFormat = "attr-dict";
}

def CreateScratchpadOp : AiexOp<"npu.create_scratchpad"> {
  let arguments = (ins Unsigned:$size, Zero<Unsigned8>:$usage_type);
  let assemblyFormat = "attr-dict";
}

def UpdateFromScratchpadOp : AiexOp<"npu.update_from_scratchpad"> {
  let summary = "Changes a register by a value from the host. `func` is 0 mul, 1 incr or 2 decr";
  let arguments = !con((ins Unsigned8:$state_table_idx, DefaultValuedOptionalAttr<Number, "1">:$func,
                            Zero<Unsigned>:$func_arg, Unsigned:$address), AddressBase);
  let assemblyFormat = "(`<` custom<Function>($func)^ `>`)? attr-dict";
}
