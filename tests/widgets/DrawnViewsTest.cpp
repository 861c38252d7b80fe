#include "engine/document/Edit.h"
#include "engine/document/remedy/Remedy.h"
#include "tests/support/Support.h"
#include "widgets/array/ArrayView.h"
#include "widgets/bds/BankPlot.h"
#include "widgets/bds/BdView.h"
#include "widgets/state/StateView.h"
#include "widgets/timeline/TimelineView.h"
#include "widgets/timeline/TrackCanvas.h"

#include <QAbstractItemModelTester>
#include <QComboBox>
#include <QGridLayout>
#include <QLineEdit>
#include <QSignalSpy>
#include <QToolButton>
#include <QToolTip>
#include <QTreeView>

using namespace sluice;
using namespace sluice::widgets;
using document::SnapshotPtr;

namespace {

constexpr TileId shim{0, 0};
constexpr TileId memtile{0, 1};
constexpr ChannelId filler{memtile, Direction::S2MM, 0};
constexpr ChannelId reader{memtile, Direction::MM2S, 0};

std::string replayText() { return test::contentsOf("resources/examples/replay.mlir"); }

SnapshotPtr withResets() {
  return document::fitDesign(*test::checkExample("replay"), {.strategy = fit::Strategy::Reset})
      .value()
      .result;
}

/// Nothing may be written until something has been read.
SnapshotPtr deadlocked() {
  return test::checkText(test::replaced(replayText(), "{init = 2 : i32}", "{init = 0 : i32}"));
}

void drag(QWidget *widget, QPoint from, QPoint to, Qt::KeyboardModifiers modifiers = {}) {
  QTest::mousePress(widget, Qt::LeftButton, modifiers, from);
  QTest::mouseMove(widget, (from + to) / 2);
  QTest::mouseMove(widget, to);
  QTest::mouseRelease(widget, Qt::LeftButton, modifiers, to);
}

void turnWheel(QWidget *widget, QPoint at, int notches) {
  QWheelEvent event(at, widget->mapToGlobal(at), {}, {0, 120 * notches}, Qt::NoButton, {},
                    Qt::NoScrollPhase, false);
  QApplication::sendEvent(widget, &event);
}

QColor colourAt(QWidget *widget, QPoint point) {
  QApplication::processEvents();
  return widget->grab().toImage().pixelColor(point).rgb();
}

QString toolTipOf(QWidget *widget, QPoint point) {
  QHelpEvent event(QEvent::ToolTip, point, widget->mapToGlobal(point));
  QApplication::sendEvent(widget, &event);
  return QToolTip::text();
}

/// All four views of one state.
struct Views {
  explicit Views(SnapshotPtr snapshot) {
    auto *grid = new QGridLayout(&window);
    grid->addWidget(array, 0, 0);
    grid->addWidget(timeline, 0, 1);
    grid->addWidget(moment, 1, 0);
    grid->addWidget(bds, 1, 1);
    grid->setColumnStretch(1, 1);
    window.resize(1500, 900);
    window.show();
    window.activateWindow();
    QVERIFY(QTest::qWaitForWindowActive(&window));
    state.setSnapshot(std::move(snapshot));
    QApplication::processEvents();
  }

  [[nodiscard]] const sim::Trace &trace() const { return state.snapshot()->trace; }
  [[nodiscard]] const sim::BdRun &run(int index) const { return trace().find(reader)->runs[index]; }
  [[nodiscard]] Cycles middleOf(int index) const {
    return Cycles((run(index).moving + run(index).ended).count / 2);
  }
  [[nodiscard]] QPoint pointOf(int row, Cycles time) const {
    const RowLayout layout = canvas->rowLayout();
    return {qRound(canvas->scale().xOf(time)), layout.topOf(row) + layout.rowHeight / 2};
  }
  [[nodiscard]] QPoint pointOf(ChannelId channel, Cycles time) const {
    const auto &rows = canvas->rows();
    const auto row = std::ranges::find_if(
        rows, [&](const Track *track) { return track->shows({.channel = channel}); });
    return pointOf(int(row - rows.begin()), time);
  }
  /// The status beside the first row of the state view whose subject starts with `subject`.
  [[nodiscard]] QString statusOf(const QString &subject) const {
    const QModelIndexList found =
        tree->model()->match(tree->model()->index(0, 0), Qt::DisplayRole, subject, 1,
                             Qt::MatchStartsWith | Qt::MatchRecursive);
    return found.value(0).siblingAtColumn(1).data().toString();
  }

