#pragma once

#include "app/window/MainWindow.h"
#include "tests/support/Support.h"

#include <QAbstractItemModelTester>
#include <QApplication>
#include <QMenuBar>
#include <QTemporaryDir>
#include <QTest>
#include <QTextBlock>

#include <deque>

namespace sluice::test {

/// Long enough for a loaded machine. No test waits this long unless it is about to fail.
inline constexpr int patience = 120'000;

/// The visible widget of that type and name. Ends the test program if there is none.
template <typename Widget = QWidget>
Widget &shown(const QWidget &parent, const QString &name = {}) {
  // Widgets that were just added appear with the next events.
  QApplication::processEvents();
  for (Widget *widget : parent.findChildren<Widget *>(name))
    if (widget->isVisible())
      return *widget;
  qFatal("no visible %s \"%s\"", Widget::staticMetaObject.className(), qPrintable(name));
}

inline QList<QAbstractButton *> buttonsOf(const QWidget &parent, const QString &text) {
  QApplication::processEvents();
  QList<QAbstractButton *> found;
  for (QAbstractButton *button : parent.findChildren<QAbstractButton *>())
    if (button->isVisible() &&
        (button->text().remove('&') == text || button->accessibleName() == text))
      found << button;
  return found;
}

/// Clicks the visible button with that text.
inline void press(const QWidget &parent, const QString &text, int which = 0) {
  QAbstractButton *button = buttonsOf(parent, text).value(which);
  QVERIFY2(button && button->isEnabled(), qPrintable("no enabled button " + text));
  QTest::mouseClick(button, Qt::LeftButton, {}, {8, button->height() / 2});
}

/// All that the visible labels say, a line each.
inline QString labelsOf(const QWidget &parent) {
  QApplication::processEvents();
  QStringList lines;
  for (const QLabel *label : parent.findChildren<QLabel *>())
    if (label->isVisible())
      lines << label->text();
  return lines.join('\n');
}

inline void retype(QWidget &field, const QString &text) {
  QTest::mouseClick(&field, Qt::LeftButton);
  QTest::keyClick(&field, Qt::Key_A, Qt::ControlModifier);
  QTest::keyClick(&field, Qt::Key_Backspace);
  QTest::keyClicks(&field, text);
}

inline void choose(QComboBox &choice, const QString &text) {
  const int index = choice.findText(text);
  QVERIFY2(index >= 0, qPrintable("no choice " + text));
  QTest::keyClick(&choice, Qt::Key_F4);
  QTest::keyClick(choice.view(), Qt::Key_Home);
  for (int step = 0; step < index; ++step)
    QTest::keyClick(choice.view(), Qt::Key_Down);
  QTest::keyClick(choice.view(), Qt::Key_Return);
}

inline void showTab(const QWidget &parent, const QString &title) {
  for (QTabBar *bar : parent.findChildren<QTabBar *>())
    for (int index = 0; index < bar->count(); ++index)
      if (bar->isVisible() && bar->tabText(index).startsWith(title)) {
        QTest::mouseClick(bar, Qt::LeftButton, {}, bar->tabRect(index).center());
        return;
      }
  QFAIL(qPrintable("no tab " + title));
}

/// Clicks just inside the first occurrence of `text` in a QTextEdit or a QPlainTextEdit.
template <typename View>
void clickText(View &view, const QString &text) {
  QTextCursor cursor = view.document()->find(text);
  QVERIFY2(!cursor.isNull(), qPrintable("no text " + text));
  cursor.setPosition(cursor.selectionStart());
  view.setTextCursor(cursor);
  view.ensureCursorVisible();
  QTest::mouseClick(view.viewport(), Qt::LeftButton, {},
                    view.cursorRect(cursor).center() + QPoint(2, 0));
}

inline void drag(QWidget &widget, QPoint from, QPoint to) {
  QTest::mousePress(&widget, Qt::LeftButton, {}, from);
  QTest::mouseMove(&widget, (from + to) / 2);
  QTest::mouseMove(&widget, to);
  QTest::mouseRelease(&widget, Qt::LeftButton, {}, to);
}

/// A window with its own settings, its own folder and a machine without an NPU, and a user's hands.
class Driver {
public:
  Driver() {
    QApplication::setOrganizationName("sluice-test");
    QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, path("settings"));
    qputenv("XDG_DATA_HOME", path("data").toUtf8());
    QObject::connect(&m_dialogWatch, &QTimer::timeout, [this] { answerDialog(); });
    m_dialogWatch.start(2);
    host.root = path("machine").toStdString();
    start();
  }

