sluice_add_layer(ir mlir sluice_program MLIRIR MLIRParser)
