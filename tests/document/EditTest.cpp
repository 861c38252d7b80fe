#include "engine/document/Diff.h"
#include "engine/document/Edit.h"
#include "engine/document/HostBuffers.h"
#include "engine/document/edit/Pattern.h"
#include "tests/support/Support.h"

#include <QTest>

#include <cstring>
#include <numeric>
#include <random>

using namespace sluice;
using namespace sluice::document;
using namespace sluice::document::edit;
using namespace sluice::test;

namespace {

constexpr auto low = "%ping : memref<8x8xi32>, 0, 32";
constexpr auto high = "0x20, 32";
constexpr auto turned = "[<size = 8, stride = 1>";
constexpr auto hostIn = "%a[0, 0";
constexpr auto hostOut = "%b[0, 0";

SnapshotPtr design(const std::string &name) {
  return checkFile("tests/document/designs/" + name + ".mlir");
}

const Transfer &transferWith(const SnapshotPtr &snapshot, std::string_view needle) {
  const Transfer *transfer = snapshot->transferOnLine(lineOf(snapshot->text(), needle));
  if (transfer == nullptr)
    qFatal("no transfer has '%s' in\n%s", std::string(needle).c_str(),
           snapshot->source.bytes.c_str());
  return *transfer;
}

SourceLocation at(const SnapshotPtr &snapshot, std::string_view needle) {
  return transferWith(snapshot, needle).location;
}

/// Lists of lines, of which QCOMPARE shows the first that differs.
QStringList textAfter(const SnapshotPtr &snapshot, const Edit &edit) {
  const Result<std::string> result = applyEdit(*snapshot, edit);
  return QString::fromStdString(result ? *result : "refused: " + result.error().message)
      .split('\n');
}

SnapshotPtr after(const SnapshotPtr &snapshot, const Edit &edit) {
  const Result<std::string> result = applyEdit(*snapshot, edit);
  return result ? checkText(*result) : failedSnapshot({}, result.error());
}

using Replacements = std::vector<std::pair<std::string, std::string>>;

QStringList textWith(const SnapshotPtr &snapshot, const Replacements &replacements) {
  std::string text = snapshot->source.bytes;
  for (const auto &[from, to] : replacements)
    text = replaced(text, from, to);
  return QString::fromStdString(text).split('\n');
}

SnapshotPtr variantOf(const SnapshotPtr &snapshot, const Replacements &replacements) {
  return checkText(textWith(snapshot, replacements).join('\n').toStdString());
}

/// The relay, whose memtile sends packets.
SnapshotPtr packetRelay(const std::string &flowAttributes) {
  const std::string header = " {packet = #aie.packet_info<pkt_type = 0, pkt_id = 3>}";
  return variantOf(design("relay"), {{"aie.flow(%mem, DMA : 0, %shim, DMA : 0)",
                                      "aie.packet_flow(3) {\n aie.packet_source<%mem, DMA : 0>\n"
                                      " aie.packet_dest<%shim, DMA : 0>\n} " +
                                          flowAttributes},
                                     {", 0, 32)", ", 0, 32)" + header},
                                     {"0x20, 32)", "0x20, 32)" + header},
                                     {"stride = 8>])", "stride = 8>])" + header}});
}

/// IREE's example without its repeats, so that it fits.
SnapshotPtr copies() {
  return variantOf(checkExample("iree_replay"),
                   {{"[0, 0, 0] [4, 4, 256] [0, 0, 1], [0, 0, 0] [4, 4, 256] [256, 0, 1]",
                     "[0] [256] [1], [0] [1024] [1]"},
                    {"%n = %c0 to %c16", "%n = %c0 to %c4"},
                    {"%c16 = arith.constant 16", "%c4 = arith.constant 4"}});
}

/// Each kind of transfer that can be split.
std::vector<SnapshotPtr> splittable() {
  const SnapshotPtr relay = design("relay");
  const SnapshotPtr tasks = design("tasks");
  return {
      relay,
      tasks,
      design("regions"),
      packetRelay(""),
      variantOf(relay, {{"[<size = 8, stride = 1>, <size = 8, stride = 8>]",
                         "[<size = 5, stride = 8>, <size = 6, stride = 1>], "
                         "[<const_pad_before = 1, const_pad_after = 2>, "
                         "<const_pad_before = 2, const_pad_after = 0>]"}}),
      variantOf(relay, {{", 0, 32)", ", 0, 32) {iteration = #aie.bd_iteration<size = 2, stride = "
                                     "16, current = 1>}"}}),
      variantOf(tasks, {{"len = %all)\n          aie.end\n        }",
                         "len = 32 sizes = [2, 1, 4, 8] strides = [8, 0, 16, 1])\n aie.end\n"
                         "} {repeat_count = 1 : i32}"}}),
      copies(),
      variantOf(copies(),
                {{"dma_cpy_nd async_source %load([] [] [], %source[0] [4096] [1] bd_id = "
                  "%bd0) : source_type =",
                  "half_dma_cpy_nd async %load(%source[0] [4096] [1] bd_id = %bd0 channel "
                  "= %shim_tx start_bd = %bd0) :"},
                 {"async_source_token", "async_token"}})};
}

bool movesSameData(const SnapshotPtr &first, const SnapshotPtr &second) {
  return diff(*first, *second).data.result == analysis::DataComparison::Result::Same;
}

std::vector<int> outputForCountingInput(const Snapshot &snapshot) {
  std::vector<int> words(toWords(*snapshot.program.arguments.front().size).count);
  std::iota(words.begin(), words.end(), 0);
  const sim::Memory input(
      std::span(reinterpret_cast<const std::uint8_t *>(words.data()), words.size() * bytesPerWord));
  const sim::Memory output = simulateData(snapshot, {{ArgumentIndex{0}, input}})
                                 .dispatches.back()
                                 .arguments.at(ArgumentIndex{1});
  words.resize(output.bytes.size() / bytesPerWord);
  std::memcpy(words.data(), output.bytes.data(), output.bytes.size());
  return words;
}

std::vector<std::int64_t> elementsOf(const Pattern &pattern) {
  std::vector<std::int64_t> elements{pattern.offset};
  for (const Step &axis :
       pattern.axes.empty() ? std::vector<Step>{{pattern.length, 1}} : pattern.axes) {
    std::vector<std::int64_t> finer;
    for (const std::int64_t base : elements)
      for (std::int64_t i = 0; i < axis.size; ++i)
        finer.push_back(base + i * axis.stride);
    elements = finer;
  }
  return elements;
}

Edit randomEdit(const Snapshot &snapshot, std::mt19937 &random) {
  const auto pick = [&](const auto &items) { return items[random() % items.size()]; };
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  const Result<Add> add = proposeTransfer(snapshot, {0, below(3)}, {0, below(3)});
  if (snapshot.transfers.empty())
    return *add;
  const Transfer transfer = pick(snapshot.transfers);
  const SourceLocation where = transfer.location;
  std::vector<std::string> locks = lockChoices(snapshot, transfer);
  locks.emplace_back();
  const SourceLocation marker = snapshot.markers.empty() ? where : pick(snapshot.markers).location;
  const auto side = static_cast<Move::Side>(below(2));
  return pick(std::vector<Edit>{
      SetNumber{where, static_cast<Field>(below(9)), 1 + below(4), below(2), below(4) / 3},
      SetNumber{where, Field::Channel, below(4)},
      SetAxes{where, std::vector<Step>(below(3), {2, 1 + below(2)})},
      SetLock{where, static_cast<SetLock::Role>(below(2)), pick(locks)}, add.value_or(Add()),
      Remove{where}, Remove{marker}, Duplicate{where},
      Move{where, pick(snapshot.transfers).location, side}, Move{marker, where, side}, Split{where},
      Merge{where}, InsertReset{where}});
}

} // namespace