  /// Also a second time, in place of the first window.
  void start() {
    m_window.reset();
    m_window = std::make_unique<window::MainWindow>(host);
    m_window->setWindowState(Qt::WindowNoState);
    m_window->resize(1600, 1000);
    m_window->recoverDocuments();
    m_window->show();
    settle();
  }

  [[nodiscard]] QString path(const QString &name) const { return m_folder.filePath(name); }
  [[nodiscard]] std::string read(const QString &name) const {
    return contentsOf(path(name).toStdString());
  }
  void write(const QString &name, const std::string &bytes) const {
    QSaveFile file(path(name));
    QVERIFY(file.open(QFile::WriteOnly) && file.write(bytes.data(), std::ssize(bytes)) >= 0 &&
            file.commit());
  }

  void open(const std::string &bytes, const QString &name = "design.mlir") {
    write(name, bytes);
    m_window->open(path(name));
    settle();
  }

  [[nodiscard]] window::MainWindow &window() const { return *m_window; }
  [[nodiscard]] window::Workspace &workspace() const { return *m_window->workspace(); }
  [[nodiscard]] window::Panels &panels() const { return workspace().panels(); }
  [[nodiscard]] widgets::ViewState &state() const { return workspace().state(); }
  [[nodiscard]] widgets::CodeView &source() const { return panels().source->view(); }
  [[nodiscard]] const std::string &bytes() const { return workspace().session().source().bytes; }
  [[nodiscard]] document::SnapshotPtr snapshot() const { return workspace().session().snapshot(); }
  [[nodiscard]] int steps() const { return workspace().session().history().index(); }
  [[nodiscard]] QString verdict() const { return shown<QLabel>(*m_window, "verdict").text(); }
  [[nodiscard]] QString toast() const {
    return shown<widgets::Banner>(*m_window, "toast").message();
  }

  /// Waits until every expected dialog was answered and nothing is left to do.
  void settle() {
    const auto isIdle = [this] {
      window::Workspace *current = m_window->workspace();
      return m_answers.empty() &&
             (!current || (!current->activity() && !current->session().isCheckPending()));
    };
    // Sleeping until the next event is quicker than QTest's polling.
    const QDeadlineTimer deadline(patience);
    for (QApplication::processEvents(); !isIdle() && !deadline.hasExpired();)
      QApplication::processEvents(QEventLoop::WaitForMoreEvents);
    QVERIFY2(isIdle(), "the window did not come to rest");
    QApplication::processEvents();
    if (!QApplication::activeModalWidget() && m_window->isVisible()) {
      m_window->activateWindow();
      QVERIFY(QTest::qWaitForWindowActive(m_window.get()));
    }
  }

  /// The next modal dialog to appear is handed to `answer`, which must close it.
  void expectDialog(std::function<void(QWidget &)> answer) {
    m_answers.push_back(std::move(answer));
  }
  void expectQuestion(const QString &about, const QString &answer) {
    expectDialog([=](QWidget &box) {
      const QString asked = labelsOf(box);
      press(box, answer);
      QVERIFY2(asked.contains(about), qPrintable(asked));
    });
  }
  void expectFileDialog(const QString &name) {
    expectDialog([file = path(name)](QWidget &dialog) {
      auto &field = shown<QLineEdit>(dialog, "fileNameEdit");
      field.setText(file);
      QTest::keyClick(&field, Qt::Key_Return);
    });
  }

