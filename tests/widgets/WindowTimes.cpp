#include "tests/widgets/WindowTimes.h"

#include "app/window/Repairs.h"
#include "tests/benchmarks/Designs.h"
#include "tests/window/Driver.h"

#include <llvm/Support/FormatVariadic.h>

#include <QProcess>
#include <QWindow>

#include <ctime>

namespace sluice::benchmark {
namespace {

using test::Driver;

double millisecondsOf(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return 1e3 * double(time.tv_sec) + 1e-6 * double(time.tv_nsec);
}

/// In milliseconds. The window answers no input for the time of its own thread.
struct Times {
  double wall = millisecondsOf(CLOCK_MONOTONIC);
  double cpu = millisecondsOf(CLOCK_PROCESS_CPUTIME_ID);
  double guiThread = millisecondsOf(CLOCK_THREAD_CPUTIME_ID);
};

/// Painting is asked for by posted events, and a plot first replots and then paints.
void paint() {
  for (int round = 0; round < 3; ++round)
    QApplication::processEvents();
}

/// Until the views show the present text. Remedies are searched for after that.
void awaitViews(window::Workspace &workspace) {
  window::Session &session = workspace.session();
  while (session.editing().isBusy() || !session.isChecked())
    QApplication::processEvents(QEventLoop::WaitForMoreEvents);
  paint();
}

template <typename Write>
std::string textOf(const Write &write) {
  std::string text;
  llvm::raw_string_ostream out(text);
  write(out);
  return text;
}

class Table {
public:
  using Step = std::function<void()>;

  Table(QString only, int repetitions) : m_only(std::move(only)), m_repetitions(repetitions) {
    llvm::outs() << "| Gesture | Wall time | CPU time | Of the GUI thread | Target |\n"
                    "|---|---|---|---|---|\n";
  }

  [[nodiscard]] bool wants(const QStringList &names) const {
    return !names.filter(m_only, Qt::CaseInsensitive).isEmpty();
  }

  /// The median of each time counts. `target` is for the wall time, or 0.
  void add(const QString &name, const std::function<Times()> &sample, double target = 0) const {
    if (!wants({name}))
      return;
    std::vector<Times> samples(m_repetitions);
    std::ranges::generate(samples, sample);
    const auto median = [&](double Times::*time) {
      std::ranges::sort(samples, {}, time);
      return samples[samples.size() / 2].*time;
    };
    const double wall = median(&Times::wall);
    const QString goal = QString("%1 ms%2").arg(target).arg(wall > target ? ", missed" : "");
    llvm::outs() << llvm::formatv("| {0} | {1:f1} ms | {2:f1} ms | {3:f1} ms | {4} |\n",
                                  name.toStdString(), wall, median(&Times::cpu),
                                  median(&Times::guiThread), target > 0 ? goal.toStdString() : "");
    llvm::outs().flush();
  }

  /// Only `gesture` is timed.
  void add(const QString &name, const Step &prepare, const Step &gesture, double target = 0) const {
    const auto sample = [&] {
      prepare();
      paint();
      const Times start;
      gesture();
      const Times end;
      return Times{end.wall - start.wall, end.cpu - start.cpu, end.guiThread - start.guiThread};
    };
    add(name, sample, target);
  }

private:
  QString m_only;
  int m_repetitions;
};

Times startUp() {
  const QTemporaryDir home;
  QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
  for (const char *folder : {"XDG_CONFIG_HOME", "XDG_DATA_HOME"})
    environment.insert(folder, home.path());
  QProcess child;
  child.setProcessEnvironment(environment);
  const Times start;
  child.start(QApplication::applicationFilePath(),
              {"-platform", QApplication::platformName(), "--paint-once",
               "resources/examples/matmul.mlir"});
  if (!child.waitForReadyRead(test::patience))
    qFatal("the window did not start: %s", child.readAllStandardError().constData());
  const double wall = Times().wall - start.wall;
  const QList<QByteArray> own = child.readLine().trimmed().split(' ');
  child.waitForFinished();
  return {wall, own.front().toDouble(), own.back().toDouble()};
}

/// A design in a window of its own.
class Trial {
public:
  Trial(const Table &table, QString title, std::function<std::string()> text)
      : m_table(table), m_title(std::move(title)), m_text(std::move(text)) {}

  Trial &open() {
    const auto closeIt = [&] {
      driver().keys(Qt::CTRL | Qt::Key_W);
      QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
    };
    return add("Open", closeIt, [&] {
      driver().window().open(driver().path("design.mlir"));
      awaitViews(driver().workspace());
    });
  }

