<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="text/x-mlir">
    <comment>MLIR source</comment>
    <sub-class-of type="text/plain"/>
    <glob pattern="*.mlir"/>
  </mime-type>
  <mime-type type="application/x-xclbin">
    <comment>XRT device binary</comment>
    <magic>
      <match type="string" offset="0" value="xclbin2\0"/>
    </magic>
    <glob pattern="*.xclbin"/>
  </mime-type>
</mime-info>