  void click(const QString &button, int which = 0) {
    press(*m_window, button, which);
    settle();
  }
  void keys(const QKeySequence &sequence) {
    QTest::keySequence(QApplication::focusWidget() ? QApplication::focusWidget() : m_window.get(),
                       sequence);
    settle();
  }
  /// Clicks its way from the menu bar to an entry, each named by its beginning.
  void menu(const QStringList &entries) {
    const auto find = [](const QWidget &parent, const QString &start) {
      for (QAction *action : parent.actions())
        if (action->text().remove('&').startsWith(start) && action->isEnabled())
          return action;
      qFatal("no enabled menu entry \"%s\"", qPrintable(start));
    };
    QMenuBar *bar = m_window->menuBar();
    QAction *action = find(*bar, entries.front());
    QTest::mouseClick(bar, Qt::LeftButton, {}, bar->actionGeometry(action).center());
    for (const QString &entry : entries.mid(1)) {
      QMenu *open = action->menu();
      QVERIFY(QTest::qWaitFor([open] { return open->isVisible(); }));
      action = find(*open, entry);
      QTest::mouseClick(open, Qt::LeftButton, {}, open->actionGeometry(action).center());
    }
    settle();
  }
  /// Selects what stands there by a click in the source.
  void pick(const QString &text) {
    showTab(*m_window, "Source");
    clickText(source(), text);
    settle();
  }
  /// Types into a field of the inspector.
  void enter(const QString &field, const QString &text) {
    auto &input = shown<QLineEdit>(*m_window, field);
    retype(input, text);
    QTest::keyClick(&input, Qt::Key_Return);
    settle();
  }
  void select(const QString &choice, const QString &text) {
    choose(shown<QComboBox>(*m_window, choice), text);
    settle();
  }

  /// For the next start().
  device::Host host = device::Host::current();

private:
  void answerDialog() {
    QWidget *dialog = QApplication::activeModalWidget();
    if (!dialog || dialog->property("answered").toBool())
      return;
    if (m_answers.empty()) {
      // Only a box that nobody expects would block the test for ever.
      if (qobject_cast<QMessageBox *>(dialog))
        qFatal("unexpected question: %s", qPrintable(labelsOf(*dialog)));
      return;
    }
    dialog->setProperty("answered", true);
    // From a timer of its own, so that this one can see a dialog that the answer opens.
    QTimer::singleShot(0, dialog,
                       [dialog, answer = std::move(m_answers.front())] { answer(*dialog); });
    m_answers.pop_front();
  }

  QTemporaryDir m_folder;
  std::deque<std::function<void(QWidget &)>> m_answers;
  QTimer m_dialogWatch;
  std::unique_ptr<window::MainWindow> m_window;
};

inline std::string example(const std::string &name) {
  return contentsOf("resources/examples/" + name + ".mlir");
}

