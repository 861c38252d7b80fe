#include "widgets/problems/ProblemsView.h"

#include "engine/target/Text.h"
#include "widgets/Theme.h"
#include "widgets/chrome/Controls.h"

#include <QApplication>

#include <span>

namespace sluice::widgets {
namespace {

constexpr int mostProblems = 100;
constexpr std::size_t mostChannels = 5;

/// Keeps a short reference on one line.
QString unbroken(QString text) { return text.replace(' ', QChar::Nbsp); }

} // namespace

Prose &Prose::add(const QString &text, const QColor &colour) {
  m_html += QString("<span style='white-space:pre-wrap;color:%1'>%2</span>")
                .arg((colour.isValid() ? colour : QApplication::palette().text().color()).name(),
                     text.toHtmlEscaped());
  return *this;
}

Prose &Prose::addBold(const QString &text, const QColor &colour) {
  m_html += "<b>";
  add(text, colour);
  m_html += "</b>";
  return *this;
}

Prose &Prose::beginLink(const QString &target) {
  m_html += QString("<a style='text-decoration:none' href='%1'>").arg(target);
  return *this;
}

Prose &Prose::endLink() {
  m_html += "</a>";
  return *this;
}

Prose &Prose::newParagraph(int gap) {
  m_html += QString("<p style='margin:%1px 0 0 0'>").arg(m_html.isEmpty() ? 0 : gap);
  return *this;
}

Prose &Prose::addTable(const QList<QStringList> &rows, const QString &target, const Theme &theme) {
  m_html += "<table cellspacing=0 style='margin-top:8px'>";
  for (int row = 0; row < rows.size(); ++row) {
    m_html += "<tr><td>";
    if (row == 0)
      add(rows[row].front(), theme.mutedText);
    else
      beginLink(target + QString::number(row - 1)).add(rows[row].front(), theme.accent).endLink();
    for (const QString &cell : rows[row].mid(1)) {
      m_html += "<td align=right style='padding-left:16px'>";
      add(unbroken(cell), row == 0 ? theme.mutedText : QColor());
    }
  }
  m_html += "</table>";
  return *this;
}

Prose &Prose::addProblem(const Problem &problem, const QColor &colour) {
  newParagraph(10).addBold(toQString(capitalised(problem.message)), colour);
  for (const Note &note : problem.notes)
    newParagraph().add(sentence(note.message));
  return *this;
}

ProblemsView::ProblemsView(QWidget *parent) : QTextBrowser(parent) {
  setFrameShape(NoFrame);
  setOpenLinks(false);
  document()->setDocumentMargin(5);
  setViewportMargins(4, 0, 0, 0);
  connect(this, &QTextBrowser::anchorClicked, this, &ProblemsView::follow);
}

QSize ProblemsView::minimumSizeHint() const { return {120, 3 * fontMetrics().height()}; }

void ProblemsView::present(document::SnapshotPtr snapshot, const QString &fileName) {
  m_snapshot = std::move(snapshot);
  m_fileName = fileName;
  render();
}

void ProblemsView::changeEvent(QEvent *event) {
  QTextBrowser::changeEvent(event);
  if (event->type() == QEvent::PaletteChange)
    render();
}

void ProblemsView::render() {
  if (!m_snapshot)
    return;
  const Theme theme(QApplication::palette());
  const analysis::Report &report = m_snapshot->report;
  Prose prose;
  if (report.verdict == Verdict::Completes) {
    prose.newParagraph().addBold(tr("Completes under every timing"), theme.success);
  }
  const int count = int(report.problems.size());
  for (int index = 0; index < std::min(count, mostProblems); ++index)
    addProblem(prose, index);
  if (count > mostProblems)
    prose.newParagraph(10).add(tr("And %1 more.").arg(count - mostProblems), theme.mutedText);
  if (report.verdict == Verdict::Completes && report.bdRuns > 0)
    addFigures(prose);
  if (std::exchange(m_html, prose.html()) == prose.html())
    return;
  // One layout for the whole, and none for the empty document in between.
  document()->setLayoutEnabled(false);
  setHtml(prose.html());
  document()->setLayoutEnabled(true);
}

void ProblemsView::addProblem(Prose &prose, int index) const {
  const Theme theme(QApplication::palette());
  const Problem &problem = m_snapshot->report.problems[index];
  const auto addPlace = [&](const QString &place, SourceLocation location,
                            std::optional<Cycles> moment) {
    if (location.line > 0)
      prose.add("   ").add(unbroken(place + QString::number(location.line)), theme.accent);
    if (moment && *moment != Cycles(0) && *moment != never)
      prose.add("   ").add(unbroken(tr("at %1").arg(formatTime(*moment))), theme.accent);
  };

  prose.newParagraph(10).beginLink(QString("#%1").arg(index));
  prose.addBold(toQString(capitalised(problem.message)),
                problem.kind.verdict < Verdict::Hazard ? theme.error : theme.warning);
  addPlace(m_fileName + ':', problem.location, problem.moment);
  prose.endLink().add("   ").add(toQString(problem.kind.code).replace('-', u'\u2011'),
                                 theme.mutedText);
  for (int at = 0; at < std::ssize(problem.notes); ++at) {
    const Note &note = problem.notes[at];
    prose.newParagraph();
    // The array shows the links of a wait chain by these numbers.
    const auto &chain = m_snapshot->report.waitChain;
    if (const auto link = std::ranges::find(chain, note.message, &analysis::WaitEdge::text);
        link != chain.end())
      prose.addBold(QString("%1  ").arg(link - chain.begin() + 1), theme.error);
    prose.add(toQString(capitalised(note.message)));
    prose.beginLink(QString("#%1.%2").arg(index).arg(at));
    addPlace(tr("line "), note.location,
             note.moment == problem.moment ? std::nullopt : note.moment);
    prose.endLink();
  }
  if (const document::Origin *origin = m_snapshot->originOf(problem.location))
    prose.newParagraph().add(
        tr("Generated from %1:%2").arg(toQString(origin->file), QString::number(origin->line)),
        theme.mutedText);
}

void ProblemsView::addFigures(Prose &prose) const {
  const Theme theme(QApplication::palette());
  const analysis::Report &report = m_snapshot->report;
  QStringList figures{tr("About %1").arg(formatTime(report.cycles)),
                      counted(report.bdRuns, "BD run"), counted(report.waits, "wait")};
  if (m_snapshot->txnBytes)
    figures << tr("%1 of TXN").arg(formatBytes(*m_snapshot->txnBytes));
  if (report.repeatable)
    figures << tr("can be dispatched again");
  prose.newParagraph(report.problems.empty() ? 2 : 10).add(figures.join(" · "));
  QList<QStringList> rows{{tr("Busiest channels"), tr("Moved"), tr("Moving"), tr("Waits for locks"),
                           tr("For the stream"), tr("Idle")}};
  for (const analysis::ChannelTime &time :
       std::span(report.channels).first(std::min(report.channels.size(), mostChannels)))
    rows << QStringList{titleOf(time.channel) + "  " +
                            toQString(document::nameOf(time.channel, m_snapshot->program)),
                        formatBytes(toBytes(time.moved)),
                        formatTime(time.moving),
                        formatTime(time.waitingForLock),
                        formatTime(time.waitingForStream),
                        formatTime(time.idle)};
  prose.addTable(rows, "channel:", theme);
}

void ProblemsView::follow(const QUrl &link) {
  if (link.scheme() == "channel") {
    emit channelPicked(m_snapshot->report.channels[link.path().toInt()].channel);
    return;
  }
  const QStringList path = link.fragment().split('.');
  Problem problem = m_snapshot->report.problems[path.front().toInt()];
  if (path.size() > 1) {
    const Note note = problem.notes[path.back().toInt()];
    problem = {.kind = problem.kind,
               .message = note.message,
               .location = note.location,
               .moment = note.moment ? note.moment : problem.moment};
  }
  emit problemPicked(problem);
}

} // namespace sluice::widgets
