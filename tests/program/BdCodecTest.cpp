#include "engine/program/BdCodec.h"
#include "engine/program/Command.h"
#include "engine/program/ProblemKinds.h"
#include "engine/target/BdFields.h"

#include <QTest>

#include <random>

using namespace sluice;

namespace {

constexpr TileId shim{1, 0};
constexpr TileId memtile{0, 1};
constexpr TileId core{2, 3};

Bd linearBd(TileId tile) { return {.memory = tile, .length = Words(256)}; }

QString complaint(TileId tile, const Bd &bd, Chip chip = Chip::Npu1) {
  const std::optional<Problem> problem = checkLimits(chip, tile, bd);
  return problem ? QString::fromStdString(problem->message) : QString();
}

Commands lifted(const Commands &commands) {
  Commands result;
  for (const Command &command : commands)
    appendLifted(result, command);
  return result;
}

template <typename Kind>
Kind registerOf(std::uint32_t address) {
  return std::get<Kind>(registerAt(Address{address}));
}

} // namespace

class BdCodecTest : public QObject {
  Q_OBJECT

private slots:
  void fieldsAreInOrderAndDoNotOverlap() {
    for (const TileKind kind : {TileKind::Shim, TileKind::Memtile, TileKind::Core}) {
      BdWords used{};
      for (const auto [index, info] : llvm::enumerate(bdFields)) {
        QCOMPARE(std::size_t{raw(info.field)}, index);
        const FieldPlace place = info.placeOn(kind);
        QVERIFY(place.word < bdWordCount(kind));
        QVERIFY2((used[place.word] & place.bits().mask()) == 0, std::string(info.key).c_str());
        used[place.word] |= place.bits().mask();
      }
    }
  }

  void encodesAMemtileBd() {
    Bd bd = linearBd(memtile);
    bd.address = Bytes(0x1000);
    bd.acquire = Acquire{{memtile, 0}};
    bd.release = Release{{memtile, 1}};
    bd.next = BdId{2};
    const BdWords words{0x100, 0x002A0400, 0, 0, 0, 0, 0, 0x8141FF40};
    QVERIFY(encodeBd(memtile, bd) == words);
    QVERIFY(decodeBd(memtile, words) == bd);
  }

  void encodesACoreTileBdAsAieccDoes() {
    Bd bd{.memory = core, .address = Bytes(1024), .length = Words(17)};
    bd.acquire = Acquire{{core, 0}};
    bd.release = Release{{core, 1}};
    bd.next = BdId{1};
    QVERIFY(encodeBd(core, bd) == (BdWords{0x00400011, 0, 0, 0, 0, 0x0E043FE0}));
  }

  void leavesAHostAddressForThePatch() {
    Bd bd = linearBd(shim);
    bd.address = Bytes(0x1234'5678'9ABC);
    QVERIFY(encodeBd(shim, bd) == (BdWords{256, 0x56789ABC, 0x1234, 0, 0, 0, 0, 0x02000000}));
    bd.argument = ArgumentIndex{1};
    QVERIFY(encodeBd(shim, bd) == (BdWords{256, 0, 0, 0, 0, 0, 0, 0x02000000}));
  }

  void anAddressWithoutItsWindowLiesToTheWest() {
    const Bd bd = decodeBd(memtile, {4, 0x10, 0, 0, 0, 0, 0, 0x8181FF03});
    QVERIFY(bd.memory == (TileId{-1, 1}));
    QCOMPARE(bd.address.count, 0x40);
    QVERIFY(bd.acquire->lock == (LockId{{-1, 1}, 3}));
    QVERIFY(bd.release->lock == (LockId{{1, 1}, 1}));
  }

  void takingNothingIsNotWaitingForZero() {
    Bd bd = linearBd(core);
    bd.acquire = Acquire{{core, 2}, 0, Acquire::Mode::Take};
    QVERIFY(!decodeBd(core, encodeBd(core, bd)).acquire);
    bd.acquire->mode = Acquire::Mode::Equal;
    QVERIFY(decodeBd(core, encodeBd(core, bd)) == bd);
  }

  void anyWordsKeepTheirMeaning() {
    std::mt19937 random(1);
    for (int round = 0; round < 3000; ++round) {
      const TileId tile = std::array{shim, memtile, core}[round % 3];
      BdWords words{};
      std::generate_n(words.begin(), bdWordCount(tile.kind()), std::ref(random));
      const Bd bd = decodeBd(tile, words);
      const BdWords again = encodeBd(tile, bd);
      QVERIFY(decodeBd(tile, again) == bd);
      for (const auto [before, after] : llvm::zip(words, again))
        QCOMPARE(after & ~before, 0U);
    }
  }

