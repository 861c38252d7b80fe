#include "app/window/ListingPane.h"

#include "widgets/chrome/Controls.h"

namespace sluice::window {
namespace {

/// The numbers, from 1, of the lines whose entry is wanted.
template <typename Entry, typename Wanted>
std::vector<int> linesWhere(const std::vector<Entry> &entries, Wanted wanted) {
  std::vector<int> lines;
  for (int index = 0; index < std::ssize(entries); ++index)
    if (wanted(entries[index]))
      lines.push_back(index + 1);
  return lines;
}

/// The firmware's step at `time`, or null before the first.
const sim::CommandRun *stepAt(const sim::Trace &trace, Cycles time) {
  const auto next = std::ranges::upper_bound(trace.commands, time, {}, &sim::CommandRun::began);
  return next == trace.commands.begin() ? nullptr : &next[-1];
}

} // namespace

ListingPane::ListingPane(widgets::ViewState &state, Derive derive)
    : m_state(state), m_derive(derive), m_message(widgets::paragraph({}, widgets::Tone::Muted)) {
  m_message->setAlignment(Qt::AlignCenter);
  m_message->setMargin(16);
  addWidget(m_message);
  addWidget(m_code);
  m_code->view().setReadOnly(true);
  m_code->view().setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
  connect(&state, &widgets::ViewState::snapshotChanged, this, &ListingPane::refresh);
  connect(&state, &widgets::ViewState::selectionChanged, this,
          [this] { markSource(m_state.selection().location.line); });
  connect(&state, &widgets::ViewState::cursorChanged, this, &ListingPane::followCursor);
  connect(&m_code->view(), &widgets::CodeView::linePicked, this, &ListingPane::pick);
}

void ListingPane::showEvent(QShowEvent * /*event*/) { refresh(); }

void ListingPane::refresh() {
  const document::SnapshotPtr snapshot = m_state.snapshot();
  if (!isVisible() || !snapshot)
    return;
  if (snapshot == m_shown) {
    m_deriving.cancel();
    markSource(m_state.selection().location.line);
    return;
  }
  m_deriving.start(
      tr("Listing"),
      [snapshot, derive = m_derive](const std::stop_token &) { return derive(*snapshot); },
      [this, snapshot](Result<document::DerivedText> derived) {
        m_shown = snapshot;
        present(std::move(derived));
      });
}

void ListingPane::present(Result<document::DerivedText> derived) {
  if (!derived) {
    m_lines = {};
    m_message->setText(widgets::sentence(derived.error().message));
    setCurrentWidget(m_message);
    return;
  }
  m_code->view().setBytes(std::exchange(derived->text, {}));
  m_lines = std::move(*derived);
  setCurrentWidget(m_code);
  markSource(m_state.selection().location.line);
}

void ListingPane::mark(std::vector<int> lines) {
  widgets::CodeView &view = m_code->view();
  if (!lines.empty() && !(view.hasFocus() && std::ranges::binary_search(lines, view.currentLine())))
    view.revealLine(lines.front());
  view.markLines(std::move(lines));
}

void ListingPane::markSource(int sourceLine) {
  if (isUpToDate())
    mark(linesWhere(m_lines.sources, [&](SourceLocation source) {
      return sourceLine > 0 && source.line == sourceLine;
    }));
}

void ListingPane::followCursor() {
  const sim::CommandRun *step = isUpToDate() ? stepAt(m_shown->trace, m_state.cursor()) : nullptr;
  if (!step)
    return;
  const std::optional<Commands> &sequence = m_shown->program.sequence;
  if (m_lines.commands.empty() || !sequence) {
    markSource(step->command->location.line);
    return;
  }
  mark(linesWhere(m_lines.commands, [&](int command) {
    return command >= 0 && &(*sequence)[command] == step->command;
  }));
}

void ListingPane::pick(int line) {
  if (!isUpToDate() || line > std::ssize(m_lines.sources))
    return;
  if (const int sourceLine = m_lines.sources[line - 1].line)
    m_state.selectLine(sourceLine);
  if (m_lines.commands.empty() || m_lines.commands[line - 1] < 0)
    return;
  const std::vector<sim::CommandRun> &steps = m_shown->trace.commands;
  const Command *command = &(*m_shown->program.sequence)[m_lines.commands[line - 1]];
  if (const auto step = std::ranges::find(steps, command, &sim::CommandRun::command);
      step != steps.end()) {
    m_state.goTo(step->began);
    followCursor();
  }
}

} // namespace sluice::window
