sluice_add_layer(fit plain sluice_analysis sluice_binary)