class EditTest : public QObject {
  Q_OBJECT

private slots:
  void describesTransfers() {
    const SnapshotPtr relay = design("relay");
    VERIFY_VERDICT(relay, Verdict::Completes);
    QCOMPARE(relay->transfers.size(), 7U);
    const Transfer &bd = transferWith(relay, turned);
    QVERIFY((bd.channels == std::vector<ChannelId>{{{0, 1}, Direction::MM2S, 0}}));
    QCOMPARE(bd.name, "send");
    QCOMPARE(bd.buffer, "pong");
    QCOMPARE(bd.length->most, 131071);
    QCOMPARE(bd.axes.back().size.most, 1023);
    QCOMPARE(bd.acquire->lock, "full");
    QCOMPARE(bd.runs, 2);
    QVERIFY(bd.circular);
    QVERIFY((lockChoices(*relay, bd) == std::vector<std::string>{"free", "full"}));
    QVERIFY(transferWith(relay, hostOut).axes.back().size.most > 1023);
    for (const sim::ChannelTrace &channel : relay->trace.channels)
      QVERIFY(relay->transferAt(relay->trace.locationOf(channel.runs.front())) != nullptr);

    const SnapshotPtr tasks = design("tasks");
    VERIFY_VERDICT(tasks, Verdict::Completes);
    QCOMPARE(transferWith(tasks, "dma_bd(%a").instances, 3);
    QCOMPARE(transferWith(tasks, "objectfifo @out").instances, 2);
    QVERIFY(!transferWith(tasks, "dma_bd(%a").channel->editable());
  }

