sluice_add_layer(sim plain sluice_program)
