sluice_add_layer(passes mlir sluice_ir sluice_fit MLIRPass)