  void changesOnlyTheTokens() {
    const SnapshotPtr relay = design("relay");
    const std::vector<std::pair<Edit, Replacements>> cases{
        {SetNumber{at(relay, low), Field::Offset, 8}, {{", 0, 32", ", 8, 32"}}},
        {SetNumber{at(relay, high), Field::Offset, 16}, {{"0x20", "0x10"}}},
        {SetNumber{at(relay, "// whole"), Field::Length, 32},
         {{">)  // whole", ">, 0, 32)  // whole"}}},
        {SetNumber{at(relay, turned), Field::Size, 4, 0}, {{"64, [<size = 8", "32, [<size = 4"}}},
        {SetNumber{at(relay, turned), Field::Length, 16}, {{"64, [<size = 8", "16, [<size = 2"}}},
        {SetNumber{at(relay, turned), Field::Stride, 7, 1}, {{"stride = 8", "stride = 7"}}},
        {SetNumber{at(relay, low), Field::AcquireValue, 2},
         {{"%full, AcquireGreaterEqual, 1", "%full, AcquireGreaterEqual, 2"}}},
        {SetNumber{at(relay, hostIn), Field::Offset, 128}, {{"%a[0, 0, 0, 0]", "%a[0, 0, 2, 0]"}}},
        {SetNumber{at(relay, hostIn), Field::Length, 128}, {{"[1, 1, 4, 64]", "[1, 1, 2, 64]"}}},
        {SetLock{at(relay, low), SetLock::Role::Acquire, "free"}, {{"%full, Acq", "%free, Acq"}}},
        {SetLock{at(relay, high), SetLock::Role::Release, ""},
         {{"      aie.use_lock(%free, Release, 1)\n", ""}}},
        {SetLock{at(relay, low), SetLock::Role::Release, "free"},
         {{"0, 32)\n", "0, 32)\n      aie.use_lock(%free, Release, 1)\n"}}},
        {SetBuffer{at(relay, low), "pong"}, {{low, "%pong : memref<8x8xi32>, 0, 32"}}}};
    for (const auto &[edit, replacements] : cases)
      QCOMPARE(textAfter(relay, edit), textWith(relay, replacements));
  }

  void leavesSharedConstantsAlone() {
    const SnapshotPtr tasks = design("tasks");
    const SnapshotPtr edited = after(tasks, SetNumber{at(tasks, "dma_bd(%a"), Field::Length, 32});
    QCOMPARE(transferWith(edited, "dma_bd(%a").length->value, 32);
    QCOMPARE(transferWith(edited, "dma_bd(%b").length->value, 64);
  }

