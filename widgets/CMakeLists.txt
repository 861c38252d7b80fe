sluice_add_layer(widgets qt sluice_document Qt6::Widgets Qt6::Concurrent
  QCustomPlotQt6::QCustomPlotQt6)
