#include "engine/analysis/Compare.h"

#include "engine/analysis/Footprint.h"
#include "engine/sim/Simulator.h"
#include "engine/target/Text.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Endian.h>

#include <algorithm>
#include <random>

namespace sluice::analysis {
namespace {

using Result = DataComparison::Result;
using Sizes = std::map<ArgumentIndex, Bytes>;

/// Grows each size to the furthest byte that the shim BDs of the trace touch.
void measureArguments(const sim::Trace &trace, Sizes &sizes) {
  for (const sim::BdVersion &version : trace.bds) {
    if (const Bd &bd = *version.bd; bd.argument) {
      Bytes &size = sizes[*bd.argument];
      size = std::max(size, Footprint(bd, static_cast<int>(bd.iteration.wrap) - 1).end());
    }
  }
}

std::map<ArgumentIndex, sim::Memory> randomInputs(const Sizes &sizes, int dispatch) {
  std::map<ArgumentIndex, sim::Memory> inputs;
  for (const auto &[argument, size] : sizes) {
    sim::Memory &memory = inputs[argument] =
        sim::Memory(toBytes(toWords(size + Bytes(bytesPerWord - 1))));
    std::ranges::fill(memory.known, 1);
    std::minstd_rand random(dispatch * 1000 + raw(argument) + 1);
    for (std::size_t at = 0; at < memory.bytes.size(); at += bytesPerWord)
      llvm::support::endian::write32le(&memory.bytes[at], random() * 2'654'435'761U);
  }
  return inputs;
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

std::string wordAt(const sim::Memory &memory, std::size_t byte) {
  const std::size_t at = byte / bytesPerWord * bytesPerWord;
  if (std::count(&memory.known[at], &memory.known[at] + bytesPerWord, 0) > 0)
    return "unknown";
  return text("{0:x8}", llvm::support::endian::read32le(&memory.bytes[at]));
}

/// Leaves `comparison` as it is if the buffers are the same and all known.
void compareBuffer(const sim::Trace &first, const sim::Trace &second, std::size_t dispatch,
                   ArgumentIndex argument, Bytes size, DataComparison &comparison) {
  const sim::Memory &left = first.dispatches[dispatch].arguments.at(argument);
  const sim::Memory &right = second.dispatches[dispatch].arguments.at(argument);
  for (std::size_t at = 0; std::cmp_less(at, size.count); ++at) {
    const bool differs =
        left.known[at] != right.known[at] || (left.known[at] && left.bytes[at] != right.bytes[at]);
    if (!differs && (left.known[at] || comparison.result != Result::Same))
      continue;
    const std::string place =
        text("word {0} of argument {1} in dispatch {2}", at / bytesPerWord, argument, dispatch + 1);
    const Bytes byte(static_cast<std::int64_t>(at));
    comparison = {
        differs ? Result::Different : Result::Undecided,
        differs ? text("{0} is {1} in the first and {2} in the second", place, wordAt(left, at),
                       wordAt(right, at))
                : text("{0} is unknown in both: it comes from memory that nothing visible wrote",
                       place),
        writerOf(first, argument, byte), writerOf(second, argument, byte)};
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
  if (constexpr Bytes largest(std::int64_t{1} << 30); total * settings.dispatches > largest)
    return {Result::Undecided, "the host buffers of all dispatches come to more than 1 GiB"};

  run.data = sim::DataMode::Fingerprint;
  run.dispatches = settings.dispatches;
  run.inputs.clear();
  for (int dispatch = 0; dispatch < run.dispatches; ++dispatch)
    run.inputs.push_back(randomInputs(sizes, dispatch));
  const sim::Trace left = sim::simulate(first, run);
  const sim::Trace right = sim::simulate(second, run);

  for (const sim::Trace *trace : {&left, &right})
    if (trace->outcome == sim::Outcome::LimitReached || trace->outcome == sim::Outcome::Cancelled)
      return {Result::Undecided, "the simulation was given up"};
  DataComparison comparison{Result::Same};
  for (std::size_t dispatch = 0; dispatch < left.dispatches.size(); ++dispatch) {
    const bool leftEnds = left.dispatches[dispatch].ended != never;
    const bool rightEnds = right.dispatches[dispatch].ended != never;
    if (leftEnds != rightEnds)
      return {
          Result::Different,
          text("only the {0} finishes dispatch {1}", leftEnds ? "first" : "second", dispatch + 1),
          left.commands.back().command->location, right.commands.back().command->location};
    if (!leftEnds)
      return dispatch == 0 ? DataComparison{Result::Undecided, "neither sequence finishes"}
                           : comparison;
    for (const auto &[argument, size] : sizes) {
      compareBuffer(left, right, dispatch, argument, size, comparison);
      if (comparison.result == Result::Different)
        return comparison;
    }
  }
  return comparison;
}

} // namespace sluice::analysis