  void movesAChannelWithItsFlow() {
    const SnapshotPtr relay = design("relay");
    const SetNumber onMemtile{at(relay, high), Field::Channel, 3};
    QCOMPARE(textAfter(relay, onMemtile),
             textWith(relay, {{"(MM2S, 0", "(MM2S, 3"}, {"(%mem, DMA : 0", "(%mem, DMA : 3"}}));
    VERIFY_VERDICT(after(relay, onMemtile), Verdict::Completes);
    const SetNumber onShim{at(relay, hostOut), Field::Channel, 1};
    QCOMPARE(textAfter(relay, onShim), textWith(relay, {{"%shim, S2MM, 0", "%shim, S2MM, 1"},
                                                        {"%shim, DMA : 0)", "%shim, DMA : 1)"}}));
    VERIFY_VERDICT(after(relay, onShim), Verdict::Completes);
  }

  void refusesWithAReason() {
    const SnapshotPtr relay = design("relay");
    const SnapshotPtr lanes = checkExample("two_lanes");
    const SnapshotPtr tasks = design("tasks");
    const SnapshotPtr keeping = packetRelay("{keep_pkt_header = true}");
    const SnapshotPtr iree = copies();

    const std::vector<std::tuple<SnapshotPtr, Edit, const char *>> cases{
        {keeping, Split{at(keeping, low)}, "keeps packet headers"},
        {iree, Duplicate{at(iree, "circular_dma_cpy_nd %feed")}, "one circular copy"},
        {tasks, SetAxes{at(tasks, "objectfifo @in"), {{2, 1}}, 2}, "no such end"},
        {relay, SetNumber{at(relay, turned), Field::Length, 60}, "multiple of 8"},
        {relay, SetNumber{at(relay, low), Field::Offset, -1}, "must be from 0"},
        {relay, SetNumber{at(relay, low), Field::Channel, 6}, "from 0 to 5"},
        {relay, SetNumber{at(relay, low), Field::Depth, 2}, "no such field"},
        {relay, SetLock{at(relay, low), SetLock::Role::Acquire, "nobody"}, "no %nobody"},
        {relay, Merge{at(relay, high)}, "comes between"},
        {relay, Move{at(relay, low), at(relay, "// whole")}, "within its chain"},
        {relay, Remove{{1, 1}}, "no op here"},
        {lanes, SetNumber{at(lanes, "@in0}"), Field::Channel, 1}, "already used on line"},
        {tasks, Move{tasks->markers.front().location, at(tasks, "dma_bd(%a")},
         "before it is defined"}};
    for (const auto &[snapshot, edit, reason] : cases) {
      const QString answer = textAfter(snapshot, edit).front();
      QVERIFY2(answer.startsWith("refused") && answer.contains(reason),
               qPrintable(answer + reason));
    }
  }

  void splitsAndMergesWithoutChangingTheData() {
    for (const SnapshotPtr &original : splittable()) {
      VERIFY_VERDICT(original, Verdict::Completes);
      for (const Transfer &transfer : original->transfers) {
        if (transfer.kind == Transfer::Kind::ObjectFifo ||
            (transfer.kind == Transfer::Kind::Copy && transfer.circular))
          continue;
        const SnapshotPtr split = after(original, Split{transfer.location});
        VERIFY_VERDICT(split, Verdict::Completes);
        QCOMPARE(split->transfers.size(), original->transfers.size() + 1);
        QVERIFY(movesSameData(original, split));
        const SnapshotPtr merged =
            after(split, Merge{split->transfers[&transfer - original->transfers.data()].location});
        VERIFY_VERDICT(merged, Verdict::Completes);
        QCOMPARE(merged->transfers.size(), original->transfers.size());
        QVERIFY(movesSameData(original, merged));
      }
    }
  }

  void halvesAndJoinsKeepTheOrderOfElements() {
    std::mt19937 random(1);
    for (int round = 0; round < 2000; ++round) {
      Pattern whole{static_cast<int>(random() % 9), 2 + static_cast<int>(random() % 9)};
      for (unsigned rank = random() % 4; rank > 0; --rank)
        whole.axes.push_back(
            {2 + static_cast<int>(random() % 3), 1 + static_cast<int>(random() % 8)});
      whole.length = std::ssize(elementsOf(whole));
      const auto [first, second] = halvesOf(whole, 1).value();
      std::vector<std::int64_t> both = elementsOf(first);
      llvm::append_range(both, elementsOf(second));
      QCOMPARE(both, elementsOf(whole));
      const std::optional<Pattern> rejoined = joined(first, second);
      QVERIFY(rejoined.has_value());
      QCOMPARE(elementsOf(*rejoined), both);
    }
  }