  ViewState state;
  QWidget window;
  Theme theme{window.palette()};
  ArrayView *array = new ArrayView(state);
  TimelineView *timeline = new TimelineView(state);
  BdView *bds = new BdView(state);
  StateView *moment = new StateView(state);
  TrackCanvas *canvas = timeline->findChild<TrackCanvas *>();
  BankPlot *plot = bds->findChild<BankPlot *>();
  QWidget *chart = plot->focusProxy();
  QTreeView *tree = moment->findChild<QTreeView *>();
};

} // namespace

class DrawnViewsTest : public QObject {
  Q_OBJECT

private slots:
  void initTestCase() { QApplication::setPalette(paletteOf(Scheme::Light)); }

  void aClickOnARunSelectsItsBdEverywhere() {
    Views views(test::checkExample("replay"));
    const QSignalSpy activated(&views.state, &ViewState::activated);
    const QPoint point = views.pointOf(reader, views.middleOf(3));
    QTest::mouseClick(views.canvas, Qt::LeftButton, {}, point);
    QVERIFY(views.state.selection().location == views.trace().locationOf(views.run(3)));
    QVERIFY(views.state.selection().bank == bankOf(reader));
    QVERIFY(views.plot->bank() == bankOf(reader));
    QVERIFY(views.tree->currentIndex().data().toString().startsWith("MM2S 0"));
    QVERIFY(views.tree->currentIndex().siblingAtColumn(1).data().toString().startsWith("sending"));
    QVERIFY(views.canvas->toolTipAt(point).contains("64 words at buf0_0\n"));
    QCOMPARE(activated.count(), 0);
    QTest::mouseDClick(views.canvas, Qt::LeftButton, {}, point);
    QCOMPARE(activated.count(), 1);
  }

  void aSourceLineLeadsToWhatIsDrawn() {
    Views views(test::checkExample("replay"));
    const auto select = [&](const char *needle) {
      views.state.selectLine(test::lineOf(replayText(), needle));
      return views.state.selection();
    };
    QVERIFY(select("memref<256xi32>, 0, 256").channel == filler);
    QCOMPARE(colourAt(views.canvas, {2, views.pointOf(filler, {}).y()}),
             views.theme.selection.rgb());
    QVERIFY(select("%full0 = aie.lock").lock == (LockId{memtile, 1}));
    QVERIFY(select("aie.flow(%mem").channel == reader);
    QVERIFY(select("dma_wait").channel == (ChannelId{shim, Direction::S2MM, 0}));
    QVERIFY(!select("module {").tile);

    views.state.selectLine(views.trace().locationOf(views.run(3)).line);
    QTest::keyClicks(views.canvas, "nn");
    QVERIFY(views.state.cursor() == views.run(3 + 32).moving);
    QTest::keyClick(views.canvas, Qt::Key_N, Qt::ShiftModifier);
    QVERIFY(views.state.cursor() == views.run(3).moving);
  }

