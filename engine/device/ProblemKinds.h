#pragma once

#include "engine/program/ProblemKinds.h"

namespace sluice::problem {

/// The PCI bus has no Ryzen AI NPU. If the processor has one, enable it in the BIOS.
inline constexpr ProblemKind noNpu{"no-npu", Verdict::Invalid};
/// The amdxdna driver has not taken the NPU. Install it, or read the kernel log for why it failed.
inline constexpr ProblemKind noDriver{"no-driver", Verdict::Invalid};
/// The NPU's firmware is not installed. Install it from the same source as the driver.
inline constexpr ProblemKind noFirmware{"no-firmware", Verdict::Invalid};
/// The driver needs an IOMMU and does not work in a virtual machine. Enable it; run on the host.
inline constexpr ProblemKind noIommu{"no-iommu", Verdict::Invalid};
/// The NPU's device node cannot be opened for writing. Join its group and log in again.
inline constexpr ProblemKind noPermission{"no-permission", Verdict::Invalid};
/// XRT locks 64 MiB and all host buffers in memory. Raise the `memlock` limit.
inline constexpr ProblemKind memlockTooLow{"memlock-too-low", Verdict::Invalid};
/// The program that calls XRT is missing, or does not start with this XRT. Rebuild it.
inline constexpr ProblemKind noRunner{"no-runner", Verdict::Invalid};
/// The runner was built with an XRT that predates NPUs. Install a newer XRT and rebuild the runner.
inline constexpr ProblemKind xrtTooOld{"xrt-too-old", Verdict::Invalid};
/// XRT lacks its amdxdna plugin. Install `libxrt-npu2`, or AMD's `xrt_plugin`.
inline constexpr ProblemKind noPlugin{"no-plugin", Verdict::Invalid};
/// The design is for another chip than the one that is fitted. Compile it for that one.
inline constexpr ProblemKind wrongChip{"wrong-chip", Verdict::Invalid};
/// XRT refused to open the NPU or to load the design. The note gives the cure for its message.
inline constexpr ProblemKind xrtRefused{"xrt-refused", Verdict::Invalid};
/// The run was started and did not complete. The notes say what XRT reported and what to try.
inline constexpr ProblemKind runFailed{"run-failed", Verdict::Deadlock};

} // namespace sluice::problem
