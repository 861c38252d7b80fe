// The set-up of the tiles' trace units, which engine/passes/trace lowers.
include "engine/ir/aie/Aie.td"

defvar ImplicitEnd = SingleBlockImplicitTerminator<"::sluice::aie::EndOp">;
def TraceUnitAttr : KeywordAttr<"::sluice::aie::TraceUnit", 4, "a trace unit">;

def TraceOp : AieOp<"trace", [ImplicitEnd]> {
  let arguments = (ins Index:$tile, SymbolNameAttr:$sym_name);
  let regions = (region SizedRegion<1>:$settings);
  let assemblyFormat = "$sym_name `(` $tile `)` $settings attr-dict";
}

class TraceSettingOp<string mnemonic> : AieOp<"trace." # mnemonic, [HasParent<"TraceOp">]>;

def TraceModeOp : TraceSettingOp<"mode"> {
  let arguments = (ins KeywordAttr<"int", 3, "a trace mode">:$mode);
  let assemblyFormat = [{ custom<Keyword>($mode, "Keywords::TraceMode") attr-dict }];
}

def TraceEventOp : TraceSettingOp<"event"> {
  let arguments = (ins TraceEventAttr:$event, OptionalAttr<StrAttr>:$label);
  let assemblyFormat = "$event (`label` `=` $label^)? attr-dict";
}

def TracePacketOp : TraceSettingOp<"packet"> {
  let arguments = (ins OptionalAttr<Number>:$id, TraceUnitAttr:$type);
  let assemblyFormat = [{
    (`id` `=` $id^)? `type` `=` custom<TraceUnit>($type) attr-dict
  }];
}

def TracePortOp : TraceSettingOp<"port"> {
  let arguments = (ins Number:$slot, BundleAttr:$port, Number:$channel, DirectionAttr:$direction);
  let assemblyFormat = [{
    `<` $slot `>` `port` `=` custom<Keyword>($port, "Keywords::Bundle") `channel` `=` $channel
    `direction` `=` custom<Keyword>($direction, "Keywords::Direction") attr-dict
  }];
}

class TraceTriggerOp<string mnemonic> : TraceSettingOp<mnemonic> {
  let arguments = (ins OptionalAttr<Number>:$broadcast, OptionalAttr<TraceEventAttr>:$event);
  let assemblyFormat = "(`broadcast` `=` $broadcast^)? (`event` `=` $event^)? attr-dict";
}
def TraceStartOp : TraceTriggerOp<"start">;
def TraceStopOp : TraceTriggerOp<"stop">;

def TraceComboOp : TraceSettingOp<"combo_event"> {
  let arguments = (ins Number:$slot, TraceEventAttr:$eventA,
                       KeywordAttr<"int", 4, "a way to combine events">:$logic, TraceEventAttr:$eventB);
  let assemblyFormat = [{
    `<` $slot `>` $eventA custom<Keyword>($logic, "Keywords::ComboLogic") $eventB attr-dict
  }];
}

def TraceEdgeOp : TraceSettingOp<"edge_event"> {
  let arguments = (ins Number:$slot, TraceEventAttr:$event, KeywordAttr<"int", 4, "an edge">:$trigger);
  let assemblyFormat = [{
    `<` $slot `>` `event` `=` $event `trigger` `=` custom<Keyword>($trigger, "Keywords::Edge") attr-dict
  }];
}

def TraceConfigOp : AieOp<"trace.config", [ImplicitEnd]> {
  let summary = "A trace that has been lowered to the values of named registers";
  let arguments = (ins Index:$tile, SymbolNameAttr:$sym_name, OptionalAttr<TraceUnitAttr>:$packet_type);
  let regions = (region SizedRegion<1>:$registers);
  let assemblyFormat = [{
    $sym_name `(` $tile `)` (`packet_type` `=` custom<TraceUnit>($packet_type)^)?
    $registers attr-dict
  }];
}

def TraceRegisterOp : AieOp<"trace.reg", [HasParent<"TraceConfigOp">]> {
  let arguments = (ins StrAttr:$reg_name, OptionalAttr<StrAttr>:$field, AnyAttr:$value,
                       OptionalAttr<Number>:$mask, OptionalAttr<StrAttr>:$comment);
  let assemblyFormat = [{
    `register` `=` $reg_name (`field` `=` $field^)? `value` `=` custom<RegisterValue>($value)
    (`mask` `=` $mask^)? (`comment` `=` $comment^)? attr-dict
  }];
}

def TraceHostConfigOp : AieOp<"trace.host_config"> {
  let summary = "Where the host receives the traces";
  let arguments = (ins Number:$buffer_size, Flag<>:$reuse_output_buffer, Zero<>:$routing,
                       Zero<>:$egress_shim_col, OptionalAttr<Number>:$arg_idx);
  let assemblyFormat = "custom<HostSettings>(attr-dict)";
}

def TraceStartConfigOp : AieOp<"trace.start_config"> {
  let arguments = (ins FlatSymbolRefAttr:$trace_config);
  let assemblyFormat = "$trace_config attr-dict";
}