  void movingStalledAndUnnumberedLookDifferent() {
    Views views(test::checkExample("replay"));
    views.state.setRange({Cycles(0), views.run(32).ended});
    const auto colourOfRun = [&](int run) {
      return colourAt(views.canvas, views.pointOf(reader, views.middleOf(run)) - QPoint(0, 8));
    };
    QCOMPARE(colourOfRun(0), views.theme.flow(views.state.flowIndexOf(reader)));
    QCOMPARE(colourOfRun(31), views.theme.pale(views.theme.error).rgb());
    const QPoint stalled = views.pointOf(reader, Cycles(0)) + QPoint(4, 0);
    QCOMPARE(colourAt(views.canvas, stalled), views.theme.border.rgb());
    QVERIFY(views.canvas->toolTipAt(stalled).contains("waits for lock full0 (is 0, needs 1)"));
    QCOMPARE(colourAt(views.canvas, stalled - QPoint(0, 6)), views.theme.background);
  }

  void aRunThatIsHeldUpIsHollow() {
    Views views(test::checkExample("replay"));
    const ChannelId sender{shim, Direction::MM2S, 0};
    const sim::BdRun &third = views.trace().find(filler)->runs[2];
    const QPoint paused = views.pointOf(sender, third.acquired - Cycles(100)) - QPoint(0, 9);
    const QPoint moving = views.pointOf(sender, third.moving + Cycles(100)) - QPoint(0, 9);
    QVERIFY(colourAt(views.canvas, paused).lightness() > 220);
    QVERIFY(views.canvas->toolTipAt(paused).contains("waits to send"));
    QCOMPARE(colourAt(views.canvas, moving), views.theme.flow(views.state.flowIndexOf(sender)));
    QVERIFY(views.canvas->toolTipAt(moving).contains("sending 1536 words"));
  }

  void wheelDragAndKeysMoveThroughTime() {
    Views views(test::checkExample("replay"));
    const TimeRange all = views.state.range();
    const QPoint point = views.pointOf(reader, views.middleOf(40));
    for (QWidget *view : {static_cast<QWidget *>(views.canvas), views.chart}) {
      turnWheel(view, point, 5);
      const TimeRange zoomed = views.state.range();
      QVERIFY(zoomed.length() * 3 < all.length());
      QVERIFY(std::abs(views.canvas->scale().xOf(views.middleOf(40)) - point.x()) < 4);
      drag(view, point, point - QPoint(100, 0));
      QVERIFY(views.state.range().from == zoomed.from + views.canvas->scale().lengthOf(100));
      QVERIFY(views.state.selection() == Selection{});
      QTest::keyClick(view, Qt::Key_A);
      QVERIFY(views.state.range().from < zoomed.from + views.canvas->scale().lengthOf(100));
      QTest::keyClick(view, Qt::Key_W);
      QVERIFY(views.state.range().length() < zoomed.length());
      QTest::keyClick(view, Qt::Key_Home);
      QVERIFY(views.state.range() == all);
    }
    turnWheel(views.canvas, point, 100);
    turnWheel(views.canvas, point, -100);
    QVERIFY(views.state.range() == all);
  }

  void measuringSnapsToEdges() {
    Views views(test::checkExample("replay"));
    views.state.setRange({views.run(0).moving, views.run(8).ended});
    const TimeRange span{views.run(2).moving, views.run(5).ended};
    drag(views.canvas, views.pointOf(reader, span.from) + QPoint(3, 0),
         views.pointOf(reader, span.until) - QPoint(3, 0), Qt::ShiftModifier);
    QVERIFY(views.canvas->measurement() == span);
    QTest::keyClick(views.canvas, Qt::Key_F);
    QVERIFY(views.state.range().contains(span.from) && views.state.range().contains(span.until));
    QVERIFY(views.state.range().length() < span.length() * 2);
    QTest::keyClick(views.canvas, Qt::Key_Escape);
    QVERIFY(!views.canvas->measurement());
  }

