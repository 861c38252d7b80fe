#include "tests/support/Support.h"
#include "widgets/Theme.h"
#include "widgets/array/ArrayLayout.h"
#include "widgets/bds/BankBars.h"
#include "widgets/timeline/Chrome.h"

#include <QTextDocument>

#include <numeric>
#include <random>

using namespace sluice;
using namespace sluice::widgets;

namespace {

TimeRange rangeOf(std::int64_t from, std::int64_t until) { return {Cycles(from), Cycles(until)}; }

/// One task whose first run waits for a lock, then for the stream, and whose second gets stuck.
sim::Trace stuckChannel() {
  sim::Trace trace;
  trace.bds.push_back({.bd = std::make_shared<Bd>(Bd{.acquire = Acquire{}})});
  trace.channels.push_back(
      {.tasks = {{.pushed = Cycles(5), .started = Cycles(10), .endRun = 2}, {.pushed = Cycles(7)}},
       .runs = {{Cycles(25), Cycles(30), Cycles(40)}, {Cycles(40), Cycles(40), never}}});
  trace.stalls.push_back({.agent = {sim::AgentId::Kind::Channel, 0}, .since = Cycles(50)});
  return trace;
}

using Vector = std::array<double, 3>;
using Matrix = std::array<Vector, 3>;

Vector operator*(const Matrix &matrix, const Vector &vector) {
  Vector product{};
  std::ranges::transform(matrix, product.begin(), [&](const Vector &row) {
    return std::inner_product(row.begin(), row.end(), vector.begin(), 0.0);
  });
  return product;
}

Vector linearOf(const QColor &colour) {
  const auto linear = [](double value) {
    return value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
  };
  return {linear(colour.redF()), linear(colour.greenF()), linear(colour.blueF())};
}

double contrastOf(const QColor &a, const QColor &b) {
  const auto luminance = [](const QColor &colour) {
    const auto [red, green, blue] = linearOf(colour);
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  return std::max(luminance(a) / luminance(b), luminance(b) / luminance(a));
}

/// What each kind of vision makes of linear RGB, by Machado, Oliveira and Fernandes at full
/// severity.
constexpr std::array<std::pair<const char *, Matrix>, 4> visions{
    {{"full colour vision", {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}},
     {"protanopia",
      {{{0.152286, 1.052583, -0.204868},
        {0.114503, 0.786281, 0.099216},
        {-0.003882, -0.048116, 1.051998}}}},
     {"deuteranopia",
      {{{0.367322, 0.860646, -0.227968},
        {0.280085, 0.672501, 0.047413},
        {-0.011820, 0.042940, 0.968881}}}},
     {"tritanopia",
      {{{1.255528, -0.076749, -0.178779},
        {-0.078411, 0.930809, 0.147602},
        {0.004733, 0.691367, 0.303900}}}}}};

/// In Oklab, where black and white are 1 apart.
double distanceOf(const QColor &a, const QColor &b, const Matrix &vision) {
  const auto oklab = [&](const QColor &colour) {
    constexpr Matrix toCones{{{0.4122214708, 0.5363325363, 0.0514459929},
                              {0.2119034982, 0.6806995451, 0.1073969566},
                              {0.0883024619, 0.2817188376, 0.6299787005}}};
    constexpr Matrix toLab{{{0.2104542553, 0.7936177850, -0.0040720468},
                            {1.9779984951, -2.4285922050, 0.4505937099},
                            {0.0259040371, 0.7827717662, -0.8086757660}}};
    Vector seen = vision * linearOf(colour);
    for (double &part : seen)
      part = std::clamp(part, 0.0, 1.0);
    Vector cones = toCones * seen;
    for (double &part : cones)
      part = std::cbrt(part);
    return toLab * cones;
  };
  const Vector first = oklab(a);
  const Vector second = oklab(b);
  return std::hypot(first[0] - second[0], first[1] - second[1], first[2] - second[2]);
}

} // namespace

class ViewArithmeticTest : public QObject {
  Q_OBJECT

private slots:
  void formatsTimes_data() {
    QTest::addColumn<qint64>("cycles");
    QTest::addColumn<qint64>("resolution");
    QTest::addColumn<QString>("expected");
    QTest::newRow("zero") << 0LL << 0LL << "0";
    QTest::newRow("nanoseconds") << 850LL << 0LL << "850 ns";
    QTest::newRow("three digits") << 88'640LL << 0LL << "88.6 µs";
    QTest::newRow("round") << 2'000'000LL << 0LL << "2 ms";
    QTest::newRow("tick") << 100'000LL << 20'000LL << "100 µs";
    QTest::newRow("deep zoom") << 1'234'565LL << 5LL << "1.234565 ms";
    QTest::newRow("seconds") << 2'500'000'000LL << 0LL << "2.5 s";
  }
  void formatsTimes() {
    QFETCH(qint64, cycles);
    QFETCH(qint64, resolution);
    QTEST(formatTime(Cycles(cycles), Cycles(resolution)), "expected");
  }

