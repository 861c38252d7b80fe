#include "app/window/Repairs.h"

#include "app/window/Workspace.h"
#include "widgets/Theme.h"
#include "widgets/compare/CompareView.h"

#include <QApplication>
#include <QClipboard>
#include <QPointer>

#include <condition_variable>

namespace sluice::window {
namespace {

using namespace widgets;
using document::Remedy;
using document::SnapshotPtr;

/// The search takes every core, which would hold up the first picture of the problem.
void letTheViewsPaint(const std::stop_token &stop) {
  using namespace std::chrono_literals;
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, 120ms, [] { return false; });
}

QString joined(const std::vector<std::string> &sentences) {
  QStringList list;
  for (const std::string &each : sentences)
    list << sentence(each);
  return list.join(' ');
}

QString explained(const Problem &problem) {
  QString text = sentence(problem.message);
  for (const Note &note : problem.notes)
    text += '\n' + sentence(note.message);
  return text;
}

} // namespace

Repairs::Repairs(Workspace &workspace) : m_workspace(workspace) {
  const Session &session = workspace.session();
  RemedyTable *table = workspace.panels().remedies;
  connect(&session, &Session::snapshotChanged, this, &Repairs::search);
  connect(&session, &Session::outdated, this, [this, table] {
    m_searching.cancel();
    m_fitting.cancel();
    table->setEnabled(false);
    if (m_previewing)
      endPreview();
  });
  connect(table, &RemedyTable::previewRequested, this, &Repairs::preview);
  connect(table, &RemedyTable::applyRequested, this, &Repairs::apply);
}

void Repairs::setTerms(document::FitRequest terms) {
  m_terms = std::move(terms);
  search();
}

void Repairs::search() {
  const Session &session = m_workspace.session();
  if (!session.isChecked())
    return;
  RemedyTable *table = m_workspace.panels().remedies;
  const SnapshotPtr snapshot = session.snapshot();
  if (!session.isEditable() || !snapshot->hasProgram ||
      std::ranges::none_of(snapshot->report.problems, [](const Problem &problem) {
        return problem.isError() && document::hasRemedies(problem);
      })) {
    table->present({});
    return;
  }
  table->presentSearch();
  m_searching.start(
      tr("Looking for remedies"),
      [snapshot, terms = m_terms](const std::stop_token &stop) {
        letTheViewsPaint(stop);
        return document::listRemedies(*snapshot, {}, terms, stop);
      },
      [table](const document::RemedyList &list) { table->present(list); });
}

void Repairs::fit(std::optional<fit::Strategy> strategy, std::optional<ChannelId> channel) {
  m_workspace.finishEditing();
  m_fitting.start(
      tr("Fitting"),
      [checker = m_workspace.session().checker(m_fitting), request = m_terms, strategy,
       channel](const std::stop_token &stop) mutable {
        const SnapshotPtr snapshot = checker(stop);
        request.strategy = strategy;
        if (channel)
          request.channels.push_back({document::keyOf(*snapshot, *channel), *strategy});
        return document::fitDesign(*snapshot, request, stop, document::Detail::ReportOnly);
      },
      [this, strategy, channel](const Result<Remedy> &remedy) {
        if (!remedy)
          m_workspace.tell(tr("Nothing was changed. ") + explained(remedy.error()), Tone::Error);
        else if (remedy->result->source.bytes == m_workspace.session().source().bytes)
          tellNothingToDo(channel ? std::nullopt : strategy);
        else
          apply(*remedy);
      });
}

void Repairs::tellNothingToDo(std::optional<fit::Strategy> strategy) {
  std::vector<Banner::Choice> choices;
  if (const std::optional<ChannelId> channel = m_workspace.state().selection().channel;
      channel && strategy)
    choices.push_back({tr("Do it to %1").arg(toQString(toString(*channel))),
                       [this, strategy, channel] { fit(strategy, channel); }});
  m_workspace.tell(tr("The schedule needs no remedy."), Tone::Plain, std::move(choices));
}

void Repairs::apply(const Remedy &remedy) {
  m_workspace.replaceText(remedy.result->source.bytes, toQString(remedy.title));
  m_workspace.tell(
      tr("Applied: ") + sentence(remedy.title) + ' ' +
          tr("In simulation it completes and moves the same data.") +
          (remedy.lowered ? tr(" The design had to be lowered to explicit chains.") : QString()),
      Tone::Success, {{tr("Copy as command"), [command = toQString(remedy.commandLine)] {
                         QApplication::clipboard()->setText(command);
                       }}});
}

void Repairs::preview(const Remedy &remedy) {
  auto *view =
      new CompareView(toQString(remedy.title), {tr("Before"), m_workspace.session().snapshot()},
                      {tr("After"), remedy.result});
  view->presentData({analysis::DataComparison::Result::Same});
  if (!remedy.changes.empty())
    view->addRemark(joined(remedy.changes));
  if (!remedy.advice.empty())
    view->addRemark(tr("At the source: ") + joined(remedy.advice), Tone::Muted);
  QPushButton *copy = button(tr("Copy as command"), this, [this, remedy] {
    QApplication::clipboard()->setText(toQString(remedy.commandLine));
    m_workspace.tell(tr("Copied: ") + toQString(remedy.commandLine), Tone::Plain);
  });
  copy->setToolTip(plainToolTip(toQString(remedy.commandLine)));
  view->addButton(copy);
  view->addButton(button(tr("Apply"), this, [this, remedy] { apply(remedy); }, Tone::Primary));
  connect(view, &CompareView::closeRequested, this, &Repairs::endPreview);
  m_workspace.cover(view);
  m_previewing = true;
}

void Repairs::endPreview() {
  m_previewing = false;
  m_comparing.cancel();
  m_workspace.cover(nullptr);
}

void Repairs::compareWith(const QString &path) {
  m_workspace.finishEditing();
  const Session &session = m_workspace.session();
  document::Options options = session.options();
  options.device.clear();
  options.sequence.clear();
  const auto present = [this,
                        name = session.name()](const Result<std::array<SnapshotPtr, 2>> &pair) {
    if (!pair) {
      m_workspace.tell(sentence(pair.error().message), Tone::Error);
      return;
    }
    const auto &[mine, other] = *pair;
    QString otherName = fromPath(other->source.path.filename());
    if (otherName == name)
      otherName = other->source.path == mine->source.path ? tr("%1 on disk").arg(name)
                                                          : fromPath(other->source.path);
    const QPointer view =
        new CompareView(tr("%1 and %2").arg(name, otherName), {name, mine}, {otherName, other});
    connect(view, &CompareView::closeRequested, this, &Repairs::endPreview);
    m_workspace.cover(view);
    m_previewing = true;
    m_comparing.start(
        tr("Comparing the data"),
        [mine, other](const std::stop_token &stop) { return document::diff(*mine, *other, stop); },
        [view](const document::Difference &difference) {
          if (view)
            view->presentData(difference.data);
        });
  };
  m_comparing.start(
      tr("Checking the other file"),
      [this, checker = session.checker(m_comparing), path = toPath(path),
       options](const std::stop_token &stop) {
        return document::readSource(path).map([&](document::Source source) {
          return std::array{checker(stop),
                            document::analyse(std::move(source), options, stop,
                                              document::Detail::Full, reportTo(m_comparing, stop))};
        });
      },
      present);
}

} // namespace sluice::window