  void namesTheFieldThatIsOverItsLimit() {
    Bd bd = linearBd(memtile);
    bd.length = Words(131071);
    QCOMPARE(complaint(memtile, bd), "");
    bd.length = Words(131072);
    QCOMPARE(complaint(memtile, bd),
             "the length is 131072 words, but a BD of memtile (0,1) allows at most 131071");

    bd = linearBd(core);
    bd.dimensions[0] = {.wrap = 256};
    QVERIFY(complaint(core, bd).contains("size of dimension 0 is 256"));
    bd.dimensions[0] = {.wrap = 4, .step = Words(0)};
    QVERIFY(complaint(core, bd).endsWith("at least 1"));
    bd.dimensions[0] = {.wrap = 4, .padBefore = 1};
    QVERIFY(complaint(core, bd).endsWith("has no such field"));

    bd = linearBd(shim);
    bd.burst = 3;
    QVERIFY(complaint(shim, bd).contains("burst"));
    QCOMPARE(complaint(shim, bd, Chip::Npu2), "");
  }

  void missesADimensionOnlyIfItTakesEffect() {
    Bd bd = linearBd(shim);
    bd.dimensions = {{{4, Words(1)}, {8, Words(16)}, {8, Words(512)}, {0, Words(7)}}};
    QCOMPARE(complaint(shim, bd), "");
    bd.length = Words(257);
    QVERIFY(complaint(shim, bd).startsWith("the size of dimension 2 is 8"));
  }

  void refusesWhatNoFieldCanSay() {
    Bd bd = linearBd(memtile);
    bd.next = firstOverflowBdId;
    QCOMPARE(complaint(memtile, bd), "");
    bd.next = BdId{48};
    QVERIFY(complaint(memtile, bd).endsWith("at most 47"));

    bd = linearBd(memtile);
    bd.release = Release{{memtile, 64}};
    QVERIFY(checkLimits(Chip::Npu1, memtile, bd)->kind == problem::locksExhausted);
    bd.release->lock = {{2, 1}, 0};
    QVERIFY(complaint(memtile, bd).contains("cannot reach"));
    bd = linearBd(memtile);
    bd.address = Bytes(2);
    QVERIFY(complaint(memtile, bd).contains("multiples of 4"));
  }

  void findsRegistersByRowFirst() {
    QCOMPARE(registerOf<reg::LockValue>(0x0021F010).lock.index, 1);
    QVERIFY(registerOf<reg::Switch>(0x0001F004).tile == (TileId{0, 0}));
    QCOMPARE(registerOf<reg::DataMemory>(0x0011F000).offset.count, 0x1F000);
    QCOMPARE(registerOf<reg::ProgramMemory>(0x00220010).offset.count, 0x10);
    QVERIFY(registerOf<reg::Other>(0x0021D018).tile == (TileId{0, 2}));
    QVERIFY(registerOf<reg::ChannelQueue>(0x021A063C).channel ==
            (ChannelId{{1, 1}, Direction::MM2S, 1}));
    QVERIFY(registerOf<reg::ChannelStatus>(0x0001D224).channel ==
            (ChannelId{{0, 0}, Direction::S2MM, 1}));

    const auto request = registerOf<reg::LockRequest>(0x001D0000 + 3 * 0x400 + 0x200 + 4 * 0x7F);
    QVERIFY(request.lock == (LockId{memtile, 3}) && request.acquire);
    QCOMPARE(request.value, -1);
    QCOMPARE(raw(addressOf(reg::BdWord{memtile, BdId{47}, 7})), 0x001A05FCU);
  }

  void liftsWritesAndPatches() {
    const Commands commands =
        lifted({{cmd::BlockWrite{Address{0x0201D020}, {16, 0, 0, 0, 0, 0, 0, 0x02000000}}},
                {cmd::PatchBd{shim, BdId{1}, ArgumentIndex{2}, Bytes(64)}},
                {cmd::Write{Address{0x0201D204}, 0x80030001}},
                {cmd::Write{Address{0x001C0020}, 5}}});
    QCOMPARE(commands.size(), 3U);
    const Bd &bd = *std::get<cmd::WriteBd>(commands[0].action).bd;
    QVERIFY(bd.argument == ArgumentIndex{2} && bd.address == Bytes(64));
    const auto push = std::get<cmd::Push>(commands[1].action);
    QVERIFY(push.first == BdId{1} && push.runs == 4 && push.token);
    QCOMPARE(std::get<cmd::SetLock>(commands[2].action).value, 5);
  }

  void leavesRawWhatWouldLoseABit() {
    // A next ID that is not in use, a stray bit in a queue write, and a value too large for a lock.
    const Commands commands =
        lifted({{cmd::BlockWrite{Address{0x1D000}, {16, 0, 0, 0, 0, 0, 0, 0x0A000000}}},
                {cmd::Write{Address{0x1D204}, 0x10}},
                {cmd::Write{Address{0x14000}, 64}}});
    QVERIFY(std::holds_alternative<cmd::BlockWrite>(commands[0].action));
    QVERIFY(std::holds_alternative<cmd::Write>(commands[1].action));
    QVERIFY(std::holds_alternative<cmd::Write>(commands[2].action));
  }
};

QTEST_APPLESS_MAIN(BdCodecTest)
#include "BdCodecTest.moc"
