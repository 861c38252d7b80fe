sluice_add_layer(binary plain sluice_program)
