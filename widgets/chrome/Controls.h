#pragma once

#include "engine/program/Problem.h"

#include <QBoxLayout>
#include <QDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMessageBox>
#include <QPushButton>
#include <QScrollArea>

#include <filesystem>
#include <functional>
#include <optional>

/// Small parts that all panels and dialogs are made of. None of them reads its text as markup.
namespace sluice::widgets {

/// What a widget means, which the style sheet turns into colour and weight.
enum class Tone : std::uint8_t { Plain, Muted, Heading, Primary, Error, Warning, Success };

void setTone(QWidget &widget, Tone tone);
Tone toneOf(Verdict verdict);

/// The application's style sheet in the colours of `palette`.
QString styleSheetFor(const QPalette &palette);

inline QString toQString(std::string_view text) { return QString::fromUtf8(QByteArrayView(text)); }
QString fromPath(const std::filesystem::path &path);
std::filesystem::path toPath(const QString &path);
/// With a capital and a full stop.
QString sentence(const std::string &message);
/// "1 wait", "2 waits".
QString counted(std::int64_t count, std::string_view noun);
/// For menus, tabs and buttons, which read "&" as a mnemonic.
QString withoutMnemonics(QString text);
/// "Does not fit".
QString nameOf(Verdict verdict);

QLabel *plainLabel(const QString &text = {}, Tone tone = Tone::Plain);
/// A label that wraps, and whose text can be copied.
QLabel *paragraph(const QString &text = {}, Tone tone = Tone::Plain);
QPushButton *button(const QString &text, const QObject *context, std::function<void()> onClick,
                    Tone tone = Tone::Plain);
/// A layout with no margins or spacing.
QVBoxLayout *tightColumn(QWidget *parent);
QScrollArea *scrolling(QWidget *content);
/// Removes and deletes all that `layout` holds. A widget may call this from its own signal.
void clearLayout(QLayout &layout);

/// Asks in a modal box. Returns the position of the chosen answer, or nothing for Cancel. The
/// return key gives the answer at `preferred`, or cancels if that is empty.
std::optional<int> ask(QWidget *parent, const QString &question, const QString &details,
                       const QStringList &answers, std::optional<int> preferred = 0);
void tellFailure(QWidget *parent, const QString &what, const Problem &problem);

/// One line that ends in "…" where it does not fit, and then has all of its text as a tool tip.
class ElidedLabel : public QLabel {
  Q_OBJECT

public:
  explicit ElidedLabel(const QString &text = {}, Tone tone = Tone::Plain);

  [[nodiscard]] QSize minimumSizeHint() const override;

protected:
  bool event(QEvent *event) override;
  void paintEvent(QPaintEvent *event) override;
};

/// A whole number of 64 bits, which is committed by Return, by leaving, or by Up and Down.
class NumberField : public QLineEdit {
  Q_OBJECT

public:
  explicit NumberField(QWidget *parent = nullptr);

  /// Does not disturb a number that is being typed.
  void setValue(std::optional<std::int64_t> value);
  [[nodiscard]] std::optional<std::int64_t> value() const;
  [[nodiscard]] QSize sizeHint() const override;
  /// Takes what has been typed, as Return does.
  void commit();

signals:
  void committed(std::int64_t value);
  /// The user left it empty.
  void cleared();

protected:
  bool event(QEvent *event) override;
  void keyPressEvent(QKeyEvent *event) override;
  void focusOutEvent(QFocusEvent *event) override;

private:
  std::optional<std::int64_t> m_committed;
};

/// A message with buttons that does not interrupt. It is hidden while it has nothing to say.
class Banner : public QFrame {
  Q_OBJECT

public:
  struct Choice {
    QString text;
    /// May be empty. The banner closes either way.
    std::function<void()> action;
  };

  explicit Banner(QWidget *parent = nullptr);

  void present(const QString &message, Tone tone, const std::vector<Choice> &choices);
  [[nodiscard]] QString message() const { return m_message->text(); }

private:
  QLabel *m_message = paragraph();
  QHBoxLayout *m_buttons = new QHBoxLayout;
};

} // namespace sluice::widgets
