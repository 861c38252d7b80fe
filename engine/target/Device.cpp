#include "engine/target/Device.h"

#include "engine/target/Text.h"

namespace sluice {

std::string toString(Device device) {
  const bool phoenix = device.chip == Chip::Npu1;
  const char *chip = phoenix ? "npu1" : "npu2";
  const int fullWidth = phoenix ? 4 : maxColumnCount;
  return device.columns >= fullWidth ? chip : text("{0}_{1}col", chip, device.columns);
}

} // namespace sluice