  void reordersWithinTheLocks() {
    const SnapshotPtr relay = design("relay");
    const SnapshotPtr swapped = after(relay, Move{at(relay, high), at(relay, low)});
    VERIFY_VERDICT(swapped, Verdict::Completes);
    QCOMPARE(outputForCountingInput(*swapped).front(), 32);
  }

  void movesABdWithItsComment() {
    const SnapshotPtr relay = design("relay");
    const SnapshotPtr moved =
        after(relay, Move{at(relay, "// whole"), relay->transfers[1].location, Move::Side::After});
    QCOMPARE(&transferWith(moved, "(%ping : memref<8x8xi32>)  // whole"), &moved->transfers[1]);
  }

  void duplicatesAndDeletes() {
    const SnapshotPtr relay = design("relay");
    for (const char *needle : {"// whole", low, high, turned, hostIn, hostOut}) {
      const SnapshotPtr doubled = after(relay, Duplicate{at(relay, needle)});
      QVERIFY2(doubled->transfers.size() == 8, summaryOf(*doubled));
      const Transfer *twin = doubled->transferAt(at(relay, needle)) + 1;
      QCOMPARE(textAfter(doubled, Remove{twin->location}), textWith(relay, {}));
    }
  }

  void editsTheRegionsOfADma() {
    const SnapshotPtr original = design("regions");
    VERIFY_VERDICT(original, Verdict::Completes);
    const SourceLocation first = original->transfers[2].location;
    const SourceLocation second = original->transfers[3].location;
    QCOMPARE(after(original, Move{second, first})->transfers[2].buffer, "pong");
    QCOMPARE(after(original, Duplicate{first})->transfers[3].buffer, "ping");
    const SnapshotPtr shorter = after(original, Remove{first});
    QCOMPARE(shorter->transfers.size(), original->transfers.size() - 1);
    QCOMPARE(shorter->transfers[2].buffer, "pong");
  }

  void deletingEveryTransferLeavesNoFlow() {
    SnapshotPtr snapshot = design("relay");
    while (!snapshot->transfers.empty())
      snapshot = after(snapshot, Remove{snapshot->transfers.front().location});
    QVERIFY2(snapshot->hasProgram, summaryOf(*snapshot));
    for (const char *gone : {"aie.flow", "dma_", "_dma"})
      QCOMPARE(lineOf(snapshot->text(), gone), 0);
  }

  void movesAWait() {
    const SnapshotPtr relay = design("relay");
    const SnapshotPtr early =
        after(relay, Move{relay->markers.front().location, at(relay, hostOut)});
    VERIFY_VERDICT(early, Verdict::Deadlock);
    QCOMPARE(textAfter(early, Move{early->markers.front().location, at(early, hostOut),
                                   Move::Side::After}),
             textWith(relay, {}));
  }

  void addsMovesAndRemovesAReset() {
    const SnapshotPtr replay = checkExample("replay");
    const SnapshotPtr cut = after(replay, InsertReset{replay->transfers[18].location});
    VERIFY_VERDICT(cut, Verdict::Completes);
    const SnapshotPtr moved =
        after(cut, Move{cut->markers.front().location, cut->transfers[16].location});
    QVERIFY(moved->markers.front().location < cut->markers.front().location);
    QCOMPARE(textAfter(moved, Remove{moved->markers.front().location}), textWith(replay, {}));
  }

  void editsFifos() {
    const SnapshotPtr tasks = design("tasks");
    const SourceLocation out = at(tasks, "objectfifo @out");
    QCOMPARE(textAfter(tasks, SetNumber{out, Field::Depth, 4}),
             textWith(tasks, {{"{%shim}, 2", "{%shim}, 4"}}));
    const SnapshotPtr repeated = after(tasks, SetNumber{out, Field::Repeats, 13});
    VERIFY_VERDICT(repeated, Verdict::DoesNotFit);
    QCOMPARE(repeated->transferAt(out)->instances, 26);
    QCOMPARE(outputForCountingInput(*after(tasks, SetAxes{out, {{4, 1}, {8, 4}}}))[1], 4);
    QCOMPARE(after(tasks, Remove{out})->transfers.size(), 2U);
  }

