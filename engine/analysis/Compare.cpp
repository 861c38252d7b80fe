#include "engine/analysis/Compare.h"

#include "engine/analysis/Footprint.h"
#include "engine/program/Addressing.h"
#include "engine/sim/Simulator.h"
#include "engine/target/Text.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Endian.h>
#include <llvm/Support/xxhash.h>

#include <algorithm>
#include <cstring>
#include <future>

namespace sluice::analysis {
namespace {

using Result = DataComparison::Result;
using Sizes = std::map<ArgumentIndex, Bytes>;

/// Grows each size to the furthest byte that the shim BDs of the trace touch.
void measureArguments(const sim::Trace &trace, Sizes &sizes) {
  for (const sim::BdVersion &version : trace.bds) {
    if (const Bd &bd = *version.bd; bd.argument) {
      Bytes &size = sizes[*bd.argument];
      size = std::max(size, endOf(bd));
    }
  }
}

/// Gives every word a value of its own, which also differs between arguments and dispatches.
void fillInputs(sim::Simulator &simulator, const Sizes &sizes, int dispatch) {
  for (const auto &[argument, size] : sizes) {
    sim::Memory &memory = simulator.hostBuffers()[argument];
    memory.bytes.resize(llvm::alignTo(size.count, bytesPerWord));
    memory.known.assign(memory.bytes.size(), 1);
    constexpr std::uint32_t goldenRatio = 0x9E3779B1;
    auto word = static_cast<std::uint32_t>(llvm::xxh3_64bits(text("{0} {1}", dispatch, argument)));
    std::uint8_t *const end = memory.bytes.data() + memory.bytes.size();
    for (std::uint8_t *at = memory.bytes.data(); at != end; at += bytesPerWord, word += goldenRatio)
      llvm::support::endian::write32le(at, word ^ word >> 15);
  }
}

/// The command at which the dispatch hangs, or null.
const Command *runDispatch(sim::Simulator &simulator, const Program &program, const Sizes &sizes,
                           int dispatch) {
  simulator.settle();
  fillInputs(simulator, sizes, dispatch);
  const auto blocked = std::ranges::find_if(
      *program.sequence, [&](const Command &command) { return !simulator.execute(command); });
  return blocked == program.sequence->end() ? nullptr : &*blocked;
}

/// The last transfer that stores this byte.
SourceLocation writerOf(const sim::Trace &trace, ArgumentIndex argument, Bytes byte) {
  for (const sim::ChannelTrace &channel : trace.channels) {
    if (channel.id.direction != Direction::S2MM)
      continue;
    for (const sim::BdRun &run : llvm::reverse(channel.runs))
      if (const Bd &bd = trace.bdOf(run);
          bd.argument == argument && Footprint(bd, run.iteration).firstOverlap({byte, Bytes(1)}))
        return trace.locationOf(run);
  }
  return {};
}

bool hasHiddenCores(const Program &program) {
  return std::ranges::any_of(program.configurations, [](const Configuration &configuration) {
    return std::ranges::any_of(configuration.cores, [](const Core &core) { return !core.code; });
  });
}

std::string wordAt(const sim::Memory &memory, std::size_t byte) {
  const std::size_t at = byte / bytesPerWord * bytesPerWord;
  if (std::count(&memory.known[at], &memory.known[at] + bytesPerWord, 0) > 0)
    return "unknown";
  return text("{0:x8}", llvm::support::endian::read32le(&memory.bytes[at]));
}

/// Leaves `comparison` as it is if the buffers are the same and all known.
void compareBuffer(sim::Simulator &first, sim::Simulator &second, int dispatch,
                   ArgumentIndex argument, Bytes size, bool coresHide, DataComparison &comparison) {
  const sim::Memory &left = first.hostBuffers().at(argument);
  const sim::Memory &right = second.hostBuffers().at(argument);
  if (left == right && !std::memchr(left.known.data(), 0, left.known.size()))
    return;
  for (std::size_t at = 0; std::cmp_less(at, size.count); ++at) {
    // A word that only one of them knows was read from the wrong place, unless a core hides it.
    const bool bothKnown = left.known[at] != 0 && right.known[at] != 0;
    const bool differs = bothKnown ? left.bytes[at] != right.bytes[at]
                                   : left.known[at] != right.known[at] && !coresHide;
    if (!differs && (bothKnown || comparison.result != Result::Same))
      continue;
    const std::string place =
        text("word {0} of argument {1} in dispatch {2}", at / bytesPerWord, argument, dispatch + 1);
    const Bytes byte(static_cast<std::int64_t>(at));
    comparison = {
        differs ? Result::Different : Result::Undecided,
        differs ? text("{0} is {1} in the first and {2} in the second", place, wordAt(left, at),
                       wordAt(right, at))
                : text("{0} is not known: it comes from memory that nothing visible wrote", place),
        writerOf(first.trace(), argument, byte), writerOf(second.trace(), argument, byte)};
    if (differs)
      return;
  }
}

} // namespace

DataComparison compareData(const Program &first, const Program &second,
                           const sim::Settings &settings) {
  if (!first.sequence || !second.sequence)
    return {Result::Undecided, "a design without a runtime sequence moves no data"};

  sim::Settings run = settings;
  run.data = sim::DataMode::Off;
  run.dispatches = 1;
  Sizes sizes;
  measureArguments(sim::simulate(first, run), sizes);
  measureArguments(sim::simulate(second, run), sizes);
  Bytes total;
  for (const auto &[argument, size] : sizes)
    total += size;
  if (constexpr Bytes largest(std::int64_t{1} << 30); total > largest)
    return {Result::Undecided, "the host buffers come to more than 1 GiB"};

  run.data = sim::DataMode::Fingerprint;
  sim::Simulator left(first, run);
  sim::Simulator right(second, run);
  DataComparison comparison{Result::Same};
  for (int dispatch = 0; dispatch < settings.dispatches; ++dispatch) {
    auto leftRun =
        std::async(std::launch::async, [&] { return runDispatch(left, first, sizes, dispatch); });
    const Command *rightHang = runDispatch(right, second, sizes, dispatch);
    const Command *leftHang = leftRun.get();
    if (left.trace().outcome != sim::Outcome::Finished ||
        right.trace().outcome != sim::Outcome::Finished)
      return {Result::Undecided, "the simulation was given up"};
    if (leftHang && rightHang)
      return dispatch == 0 ? DataComparison{Result::Undecided, "neither sequence finishes"}
                           : comparison;
    if (leftHang || rightHang)
      return {
          Result::Different,
          text("only the {0} finishes dispatch {1}", leftHang ? "second" : "first", dispatch + 1),
          leftHang ? leftHang->location : SourceLocation{},
          rightHang ? rightHang->location : SourceLocation{}};
    for (const auto &[argument, size] : sizes) {
      compareBuffer(left, right, dispatch, argument, size,
                    hasHiddenCores(first) || hasHiddenCores(second), comparison);
      if (comparison.result == Result::Different)
        return comparison;
    }
  }
  return comparison;
}

} // namespace sluice::analysis
