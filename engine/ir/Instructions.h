#pragma once

#include <mlir/IR/BuiltinAttributes.h>
#include <mlir/IR/DialectResourceBlobManager.h>

namespace sluice::ir {

/// On a workgroup or a device: the TXN into which IREE has turned its commands.
inline constexpr llvm::StringLiteral instructionsAttribute = "npu_instructions";

/// The bytes of that attribute. Empty if the dump leaves them out.
inline llvm::ArrayRef<char> bytesOfInstructions(mlir::Attribute instructions) {
  if (const auto resource = llvm::dyn_cast<mlir::DenseResourceElementsAttr>(instructions)) {
    const mlir::AsmResourceBlob *blob = resource.getRawHandle().getBlob();
    return blob != nullptr ? blob->getData() : llvm::ArrayRef<char>();
  }
  if (const auto elements = llvm::dyn_cast<mlir::DenseIntElementsAttr>(instructions))
    return elements.getRawData();
  const auto array = llvm::dyn_cast<mlir::DenseArrayAttr>(instructions);
  return array ? array.getRawData() : llvm::ArrayRef<char>();
}

} // namespace sluice::ir
