sluice_add_layer(target plain)
