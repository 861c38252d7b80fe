// As much of IREE's hal dialect as tells the device and the host buffers. Its other attributes are
// kept as text, and the reader masks its other ops.
include "engine/ir/aie/Base.td"
include "mlir/IR/AttrTypeBase.td"

def HalDialect : Dialect {
  let name = "hal";
  let cppNamespace = "::sluice::hal";
  let extraClassDeclaration = [{
    mlir::Attribute parseAttribute(mlir::DialectAsmParser &parser, mlir::Type type) const override;
    void printAttribute(mlir::Attribute attribute, mlir::DialectAsmPrinter &printer) const override;
  }];
}

def TargetAttr : AttrDef<HalDialect, "Target"> {
  let mnemonic = "executable.target";
  let parameters = (ins "::mlir::StringAttr":$backend, "::mlir::StringAttr":$format,
                        OptionalParameter<"::mlir::DictionaryAttr">:$settings);
  let assemblyFormat = "`<` $backend `,` $format (`,` $settings^)? `>`";
}

def VariantOp : LeanOp<HalDialect, "executable.variant", [NoTerminator, SingleBlock]> {
  let summary = "The code for one device";
  let arguments = (ins OptionalAttr<StrAttr>:$sym_visibility, SymbolNameAttr:$sym_name,
                       TargetAttr:$target);
  let regions = (region AnyRegion:$contents);
  let assemblyFormat = [{
    `` custom<Visibility>($sym_visibility) $sym_name `target` `(` $target `)` attr-dict-with-keyword
    $contents
  }];
}

def SubspanOp : LeanOp<HalDialect, "interface.binding.subspan", [AttrSizedOperandSegments]> {
  let summary = "The host buffer that is argument `binding` of the kernel";
  let arguments = (ins OptionalAttr<AnyAttr>:$layout, OptionalAttr<Number64>:$set, Number64:$binding,
                       OptionalAttr<Number64>:$alignment, Optional<Index>:$offset,
                       OptionalAttr<StrAttr>:$flags, Variadic<Index>:$sizes);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    (`layout` `(` custom<Layout>($layout)^ `)`)? (`set` `(` $set^ `)`)? `binding` `(` $binding `)`
    (`alignment` `(` $alignment^ `)`)? (`offset` `(` $offset^ `)`)?
    (`flags` `(` custom<Flags>($flags)^ `)`)? attr-dict `:` type($result) (`{` $sizes^ `}`)?
  }];
}