  void tracksCanBeFilteredFoldedAndWalked() {
    Views views(test::checkExample("replay"));
    const auto rows = [&] { return int(views.canvas->rows().size()); };
    QCOMPARE(rows(), 7);
    views.canvas->setFocus();
    QTest::keyClick(views.canvas, Qt::Key_Slash);
    QTest::keyClicks(QApplication::focusWidget(), "memtile (0,1) FULL");
    QCOMPARE(rows(), 2);
    QCOMPARE(views.canvas->rows().back()->heading().name, "full0");
    QTest::keyClick(QApplication::focusWidget(), Qt::Key_Escape);
    QCOMPARE(rows(), 7);

    QTest::mouseClick(views.canvas, Qt::LeftButton, {}, {8, views.pointOf(filler, {}).y()});
    QCOMPARE(rows(), 5);
    for (int step = 0; step < 9; ++step)
      QTest::keyClick(views.canvas, Qt::Key_Down);
    QVERIFY(views.state.selection().channel == reader);
    views.state.select({.lock = LockId{memtile, 0}});
    QCOMPARE(rows(), 7);
  }

  void theSelectedTrackStaysInSightOfAShrinkingView() {
    Views views(test::checkExample("two_lanes"));
    const int last = int(views.canvas->rows().size()) - 1;
    views.state.select(views.canvas->rows().back()->heading().subject);
    views.canvas->resize(views.canvas->width(), 120);
    const RowLayout layout = views.canvas->rowLayout();
    QVERIFY(layout.scroll > 0 && layout.topOf(last) + layout.rowHeight <= layout.bottom);
  }

  void aDraggedWaitAsksToBeMoved() {
    Views views(test::checkExample("replay"));
    const QSignalSpy moved(views.timeline, &TimelineView::waitMoved);
    const sim::CommandRun &wait = views.trace().commands.back();
    const sim::CommandRun &first = views.trace().step(views.trace().dispatches.front().firstStep);
    const QPoint marker = views.pointOf(0, wait.began);
    drag(views.canvas, marker, marker + QPoint(30, 0));
    QCOMPARE(moved.count(), 0);
    drag(views.canvas, marker, views.pointOf(0, first.began));
    QCOMPARE(moved.count(), 1);
    QVERIFY(moved[0][0].value<SourceLocation>() == wait.command->location);
    QVERIFY(moved[0][1].value<SourceLocation>() == first.command->location);

    views.timeline->setEditable(false);
    drag(views.canvas, marker, views.pointOf(0, first.began));
    QCOMPARE(moved.count(), 1);
  }

  void aDraggedResetBecomesAnEdit() {
    Views views(withResets());
    const QSignalSpy moved(views.timeline, &TimelineView::resetMoved);
    const sim::Task &cut = views.trace().find(reader)->tasks.front();
    views.state.setRange({views.run(0).moving, cut.ended + Cycles(200)});
    drag(views.canvas, views.pointOf(reader, cut.ended),
         views.pointOf(reader, views.run(cut.endRun - 5).ended));
    QCOMPARE(moved.count(), 1);
    const auto text = document::applyEdit(
        *views.state.snapshot(), document::edit::Move{moved[0][0].value<SourceLocation>(),
                                                      moved[0][1].value<SourceLocation>()});
    VERIFY_OK(text);
    QCOMPARE(test::checkText(*text)->trace.find(reader)->tasks.front().endRun, cut.endRun - 4);
  }

  void theArrayShowsShortagesAndTakesDrags() {
    Views views(test::checkExample("replay"));
    const ArrayLayout::Gauge &gauge = views.array->arrayLayout()->cards.at(memtile).gauges.front();
    const QPoint onGauge = gauge.rect.center().toPoint();
    QCOMPARE(colourAt(views.array, onGauge), views.theme.error);
    QVERIFY(views.array->toolTipAt(onGauge).contains("MM2S 0 read0 holds 32 at the peak"));
    QTest::mouseClick(views.array, Qt::LeftButton, {}, onGauge);
    QVERIFY(views.state.selection().bank == bankOf(reader));
    QTest::keyClick(views.array, Qt::Key_Down);
    QVERIFY(views.state.selection().tile == shim);

    const QSignalSpy requested(views.array, &ArrayView::transferRequested);
    const QPoint from = views.array->tileRect(memtile).center();
    drag(views.array, from, from + QPoint(20, 0));
    drag(views.array, from, {1, 1});
    QCOMPARE(requested.count(), 0);
    drag(views.array, from, views.array->tileRect({0, 4}).center());
    QCOMPARE(requested.count(), 1);
    QVERIFY(requested[0][0].value<TileId>() == memtile);
    QVERIFY(requested[0][1].value<TileId>() == (TileId{0, 4}));
  }

