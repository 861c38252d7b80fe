#include "engine/passes/trace/Events.h"

#include <llvm/ADT/StringExtras.h>

namespace sluice::passes {
namespace {

using llvm::StringRef;

// Runs of events with consecutive numbers. NAME_#*3 stands for NAME_0, NAME_1 and NAME_2.
constexpr StringRef timers = "NONE TRUE GROUP_0 TIMER_SYNC TIMER_VALUE_REACHED";
constexpr StringRef derived = "COMBO_EVENT_#*4 EDGE_DETECTION_EVENT_#*2";
constexpr StringRef dmas =
    "GROUP_DMA_ACTIVITY DMA_S2MM_#_START_TASK*2 DMA_MM2S_#_START_TASK*2 DMA_S2MM_#_FINISHED_BD*2 "
    "DMA_MM2S_#_FINISHED_BD*2 DMA_S2MM_#_FINISHED_TASK*2 DMA_MM2S_#_FINISHED_TASK*2 "
    "DMA_S2MM_#_STALLED_LOCK*2 DMA_MM2S_#_STALLED_LOCK*2 DMA_S2MM_#_STREAM_STARVATION*2 "
    "DMA_MM2S_#_STREAM_BACKPRESSURE*2 DMA_S2MM_#_MEMORY_BACKPRESSURE*2 "
    "DMA_MM2S_#_MEMORY_STARVATION*2 GROUP_LOCK";
constexpr StringRef memoryErrors = "GROUP_ERRORS DM_ECC_ERROR_SCRUB_CORRECTED "
                                   "DM_ECC_ERROR_SCRUB_2BIT DM_ECC_ERROR_1BIT DM_ECC_ERROR_2BIT";
constexpr StringRef broadcasts = "GROUP_BROADCAST BROADCAST_#*16 GROUP_USER_EVENT";
// These come in rounds, one for each lock or port.
constexpr StringRef locks = "LOCK_#_ACQ_EQ LOCK_#_ACQ_GE LOCK_#_REL LOCK_#_EQUAL_TO_VALUE";
constexpr StringRef ports = "PORT_IDLE_# PORT_RUNNING_# PORT_STALLED_# PORT_TLAST_#";

std::string replaced(StringRef name, StringRef part, StringRef by) {
  const auto [before, after] = name.split(part);
  return name.contains(part) ? (before + by + after).str() : name.str();
}

} // namespace

EventTable::EventTable(Chip chip, aie::TraceUnit unit) {
  add(0, timers);
  switch (unit) {
  case aie::TraceUnit::Core:
    add(5, "PERF_CNT_#*4");
    add(9, derived);
    add(15, "GROUP_PC_EVENT PC_#*4 PC_RANGE_0_1 PC_RANGE_2_3 GROUP_STALL MEMORY_STALL STREAM_STALL "
            "CASCADE_STALL LOCK_STALL DEBUG_HALTED ACTIVE DISABLED ECC_ERROR_STALL "
            "ECC_SCRUBBING_STALL GROUP_PROGRAM_FLOW INSTR_EVENT_#*2 INSTR_CALL INSTR_RETURN "
            "INSTR_VECTOR INSTR_LOAD INSTR_STORE INSTR_STREAM_GET INSTR_STREAM_PUT "
            "INSTR_CASCADE_GET INSTR_CASCADE_PUT INSTR_LOCK_ACQUIRE_REQ INSTR_LOCK_RELEASE_REQ "
            "GROUP_ERRORS_#*2 SRS_OVERFLOW UPS_OVERFLOW FP_HUGE INT_FP_0 FP_INVALID FP_INF");
    add(55, "PM_REG_ACCESS_FAILURE STREAM_PKT_PARITY_ERROR CONTROL_PKT_ERROR AXI_MM_SLAVE_ERROR "
            "INSTR_DECOMPRSN_ERROR DM_ADDRESS_OUT_OF_RANGE PM_ECC_ERROR_SCRUB_CORRECTED "
            "PM_ECC_ERROR_SCRUB_2BIT PM_ECC_ERROR_1BIT PM_ECC_ERROR_2BIT PM_ADDRESS_OUT_OF_RANGE "
            "DM_ACCESS_TO_UNAVAILABLE LOCK_ACCESS_TO_UNAVAILABLE INSTR_WARNING INSTR_ERROR");
    add(70, chip == Chip::Npu1 ? "DECOMPRESSION_UNDERFLOW" : "SPARSITY_OVERFLOW");
    add(71, "STREAM_SWITCH_PORT_PARITY_ERROR PROCESSOR_BUS_ERROR GROUP_STREAM_SWITCH");
    add(74, ports, 8);
    add(106, broadcasts);
    add(124, "USER_EVENT_#*4");
    break;
  case aie::TraceUnit::Memory:
    add(5, "PERF_CNT_#*2");
    add(7, derived);
    add(15, "GROUP_WATCHPOINT WATCHPOINT_#*2");
    add(18, dmas);
    add(44, locks, 8);
    add(76, "GROUP_MEMORY_CONFLICT CONFLICT_DM_BANK_#*8");
    // Banks 0 and 1 have ECC instead, whose events take these numbers over.
    add(89, "DM_PARITY_ERROR_BANK_#*8 DMA_S2MM_#_ERROR*2 DMA_MM2S_#_ERROR*2 LOCK_ERROR "
            "DMA_TASK_TOKEN_STALL");
    add(86, memoryErrors);
    add(106, broadcasts);
    add(124, "USER_EVENT_#*4");
    break;
  case aie::TraceUnit::Shim:
    add(5, "PERF_CNT_#*2");
    add(7, derived);
    add(13, dmas);
    add(39, locks, 6);
    add(63, "GROUP_ERRORS AXI_MM_SLAVE_ERROR CONTROL_PKT_ERROR STREAM_SWITCH_PARITY_ERROR "
            "AXI_MM_DECODE_NSU_ERROR AXI_MM_SLAVE_NSU_ERROR AXI_MM_UNSUPPORTED_TRAFFIC "
            "AXI_MM_UNSECURE_ACCESS_IN_SECURE_MODE AXI_MM_BYTE_STROBE_ERROR DMA_S2MM_ERROR "
            "DMA_MM2S_ERROR LOCK_ERROR DMA_TASK_TOKEN_STALL GROUP_STREAM_SWITCH");
    add(77, ports, 8);
    add(109, "GROUP_BROADCAST BROADCAST_#*16 USER_EVENT_#*2");
    break;
  case aie::TraceUnit::Memtile:
    add(5, "PERF_CNT#_EVENT*4");
    add(9, derived);
    add(15, "GROUP_WATCHPOINT WATCHPOINT_#*4");
    add(20, dmas);
    add(46, locks, 8);
    add(78, "GROUP_STREAM_SWITCH");
    add(79, ports, 8);
    add(111, "GROUP_MEMORY_CONFLICT CONFLICT_DM_BANK_#*16");
    add(128, memoryErrors);
    add(133, "DMA_S2MM_ERROR DMA_MM2S_ERROR STREAM_SWITCH_PARITY_ERROR STREAM_PKT_ERROR "
             "CONTROL_PKT_ERROR AXI_MM_SLAVE_ERROR LOCK_ERROR DMA_TASK_TOKEN_STALL");
    add(141, broadcasts);
    add(159, "USER_EVENT_#*2");
    break;
  }
}

void EventTable::add(std::uint32_t first, StringRef names, int rounds) {
  for (int round = 0; round < rounds; ++round)
    for (const StringRef entry : llvm::split(names, ' ')) {
      const auto [pattern, times] = entry.split('*');
      int count = 1;
      (void)times.getAsInteger(10, count);
      for (int i = 0; i < count; ++i)
        m_numbers[replaced(pattern, "#", std::to_string(round + i))] = first++;
    }
}

std::optional<std::uint32_t> EventTable::find(StringRef name) const {
  // Some units call a lock or a channel SELn, and a shim's broadcasts carry an A.
  const auto found =
      m_numbers.find(replaced(replaced(name, "_SEL", "_"), "BROADCAST_A", "BROADCAST"));
  return found == m_numbers.end() ? std::nullopt : std::optional(found->second);
}

} // namespace sluice::passes
