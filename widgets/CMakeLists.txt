sluice_add_layer(widgets qt sluice_document Qt6::Widgets)
