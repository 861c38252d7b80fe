<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.sluice_npu.Sluice</id>
  <name>Sluice</name>
  <summary>Edit, simulate and debug the DMA schedules of Ryzen AI NPUs</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <project_license>GPL-3.0-or-later</project_license>
  <description>
    <p>
      Sluice opens the IR that mlir-aie, IRON or IREE produced, or a compiled xclbin and its
      instruction sequence, and simulates the movement of data on an AMD Ryzen AI NPU.
    </p>
    <p>
      It shows why a schedule runs out of buffer descriptors or hangs, repairs it, and exports the
      result or hands it to XRT.
    </p>
  </description>
  <launchable type="desktop-id">sluice.desktop</launchable>
  <provides>
    <binary>sluice</binary>
    <binary>sluice-cli</binary>
    <binary>sluice-opt</binary>
    <mediatype>text/x-mlir</mediatype>
    <mediatype>application/x-xclbin</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