  void toolTipsAreNeverMarkup() {
    const QString name = "<b>A</b> & <img src=x>";
    QTextDocument shown;
    shown.setHtml(plainToolTip(name + "\nline 4"));
    QCOMPARE(shown.toPlainText(), name + "\nline 4");
  }

  void textIsLegibleInBothSchemes() {
    for (const Scheme scheme : {Scheme::Light, Scheme::Dark}) {
      const Theme theme(paletteOf(scheme));
      QCOMPARE(theme.dark, scheme == Scheme::Dark);
      for (const QColor &text :
           {theme.text, theme.mutedText, theme.error, theme.warning, theme.success, theme.core})
        QVERIFY2(contrastOf(text, theme.background) >= 4.5, qPrintable(text.name()));
      for (int flow = 0; flow < Theme::flowColours; ++flow)
        QVERIFY2(contrastOf(textOn(theme.flow(flow)), theme.flow(flow)) >= 4.5,
                 qPrintable(theme.flow(flow).name()));
    }
  }

  void coloursSurviveColourBlindness() {
    constexpr double leastDistance = 0.09;
    // The measure must see the trouble that it is there for.
    QVERIFY(distanceOf(QColor(0xcf3327), QColor(0x7a7a10), visions[2].second) < leastDistance / 2);
    for (const Scheme scheme : {Scheme::Light, Scheme::Dark}) {
      const Theme theme(paletteOf(scheme));
      QList<QColor> drawn{theme.background, theme.error, theme.core};
      for (int flow = 0; flow < Theme::flowColours; ++flow)
        drawn << theme.flow(flow);
      for (const QList<QColor> &colours : {drawn, {theme.error, theme.warning, theme.success}})
        for (const auto &[name, vision] : visions)
          for (int i = 0; i < colours.size(); ++i)
            for (const QColor &other : colours.first(i))
              QVERIFY2(distanceOf(colours[i], other, vision) >= leastDistance,
                       qPrintable(colours[i].name() + " and " + other.name() + " in " + name));
    }
  }

  void mapsTimeToPixels_data() {
    QTest::addColumn<qint64>("time");
    QTest::addColumn<double>("x");
    QTest::newRow("start") << 1000LL << 100.0;
    QTest::newRow("middle") << 2000LL << 350.0;
    QTest::newRow("end") << 3000LL << 600.0;
    QTest::newRow("long before") << 0LL << 84.0;
    QTest::newRow("never") << qint64(never.count) << 616.0;
  }
  void mapsTimeToPixels() {
    QFETCH(qint64, time);
    QFETCH(double, x);
    const TimeScale scale{rangeOf(1000, 3000), 100, 500};
    QCOMPARE(scale.xOf(Cycles(time)), x);
    if (scale.range.contains(Cycles(time)))
      QCOMPARE(scale.timeAt(x).count, time);
  }