/// Fills a memtile buffer and sends it back in two halves.
inline constexpr std::string_view halves = R"(module {
  aie.device(npu1_1col) {
    %shim = aie.tile(0, 0)
    %mem = aie.tile(0, 1)
    %buf = aie.buffer(%mem) {sym_name = "buf"} : memref<8x8xi32>
    %spare = aie.buffer(%mem) {sym_name = "spare"} : memref<8x8xi32>
    %free = aie.lock(%mem, 0) {init = 1 : i32}
    %full = aie.lock(%mem, 1) {init = 0 : i32}
    aie.flow(%shim, DMA : 0, %mem, DMA : 0)
    aie.flow(%mem, DMA : 0, %shim, DMA : 0)
    aie.shim_dma_allocation @in(%shim, MM2S, 0)
    aie.shim_dma_allocation @out(%shim, S2MM, 0)
    aie.memtile_dma(%mem) {
      %fill = aie.dma_start(S2MM, 0, ^fill, ^next)
    ^fill:
      aie.use_lock(%free, AcquireGreaterEqual, 1)
      aie.dma_bd(%buf : memref<8x8xi32>, 0, 64)
      aie.use_lock(%full, Release, 1)
      aie.next_bd ^fill
    ^next:
      %read = aie.dma_start(MM2S, 0, ^first, ^end)
    ^first:
      aie.use_lock(%full, AcquireGreaterEqual, 1)
      aie.dma_bd(%buf : memref<8x8xi32>, 0, 32)
      aie.next_bd ^second
    ^second:
      aie.dma_bd(%buf : memref<8x8xi32>, 32, 32)
      aie.use_lock(%free, Release, 1)
      aie.next_bd ^first
    ^end:
      aie.end
    }
    aie.runtime_sequence(%in: memref<256xi32>, %out: memref<256xi32>) {
      aiex.npu.dma_memcpy_nd(%out[0, 0, 0, 0][1, 1, 1, 256][0, 0, 0, 1]) {id = 1 : i64, metadata = @out} : memref<256xi32>
      aiex.npu.dma_memcpy_nd(%in[0, 0, 0, 0][1, 1, 1, 256][0, 0, 0, 1]) {id = 0 : i64, metadata = @in} : memref<256xi32>
      aiex.npu.dma_wait {symbol = @out}
    }
  }
}
)";

/// Two objectfifos through a core that calls a kernel.
inline constexpr std::string_view kernelDesign = R"(module {
  aie.device(npu1_1col) {
    func.func private @scale(memref<64xi32>, memref<64xi32>)
    %shim = aie.tile(0, 0)
    %tile = aie.tile(0, 2)
    aie.objectfifo @in(%shim, {%tile}, 2 : i32) : !aie.objectfifo<memref<64xi32>>
    aie.objectfifo @out(%tile, {%shim}, 2 : i32) : !aie.objectfifo<memref<64xi32>>
    %core = aie.core(%tile) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %many = arith.constant 4294967295 : index
      scf.for %i = %c0 to %many step %c1 {
        %a = aie.objectfifo.acquire @in(Consume, 1) : !aie.objectfifosubview<memref<64xi32>>
        %x = aie.objectfifo.subview.access %a[0] : !aie.objectfifosubview<memref<64xi32>> -> memref<64xi32>
        %b = aie.objectfifo.acquire @out(Produce, 1) : !aie.objectfifosubview<memref<64xi32>>
        %y = aie.objectfifo.subview.access %b[0] : !aie.objectfifosubview<memref<64xi32>> -> memref<64xi32>
        func.call @scale(%x, %y) : (memref<64xi32>, memref<64xi32>) -> ()
        aie.objectfifo.release @in(Consume, 1)
        aie.objectfifo.release @out(Produce, 1)
      }
      aie.end
    }
    aie.runtime_sequence(%in: memref<256xi32>, %out: memref<256xi32>) {
      aiex.npu.dma_memcpy_nd(%in[0, 0, 0, 0][1, 1, 1, 256][0, 0, 0, 1]) {id = 0 : i64, metadata = @in} : memref<256xi32>
      aiex.npu.dma_memcpy_nd(%out[0, 0, 0, 0][1, 1, 1, 256][0, 0, 0, 1]) {id = 1 : i64, metadata = @out} : memref<256xi32>
      aiex.npu.dma_wait {symbol = @out}
    }
  }
}
)";

/// `halves`, whose reader never gives the buffer back.
inline std::string deadlocked() {
  return replaced(std::string(halves), "      aie.use_lock(%free, Release, 1)\n", "");
}

} // namespace sluice::test

/// Fails the test, showing all of a QString, unless it contains `part`.
#define VERIFY_CONTAINS(whole, part)                                                               \
  do {                                                                                             \
    const QString searched = QString() + (whole);                                                  \
    QVERIFY2(searched.contains(part), qPrintable(searched));                                       \
  } while (false)
