sluice_add_layer(device plain sluice_binary)