  void theArrayShowsOwnersAndFollowsTheCursor() {
    Views views(test::checkExample("replay"));
    const ArrayLayout::Light &light = views.array->arrayLayout()->cards.at(memtile).lights.back();
    QVERIFY(light.channel == reader);
    const QPoint triangle(int(light.rect.left()) + 4, int(light.rect.center().y()) + 1);
    const auto scrubTo = [&](Cycles time) {
      QTest::mouseClick(views.canvas, Qt::LeftButton, {}, {views.pointOf(0, time).x(), 5});
    };
    scrubTo(views.middleOf(3));
    QCOMPARE(colourAt(views.array, triangle), views.theme.flow(views.state.flowIndexOf(reader)));
    QVERIFY(toolTipOf(views.array, triangle).contains("MM2S 0: read0\nsending"));
    scrubTo(Cycles(views.run(0).acquired.count * 9 / 10));
    QCOMPARE(colourAt(views.array, triangle), views.theme.background);
  }

  void flowsFollowTheirRoutes() {
    Views views(test::checkExample("two_lanes"));
    const ArrayLayout &layout = *views.array->arrayLayout();
    QCOMPARE(layout.lines.size(), 6U);
    for (const ArrayLayout::Line &line : layout.lines) {
      for (const Hop &hop : line.wire->route.branches.front().hops) {
        const QRectF card = layout.cards.at(hop.tile).rect;
        QVERIFY(std::ranges::any_of(line.points, [&](QPointF at) { return card.contains(at); }));
      }
      QTest::mouseClick(views.array, Qt::LeftButton, {},
                        ((line.points[0] + line.points[1]) / 2).toPoint());
      QVERIFY(views.state.selection().location == line.wire->flow.location);
    }
    QCOMPARE(views.state.flowIndexOf(filler), views.state.flowIndexOf({shim, Direction::S2MM, 0}));
    QVERIFY(views.state.flowIndexOf(filler) != views.state.flowIndexOf({shim, Direction::S2MM, 1}));
  }