  void editsEachEndOfAFifo() {
    const SnapshotPtr tasks = design("tasks");
    const Transfer &in = transferWith(tasks, "objectfifo @in");
    QVERIFY((in.channels ==
             std::vector<ChannelId>{{{0, 0}, Direction::MM2S, 0}, {{0, 1}, Direction::S2MM, 0}}));
    const SnapshotPtr scattered = after(tasks, SetAxes{in.location, {{4, 1}, {8, 4}}, 1});
    QCOMPARE(outputForCountingInput(*scattered)[4], 1);
    QCOMPARE(textAfter(scattered, SetNumber{in.location, Field::Size, 2, 0, 1}),
             textWith(scattered, {{"size = 4", "size = 2"}}));
    QCOMPARE(textAfter(scattered, SetAxes{in.location, {}, 1}), textWith(tasks, {}));

    const SnapshotPtr later = variantOf(
        tasks, {{"{%shim}, 2 : i32)", "{%shim}, 2 : i32) {prod_port = #aie.end_port<DMA>}"}});
    for (const auto &[original, spelling] :
         {std::pair(tasks, "cons_dma_channels = array<i32: 3>"), {later, "cons_ports"}}) {
      const SnapshotPtr pinned =
          after(after(original, SetNumber{in.location, Field::Channel, 3, 0, 1}),
                SetNumber{in.location, Field::Channel, 1});
      VERIFY_VERDICT(pinned, Verdict::Completes);
      QCOMPARE(lineOf(pinned->text(), spelling), in.location.line);
      QVERIFY((pinned->transferAt(in.location)->channels ==
               std::vector<ChannelId>{{{0, 0}, Direction::MM2S, 1}, {{0, 1}, Direction::S2MM, 3}}));
      QVERIFY(movesSameData(tasks, pinned));
    }
  }

  void duplicatesAndDeletesACopyWithItsWait() {
    const SnapshotPtr iree = copies();
    const SnapshotPtr doubled = after(iree, Duplicate{at(iree, "%sent =")});
    QCOMPARE(doubled->markers.size(), iree->markers.size() + 1);
    const Transfer *twin = doubled->transferAt(at(iree, "%sent =")) + 1;
    QCOMPARE(textAfter(doubled, Remove{twin->location}), textWith(iree, {}));
    const SnapshotPtr turnedIn = after(iree, SetAxes{at(iree, "%sent ="), {{8, 1}, {512, 8}}});
    VERIFY_VERDICT(turnedIn, Verdict::Completes);
    QVERIFY(lineOf(turnedIn->text(), "[0, 0] [8, 512] [1, 8]") > 0);
  }

  void namesATransferAsItsFifoWasNamed() {
    const SnapshotPtr lowered =
        variantOf(design("relay"), {{"@in(", "@in_shim_alloc("}, {"@in}", "@in_shim_alloc}"}});
    QCOMPARE(transferWith(lowered, hostIn).name, "in");
  }

  void editsBothEndsOfACopy() {
    const SnapshotPtr iree = checkExample("iree_replay");
    const Transfer &feed = transferWith(iree, "circular_dma_cpy_nd %feed");
    QCOMPARE(feed.name, "feed");
    QCOMPARE(feed.axes.front().stride.value, 256);
    QCOMPARE(feed.targetAxes.front().stride.value, 0);
    const std::vector<std::pair<Edit, Replacements>> cases{
        {SetNumber{feed.location, Field::Size, 2, 1}, {{"[4, 4, 256] [256", "[4, 2, 256] [256"}}},
        {SetNumber{feed.location, Field::Size, 2, 4}, {{"[4, 4, 256] [0,", "[4, 2, 256] [0,"}}},
        {SetNumber{feed.location, Field::Offset, 8}, {{"1], [0, 0, 0] [4", "1], [0, 0, 8] [4"}}},
        {SetNumber{feed.location, Field::Channel, 1},
         {{"(%memtile, 0, port_type = DMA, direction = MM2S",
           "(%memtile, 1, port_type = DMA, direction = MM2S"}}}};
    for (const auto &[edit, replacements] : cases)
      QCOMPARE(textAfter(iree, edit), textWith(iree, replacements));
    QCOMPARE(figuresOf(*after(iree, cases.back().first)).peakIds, 32);
  }

