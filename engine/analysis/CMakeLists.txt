sluice_add_layer(analysis plain sluice_sim)