  void ticksAreRound() {
    for (const auto [length, step] : {std::pair{16, 2}, {1000, 100}, {1010, 200}, {30'000, 5000}})
      QCOMPARE((TimeScale{rangeOf(0, length), 0, 1000}.tickStep(100).count), step);
  }

  void foldsCoverWhatIsInSightOnce() {
    std::mt19937 random(1);
    for (int round = 0; round < 200; ++round) {
      std::vector<Cycles> ends(random() % 3000);
      Cycles last;
      for (Cycles &end : ends)
        end = last += Cycles(random() % 20 == 0 ? random() % 5000 : random() % 9);
      const Cycles from(random() % (last.count + 1));
      const TimeScale scale{{from, from + Cycles(16 + random() % (last.count + 1))}, 0, 200};
      int next = int(std::ranges::lower_bound(ends, from) - ends.begin());
      int folds = 0;
      forEachFold(
          scale, scale.range, int(ends.size()), [&](int i) { return ends[i]; },
          [&](const Fold &fold) {
            QCOMPARE(fold.first, next);
            QVERIFY(fold.dense ? scale.widthOf(fold.span) <= 3 * scale.foldPixels
                               : fold.end == fold.first + 1);
            next = fold.end;
            ++folds;
          });
      QVERIFY(next == std::ssize(ends) || ends[next - 1] > scale.range.until);
      QVERIFY(folds <= 3 * scale.width / scale.foldPixels);
    }
  }

  void foldingTenMillionItemsReadsFew() {
    int reads = 0;
    int items = 0;
    const TimeScale scale{rangeOf(0, 170'000'000), 0, 1000};
    const auto endOf = [&](int i) {
      ++reads;
      return Cycles(17LL * (i + 1));
    };
    forEachFold(scale, scale.range, 10'000'000, endOf,
                [&](const Fold &fold) { items += fold.end - fold.first; });
    QCOMPARE(items, 10'000'000);
    QVERIFY2(reads < 2000, qPrintable(QString::number(reads)));
  }

  void aSpikeOfOneCycleSurvivesFolding() {
    for (const int spike : {0, 1, 63, 64, 4095, 9998}) {
      std::vector<analysis::UseSample> samples(10'000);
      for (int i = 0; i < std::ssize(samples); ++i)
        samples[i] = {Cycles(i), i == spike ? 25 : i % 3};
      const StepSeries series(samples);
      QCOMPARE(series.peak(), 25);
      QCOMPARE(series.valueAt(Cycles(spike)), 25);
      for (const Level &level : series.levels({rangeOf(0, 10'000), 0, 100}))
        QCOMPARE(level.value == 25,
                 level.span.from.count <= spike && spike < level.span.until.count);
    }
  }

  void findsRows_data() {
    QTest::addColumn<int>("y");
    QTest::addColumn<int>("row");
    QTest::newRow("ruler") << 29 << -1;
    QTest::newRow("pinned") << 49 << 0;
    QTest::newRow("half hidden") << 50 << 2;
    QTest::newRow("next") << 60 << 3;
    QTest::newRow("legend") << 130 << -1;
  }
  void findsRows() {
    QFETCH(int, y);
    const RowLayout layout{30, 130, 20, 10, 1, 30};
    QTEST(layout.rowAt(y).value_or(-1), "row");
  }

  void scrollsNoFurtherThanNeeded() {
    const RowLayout layout{30, 130, 20, 10, 1, 30};
    for (const auto [row, scroll] : {std::pair{0, 30}, {1, 0}, {2, 20}, {4, 30}, {9, 100}})
      QCOMPARE(layout.scrollToShow(row), scroll);
    QCOMPARE(layout.mostScroll(), 100);
  }

  void overflowNeverCrowdsOutTheRealIds() {
    for (const int rows : {24, 34, 48, 1000}) {
      const RowAxis axis{24, rows};
      QVERIFY(axis.top() <= 48.001);
      for (int row = 0; row < rows; ++row)
        QCOMPARE(axis.rowAt((axis.bottomOf(row) + axis.bottomOf(row + 1)) / 2).value_or(-1), row);
      QVERIFY(!axis.rowAt(-0.1) && !axis.rowAt(axis.top()));
    }
  }

  void bdsWithoutIdsShareRowsWhenTheyCan() {
    const auto held = [](int id, int from, int until) {
      return analysis::BdLifetime{.id = BdId{id}, .from = Cycles(from), .until = Cycles(until)};
    };
    const analysis::BankUse use{
        .bank = {{0, 1}, Bank::Odd},
        .limit = 24,
        .lifetimes = {held(25, 0, 90), held(64, 0, 10), held(65, 5, 30), held(66, 20, 40)}};
    const BankRows bank(use);
    for (const auto [id, row] :
         {std::pair{25, 1}, {64, 24}, {65, 25}, {66, 24}, {24, -1}, {99, -1}})
      QCOMPARE(bank.rowOf(BdId{id}).value_or(-1), row);
    QCOMPARE(bank.lifetimeAt(24, Cycles(15)), nullptr);
    QCOMPARE(bank.lifetimeAt(24, Cycles(20)), &use.lifetimes[3]);
  }

  void usedColumnsGetTheRoom() {
    using Bands = std::vector<Band>;
    QVERIFY(shareOut(320, {true, true, true}, 10, 30, 200) ==
            (Bands{{0, 100}, {110, 100}, {220, 100}}));
    QVERIFY(shareOut(320, {true, false, false}, 10, 30, 200) ==
            (Bands{{0, 200}, {205, 55}, {265, 55}}));
    QVERIFY(shareOut(320, {true}, 10, 30, 200) == (Bands{{60, 200}}));
    QVERIFY(shareOut(70, {true, false, false}, 10, 30, 200) ==
            (Bands{{0, 20}, {25, 20}, {50, 20}}));
  }

  void measuresDistanceToALine() {
    const QPolygonF corner({{0, 0}, {10, 0}, {10, 10}});
    for (const auto &[point, distance] :
         {std::pair{QPointF(5, 2), 2.0}, {{13, 5}, 3.0}, {{-3, -4}, 5.0}})
      QCOMPARE(distanceTo(corner, point), distance);
  }

  void tellsWhatAChannelDoes_data() {
    QTest::addColumn<int>("time");
    QTest::addColumn<Activity>("activity");
    QTest::addColumn<int>("run");
    QTest::addColumn<int>("waiting");
    QTest::newRow("before the push") << 0 << Activity::Idle << -1 << 0;
    QTest::newRow("queued") << 7 << Activity::Idle << -1 << 2;
    QTest::newRow("loaded") << 10 << Activity::Starts << 0 << 1;
    QTest::newRow("ready") << 21 << Activity::WaitsForLock << 0 << 1;
    QTest::newRow("acquired") << 25 << Activity::WaitsForStream << 0 << 1;
    QTest::newRow("last word") << 39 << Activity::Busy << 0 << 1;
    QTest::newRow("next run") << 40 << Activity::Busy << 1 << 1;
    QTest::newRow("stuck") << 50 << Activity::WaitsForStream << 1 << 1;
  }
  void tellsWhatAChannelDoes() {
    QFETCH(int, time);
    QFETCH(Activity, activity);
    const sim::Trace trace = stuckChannel();
    const sim::ChannelTrace &channel = trace.channels.front();
    const Moment moment = channelAt(trace, channel, Cycles(time));
    QVERIFY(moment.activity == activity);
    QTEST(moment.run.value_or(-1), "run");
    QTEST(queueDepthOf(channel).valueAt(Cycles(time)), "waiting");
  }

  void steppingBackRetracesSteppingForwards() {
    const document::SnapshotPtr snapshot = test::checkExample("two_lanes");
    const sim::Trace &trace = snapshot->trace;
    for (const auto step : {stepByEvent, stepByCommand}) {
      std::vector<Cycles> times{Cycles(0)};
      while (const auto stop = step(trace, times.back(), Way::Forwards))
        times.push_back(stop->time);
      QVERIFY(times.size() > 10);
      for (std::size_t i = 1; i < times.size(); ++i)
        QCOMPARE(step(trace, times[i], Way::Backwards).value().time.count, times[i - 1].count);
      QVERIFY(!step(trace, Cycles(0), Way::Backwards));
      if (step != stepByEvent)
        continue;
      for (const sim::ChannelTrace &channel : trace.channels) {
        for (const sim::BdRun &run : channel.runs)
          QVERIFY(run.ended == never || std::ranges::binary_search(times, run.ended));
      }
    }
  }
};

QTEST_MAIN(ViewArithmeticTest)
#include "ViewArithmeticTest.moc"
