#pragma once

#include "engine/target/Device.h"
#include "engine/target/Units.h"

namespace sluice {

/// What things cost and what streams hold. docs/hardware-model.md gives the source of each figure.
/// Times are estimates, on which no verdict depends.
struct Timing {
  int cyclesPerMicrosecond;
  int streamWordsPerCycle;
  Cycles hop;
  /// From a task's turn to its first word.
  Cycles taskStart;
  Cycles shimReadStart;
  Cycles shimWriteStart;
  /// A shim read takes this many cycles more for each hundred.
  int shimReadSlowdownPercent;

  Cycles write;
  Cycles blockWritePerWord;
  Cycles maskWrite;
  Cycles patch;
  Cycles wait;
  /// The longest that the array runs by itself before a dispatch.
  Cycles dispatchGap;
  /// After this the driver kills a dispatch.
  Cycles watchdog;

  /// Words that a route is known to hold: in its last switch, and in each one before it.
  Words leastInLastSwitch;
  Words leastPerSwitch;
  /// Words that a route cannot exceed: in each switch, in its two DMAs, and more in a shim's MM2S.
  Words mostPerSwitch;
  Words mostInDmas;
  Words mostInShimReader;
  Words leastInCascade;
  Words mostInCascade;
};

constexpr Timing timingOf(Chip chip) {
  const bool phoenix = chip == Chip::Npu1;
  return {.cyclesPerMicrosecond = 1000,
          .streamWordsPerCycle = phoenix ? 1 : 2,
          .hop = Cycles(4),
          .taskStart = Cycles(11),
          .shimReadStart = Cycles(1000),
          .shimWriteStart = Cycles(171),
          .shimReadSlowdownPercent = 4,
          .write = Cycles(100),
          .blockWritePerWord = Cycles(13),
          .maskWrite = Cycles(210),
          .patch = Cycles(210),
          .wait = Cycles(100),
          .dispatchGap = Cycles(25'000),
          .watchdog = Cycles(2'000'000'000),
          .leastInLastSwitch = Words(phoenix ? 6 : 8),
          .leastPerSwitch = Words(phoenix ? 8 : 0),
          .mostPerSwitch = Words(24),
          .mostInDmas = Words(64),
          .mostInShimReader = Words(2048),
          .leastInCascade = Words(16),
          .mostInCascade = Words(128)};
}

} // namespace sluice