  void keepsExplicitIdsValid() {
    const std::string numbered =
        replaced(replaced(design("relay")->source.bytes, "0x20, 32)",
                          "0x20, 32) {bd_id = 7 : i32, next_bd_id = 9 : i32}"),
                 "stride = 8>])", "stride = 8>]) {bd_id = 9 : i32}");
    const SnapshotPtr relay = checkText(numbered);
    for (const Edit &edit :
         std::vector<Edit>{SetNumber{at(relay, high), Field::Channel, 1}, Split{at(relay, high)}}) {
      VERIFY_VERDICT(after(relay, edit), Verdict::Completes);
      QVERIFY(movesSameData(relay, after(relay, edit)));
    }
  }

  void mendsADesignThatBreaksARule() {
    const SnapshotPtr relay = design("relay");
    const SnapshotPtr broken = after(relay, SetNumber{at(relay, turned), Field::Stride, 64, 1});
    VERIFY_VERDICT(broken, Verdict::Invalid);
    QCOMPARE(textAfter(broken, SetNumber{at(broken, turned), Field::Stride, 8, 1}),
             textWith(relay, {}));
  }

  void buildsATransposeFromNothing() {
    for (const Syntax syntax : {Syntax::January2025, Syntax::March2026, Syntax::August2026}) {
      SnapshotPtr snapshot = analyse(emptyDesign({Chip::Npu2, 8}, syntax));
      for (const auto &[from, to] : {std::pair<TileId, TileId>{{0, 0}, {0, 1}}, {{0, 1}, {0, 0}}}) {
        const Result<Add> add = proposeTransfer(*snapshot, from, to);
        VERIFY_OK(add);
        snapshot = after(snapshot, *add);
        QVERIFY2(snapshot->hasProgram, summaryOf(*snapshot));
      }
      QCOMPARE(snapshot->buffers.size(), 1U);
      snapshot = after(snapshot, SetAxes{snapshot->transfers[1].location, {{16, 1}, {16, 16}}});
      VERIFY_VERDICT(snapshot, Verdict::Completes);
      const std::vector<int> output = outputForCountingInput(*snapshot);
      QCOMPARE(output.size(), 256U);
      for (int i = 0; i < 256; ++i)
        QCOMPARE(output[i], i % 16 * 16 + i / 16);
    }
  }

  void randomEditsKeepTheTextReadable() {
    std::mt19937 random(7);
    const std::vector<SnapshotPtr> designs = splittable();
    int applied = 0;
    for (int round = 0; round < 30; ++round) {
      const std::size_t which = round % (designs.size() + 1);
      const std::string clean =
          which == designs.size() ? emptyDesign({}).bytes : designs[which]->source.bytes;
      SnapshotPtr snapshot =
          checkText(QByteArray::fromStdString(clean).replace("\n", "\r\n").toStdString());
      for (int step = 0; step < 20; ++step) {
        const Edit edit = randomEdit(*snapshot, random);
        const Result<std::string> text = applyEdit(*snapshot, edit);
        if (!text)
          continue;
        const SnapshotPtr edited = checkText(*text);
        QVERIFY2(!findProblem(*edited, "syntax"),
                 (labelOf(edit) + '\n' + snapshot->source.bytes + *text).c_str() +
                     summaryOf(*edited));
        QCOMPARE(std::ranges::count(*text, '\r'), std::ranges::count(*text, '\n'));
        snapshot = edited->hasProgram ? edited : snapshot;
        ++applied;
      }
    }
    QVERIFY(applied > 200);
  }
};

QTEST_GUILESS_MAIN(EditTest)
#include "EditTest.moc"
