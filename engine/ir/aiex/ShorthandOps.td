// Shorthand for routes, parameters from the host, and guards on run-time values.
include "engine/ir/aiex/Aiex.td"

defvar ImplicitEnd = SingleBlockImplicitTerminator<"::sluice::aie::EndOp">;

class PortOp<string mnemonic, list<Trait> traits> : AiexOp<mnemonic, traits> {
  let arguments = (ins Index:$tile, BundleAttr:$bundle, Number:$channel);
  let assemblyFormat = [{ `<` $tile `,` custom<Port>($bundle, $channel, "0") `>` attr-dict }];
  let extraClassDeclaration = [{
    Port getPort() { return {getBundle(), static_cast<int>(getChannel())}; }
  }];
}

class FanOutOp<string mnemonic> : PortOp<mnemonic, [ImplicitEnd]> {
  let regions = (region SizedRegion<1>:$ports);
  let assemblyFormat = [{ `(` $tile `,` custom<Port>($bundle, $channel, "0") `)` $ports attr-dict }];
}

def MulticastOp : FanOutOp<"multicast">;
def MulticastDestOp : PortOp<"multi_dest", [HasParent<"MulticastOp">]>;

def BroadcastPacketOp : FanOutOp<"broadcast_packet">;
def BroadcastIdOp : AiexOp<"bp_id", [HasParent<"BroadcastPacketOp">, ImplicitEnd]> {
  let arguments = (ins Number8:$ID);
  let regions = (region SizedRegion<1>:$ports);
  let assemblyFormat = "`(` $ID `)` $ports attr-dict";
}
def BroadcastDestOp : PortOp<"bp_dest", [HasParent<"BroadcastIdOp">]>;

def ScratchpadParameterOp : AiexOp<"scratchpad_parameter"> {
  let arguments = (ins SymbolNameAttr:$sym_name, TypeAttr:$type,
                       OptionalAttr<Unsigned8>:$state_table_idx, OptionalAttr<Number>:$kind);
  let assemblyFormat = "$sym_name `:` $type attr-dict";
}

def ReadScratchpadParameterOp : AiexOp<"read_scratchpad_parameter"> {
  let arguments = (ins FlatSymbolRefAttr:$parameter, OptionalAttr<FlatSymbolRefAttr>:$buffer);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$parameter `:` type($result) attr-dict";
}

def SyncScratchpadOp : AiexOp<"sync_scratchpad_parameters_from_host"> {
  let assemblyFormat = "attr-dict";
}

def AssertBdFieldOp : AiexOp<"npu.assert_bd_field"> {
  let arguments = (ins I32:$value, Number:$max);
  let assemblyFormat = "`(` $value `)` attr-dict `:` type($value)";
}

def AssertBdDivisibleOp : AiexOp<"npu.assert_bd_divisible"> {
  let arguments = (ins I32:$value, Number:$divisor, UnitAttr:$allow_unit);
  let assemblyFormat = AssertBdFieldOp.assemblyFormat;
}
