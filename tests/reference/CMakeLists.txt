sluice_add_layer(reference plain sluice_sim)
