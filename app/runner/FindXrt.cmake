# Sets XRT_INCLUDE_DIR and XRT_LIBRARY. XRT's own pkg-config file has a wrong prefix on Debian 12,
# which also keeps the headers one folder deeper than others do.
find_path(XRT_INCLUDE_DIR xrt/xrt_kernel.h
  HINTS ENV XILINX_XRT /opt/xilinx/xrt
  PATH_SUFFIXES include xrt)
find_library(XRT_LIBRARY xrt_coreutil
  HINTS ENV XILINX_XRT /opt/xilinx/xrt
  PATH_SUFFIXES lib lib64)
