sluice_add_layer(program plain sluice_target)