  /// Sets a field of the transfer at `place` to each of two values in turn.
  Trial &edit(const QString &place, const QString &field, QStringList values, double target = 0) {
    QLineEdit *input = nullptr;
    const auto type = [&] {
      driver().pick(place);
      input = &test::shown<QLineEdit>(driver().window(), field);
      test::retype(*input, values.front());
      values.swapItemsAt(0, 1);
    };
    const auto commit = [&] {
      QTest::keyClick(input, Qt::Key_Return);
      awaitViews(driver().workspace());
    };
    add("Edit to updated views", type, commit, target);
    return undoAll();
  }

  Trial &type() {
    const auto focus = [&] {
      driver().source().goTo({driver().source().blockCount() / 2, 1});
      driver().source().setFocus();
    };
    add("A key in the source", focus, [&] {
      QTest::keyClick(&driver().source(), Qt::Key_Space);
      paint();
    });
    return undoAll();
  }

  /// With every view that follows.
  Trial &navigate() {
    const auto goToTheMiddle = [&] {
      driver().settle();
      driver().state().zoomToFit();
      driver().state().setCursor(Cycles(driver().state().extent().until.count / 2));
    };
    const auto strike = [&](Qt::Key key) {
      return [this, key] {
        QTest::keyClick(driver().panels().timeline->focusProxy(), key);
        paint();
      };
    };
    constexpr double frame = 16;
    add("Zoom", goToTheMiddle, strike(Qt::Key_W), frame);
    return add("Step an event", [&] { driver().settle(); }, strike(Qt::Key_F10));
  }

  Trial &repair() {
    const auto checkAgain = [&] {
      driver().settle();
      driver().workspace().session().check();
      driver().workspace().session().checking().finish();
    };
    add("List the remedies", checkAgain, [&] { driver().settle(); });
    add("Preview a remedy", [&] { driver().keys(Qt::Key_Escape); }, [&] { press("Preview"); });
    const auto restore = [&] {
      driver().keys(Qt::Key_Escape);
      undoAll();
    };
    add("Apply a remedy", restore, [&] { press("Apply"); });
    return undoAll();
  }

  Trial &compare() {
    return add(
        "Compare with itself", [&] { driver().keys(Qt::Key_Escape); },
        [&] {
          driver().workspace().repairs().compareWith(driver().path("design.mlir"));
          driver().settle();
          paint();
        });
  }

private:
  Driver &driver() {
    if (!m_driver)
      m_driver.emplace().open(m_text());
    return *m_driver;
  }

  Trial &add(const QString &gesture, const Table::Step &prepare, const Table::Step &timed,
             double target = 0) {
    m_table.add(gesture + ", " + m_title, prepare, timed, target);
    return *this;
  }

  void press(const QString &button) {
    test::press(*driver().panels().remedies, button);
    awaitViews(driver().workspace());
  }

  Trial &undoAll() {
    if (m_driver) {
      m_driver->workspace().session().history().setIndex(0);
      m_driver->settle();
    }
    return *this;
  }

  const Table &m_table;
  QString m_title;
  std::function<std::string()> m_text;
  /// Made when first needed, as a large design takes seconds to open.
  std::optional<Driver> m_driver;
};

} // namespace

void measureWindow(const QString &only, const QString &file, int repetitions) {
  const Table table(only, repetitions);
  table.add("Start to first paint of an example", startUp, 500);
  Trial(table, "the matmul example", [] { return test::example("matmul"); })
      .open()
      .repair()
      .compare();
  Trial(table, "16-core matmul of 512 cubed", [] { return textOf(writeMatmul); })
      .open()
      .edit("objectfifo @A0", "Depth", {"3", "2"}, 50)
      .navigate()
      .type()
      .compare();
  Trial(table, "100,000 BD runs",
        [] { return textOf([](llvm::raw_ostream &out) { writeRelay(out, 5883, 1024, 16); }); })
      .open()
      .repair()
      .compare();
  Trial(table, "100,000 transfers",
        [] {
          return textOf([](llvm::raw_ostream &out) {
            writeLongSequence(out, 100'000, TransferStyle::Memcpy, ir::Syntax::August2026);
          });
        })
      .open()
      .edit("dma_memcpy_nd", "Offset", {"64", "0"})
      .navigate()
      .type();
  if (!file.isEmpty())
    Trial(table, file, [&] { return test::contentsOf(file.toStdString()); })
        .open()
        .navigate()
        .type()
        .compare();
}

void paintOnce(const QString &file) {
  window::MainWindow window(device::Host::current());
  window.recoverDocuments();
  window.open(file);
  window.show();
  while (!window.windowHandle()->isExposed())
    QApplication::processEvents(QEventLoop::WaitForMoreEvents);
  awaitViews(*window.workspace());
  const Times sinceStart;
  llvm::outs() << sinceStart.cpu << ' ' << sinceStart.guiThread << '\n';
  llvm::outs().flush();
}

} // namespace sluice::benchmark