  void anNpu2HasCascadesAndMemoryGauges() {
    const std::string text = R"(aie.device(npu2) {
      %west = aie.tile(6, 3)
      %east = aie.tile(7, 3)
      %south = aie.tile(7, 2)
      %half = aie.buffer(%west) : memref<8192xi32>
      aie.cascade_flow(%west, %east)
      aie.cascade_flow(%east, %south)
    })";
    Views views(test::checkText(text));
    const ArrayLayout &layout = *views.array->arrayLayout();
    QCOMPARE(layout.bridges.size(), 2U);
    for (const ArrayLayout::Bridge &bridge : layout.bridges) {
      const QPoint point = bridge.line.center().toPoint();
      QTest::mouseClick(views.array, Qt::LeftButton, {}, point);
      QCOMPARE(views.state.selection().location.line,
               test::lineOf(text, bridge.cascade.to.row == 3 ? "flow(%west" : "flow(%east"));
      const QImage selected = views.array->grab().toImage();
      views.state.select({.tile = bridge.cascade.from});
      QVERIFY(views.array->grab().toImage() != selected);
      QVERIFY(toolTipOf(views.array, point).contains("Cascade"));
    }
    const QRectF gauge = layout.cards.at({6, 3}).gauges.back().rect;
    const auto colourOf = [&](double share) {
      return colourAt(views.array,
                      QPointF(gauge.left() + share * gauge.width(), gauge.top()).toPoint());
    };
    QVERIFY(colourOf(0.1) == colourOf(0.4) && colourOf(0.4) != colourOf(0.6));
    QVERIFY(toolTipOf(views.array, gauge.center().toPoint()).contains("32 KiB of 64 KiB"));
  }

  void restingThePointerShowsAToolTip() {
    Views views(test::checkExample("replay"));
    QVERIFY(toolTipOf(views.canvas, views.pointOf(reader, views.middleOf(3)))
                .contains("64 words at buf0_0"));
    QVERIFY(toolTipOf(views.chart, views.plot->pointOf(30, views.middleOf(42)))
                .contains("BD with no ID"));
    QVERIFY(toolTipOf(views.array, views.array->tileRect(shim).topLeft() + QPoint(9, 9))
                .contains("Shim (0,0)"));
  }

  void aDeadlockIsDrawnAndCanBeRunTo() {
    Views views(deadlocked());
    const auto &chain = views.state.snapshot()->report.waitChain;
    const auto &waits = views.array->arrayLayout()->waits;
    QVERIFY(chain.size() >= 3);
    QCOMPARE(waits.size(), chain.size());
    for (const ArrayLayout::Wait &wait : waits) {
      QVERIFY(views.array->toolTipAt(wait.badge.toPoint()).contains(wait.edge->text.c_str()));
      QTest::mouseClick(views.array, Qt::LeftButton, {}, wait.badge.toPoint());
      QVERIFY(views.state.selection().location == wait.edge->location);
    }
    views.state.setCursor(views.state.extent().until);
    QCOMPARE(views.statusOf("S2MM 0  fill0"), "waits for lock free0 (is 0, needs 1), BD 0");
    QTest::keyClick(views.canvas, Qt::Key_F8);
    const Problem &problem = views.state.snapshot()->report.problems.front();
    QVERIFY(views.state.selection().location == problem.location);
    QVERIFY(views.state.cursor() == problem.moment);
  }

  void lifetimesShowWhoHoldsEachId() {
    Views views(test::checkExample("replay"));
    QCOMPARE(views.bds->findChild<QComboBox *>()->currentText(),
             "Memtile (0,1) even bank: 34 of 24 IDs");
    const QColor flow = views.theme.flow(views.state.flowIndexOf(reader));
    const QPoint moving = views.plot->pointOf(2 + 10, views.middleOf(42));
    const QPoint overflow = views.plot->pointOf(30, views.middleOf(42));
    QCOMPARE(colourAt(views.chart, moving), flow);
    QCOMPARE(colourAt(views.chart, views.plot->pointOf(5, views.middleOf(42))),
             views.theme.pale(flow, 0.27).rgb());
    QCOMPARE(colourAt(views.chart, overflow), views.theme.pale(views.theme.error, 0.27).rgb());
    QVERIFY(views.plot->toolTipAt(overflow).startsWith("BD with no ID\nMemtile (0,1) MM2S 0"));
    QCOMPARE(moving.x(), views.pointOf(reader, views.middleOf(42)).x());
    QTest::mouseClick(views.chart, Qt::LeftButton, {}, moving);
    QVERIFY(views.state.selection().location == views.trace().locationOf(views.run(42)));
    QVERIFY(views.statusOf("BD 12").startsWith("moving on MM2S 0"));
  }

  void theOverviewListsTheWorstBankFirst() {
    Views views(test::checkExample("two_lanes"));
    QTest::mouseClick(views.bds->findChild<QToolButton *>("allBanksButton"), Qt::LeftButton);
    auto *overview = views.bds->findChild<TrackCanvas *>("allBanks");
    QVERIFY(overview->isVisible() && !views.plot->isVisible());
    QTest::keyClick(overview, Qt::Key_F8);
    QVERIFY(views.state.selection().channel ==
            transferOf(views.state.selection(), *views.state.snapshot())->channels.front());
    QVERIFY(overview->rows().front()->heading().alarming);
    QTest::mouseDClick(overview, Qt::LeftButton, {}, {400, overview->rowLayout().topOf(1) + 5});
    QVERIFY(views.plot->isVisible());
    QVERIFY(views.plot->bank() == overview->rows()[1]->heading().subject.bank);
    QTest::mouseClick(views.bds->findChild<QToolButton *>("queuesButton"), Qt::LeftButton);
    QCOMPARE(views.bds->findChild<TrackCanvas *>("queues")->rows().size(),
             views.trace().channels.size());
  }

  void keysStepBothWays() {
    Views views(test::checkExample("replay"));
    const QAbstractItemModelTester tester(views.tree->model());
    QCOMPARE(views.statusOf("Lock 0"), "is 2");
    for (const Qt::Key key : {Qt::Key_F10, Qt::Key_F11}) {
      QStringList seen;
      const auto look = [&] { return views.statusOf("Sequence") + views.statusOf("MM2S 0"); };
      views.state.setCursor(views.trace().dispatches.front().began);
      for (int step = 0; step < 4; ++step) {
        const Cycles before = views.state.cursor();
        seen += look();
        QTest::keyClick(views.canvas, key);
        QVERIFY(views.state.cursor() > before);
      }
      while (!seen.isEmpty()) {
        QTest::keyClick(views.canvas, key, Qt::ShiftModifier);
        QCOMPARE(look(), seen.takeLast());
      }
    }
    views.state.setSnapshot(withResets());
    QVERIFY(!views.moment->findChild<QAction *>("toProblem")->isEnabled());
  }

  void selectionAndZoomSurviveAnEdit() {
    Views views(test::checkExample("replay"));
    const int line = views.trace().locationOf(views.run(3)).line;
    views.state.selectLine(line);
    views.state.zoom(4, views.middleOf(3));
    const TimeRange range = views.state.range();
    views.state.setSnapshot(test::checkText("// Two\n// lines\n" + replayText()));
    QCOMPARE(views.state.selection().location.line, line + 2);
    QVERIFY(views.state.selection().channel == reader);
    QVERIFY(views.state.range() == range);
  }

  void aPreviewSharesTheTimeAxis() {
    Views before(test::checkExample("replay"));
    {
      Views after(withResets());
      const TimeRange longer = after.state.extent();
      before.state.shareTimeWith(after.state);
      QVERIFY(before.state.range() == longer);
      QTest::keyClick(after.canvas, Qt::Key_W);
      QVERIFY(before.state.range() == after.state.range() && before.state.range() != longer);
    }
    before.state.zoomToFit();
    QVERIFY(before.state.range().contains(before.trace().end));
  }

  void viewsWithNothingToShowTakeAnyInput() {
    Views views(test::checkExample("replay"));
    for (const SnapshotPtr &snapshot :
         {SnapshotPtr(), test::checkText("module {"),
          document::analyse(document::emptyDesign({Chip::Npu2, 8}))}) {
      views.state.setSnapshot(snapshot);
      for (QWidget *view :
           std::initializer_list<QWidget *>{views.array, views.canvas, views.chart}) {
        QCOMPARE(colourAt(view, {1, 1}), views.theme.background);
        QTest::mouseDClick(view, Qt::LeftButton);
        drag(view, {300, 50}, {200, 90});
        for (const Qt::Key key : {Qt::Key_Down, Qt::Key_F, Qt::Key_W, Qt::Key_F10, Qt::Key_F8})
          QTest::keyClick(view, key);
      }
      QVERIFY(!views.plot->bank());
      QCOMPARE(views.array->tileRect({7, 5}).isValid(), snapshot && snapshot->hasProgram);
    }
  }
};

QTEST_MAIN(DrawnViewsTest)
#include "DrawnViewsTest.moc"
