#include "widgets/ViewState.h"

#include "widgets/source/SourceText.h"
#include "widgets/state/Schedule.h"

#include <algorithm>
#include <cmath>

namespace sluice::widgets {
namespace {

constexpr Cycles shortestRange(16);

Selection completed(Selection selection) {
  if (selection.channel)
    selection.bank = bankOf(*selection.channel);
  if (selection.bank)
    selection.tile = selection.bank->tile;
  else if (selection.lock)
    selection.tile = selection.lock->tile;
  return selection;
}

} // namespace

const document::Transfer *transferOf(const Selection &selection,
                                     const document::Snapshot &snapshot) {
  const document::Transfer *exact = snapshot.transferAt(selection.location);
  return exact ? exact : snapshot.transferOnLine(selection.location.line);
}

std::optional<SourceLocation> relocate(SourceLocation location, const document::Snapshot &from,
                                       const document::Snapshot &to) {
  const std::string_view before = from.text();
  const std::string_view after = to.text();
  const Difference change = differenceOf(before, after);
  const int firstLine = 1 + lineBreaksIn(before.substr(0, change.at));
  const int linesRemoved = lineBreaksIn(before.substr(change.at, change.removed));
  if (change.isEmpty() || location.line < firstLine)
    return location;
  if (location.line > firstLine + linesRemoved)
    return SourceLocation{location.line - linesRemoved +
                              lineBreaksIn(after.substr(change.at, change.inserted)),
                          location.column};
  const document::Transfer *transfer = from.transferAt(location);
  if (transfer && from.transfers.size() == to.transfers.size())
    return to.transfers[transfer - from.transfers.data()].location;
  return std::nullopt;
}

Selection carriedOver(Selection selection, const document::Snapshot &from,
                      const document::Snapshot &to) {
  if (selection.location.line == 0)
    return selection;
  selection.location = relocate(selection.location, from, to).value_or(SourceLocation{});
  const document::Transfer *transfer = to.transferAt(selection.location);
  if (!transfer ||
      (selection.channel && std::ranges::count(transfer->channels, *selection.channel)))
    return selection;
  const auto sameEnd = std::ranges::find_if(transfer->channels, [&](ChannelId channel) {
    return selection.channel && channel.tile == selection.channel->tile &&
           channel.direction == selection.channel->direction;
  });
  return completed(
      {.location = selection.location,
       .channel = sameEnd != transfer->channels.end() ? *sameEnd : mainChannelOf(*transfer)});
}

ViewState::ViewState(QObject *parent) : QObject(parent) { m_range = extent(); }

ViewState::~ViewState() {
  if (m_partner)
    m_partner->m_partner = nullptr;
}

void ViewState::setSnapshot(std::shared_ptr<const document::Snapshot> snapshot) {
  // Views point into the old two until each has seen the signal.
  const auto oldSnapshot = std::exchange(m_snapshot, std::move(snapshot));
  const auto oldSchedule = std::exchange(m_schedule, nullptr);
  const Selection oldSelection = m_selection;
  if (m_snapshot && m_snapshot->hasProgram)
    m_schedule = std::make_unique<Schedule>(*m_snapshot);
  if (m_snapshot && oldSnapshot)
    m_selection = carriedOver(m_selection, *oldSnapshot, *m_snapshot);

  emit snapshotChanged();
  followExtent();
  if (m_partner)
    m_partner->followExtent();
  if (m_selection != oldSelection)
    emit selectionChanged();
}

void ViewState::select(Selection selection) {
  if (m_schedule && selection.location.line > 0 && !selection.tile && !selection.bank &&
      !selection.channel && !selection.lock) {
    const SourceLocation location = selection.location;
    selection = m_schedule->subjectOfLine(location.line);
    selection.location = location;
  }
  selection = completed(selection);
  if (std::exchange(m_selection, selection) != selection)
    emit selectionChanged();
}

void ViewState::selectLine(int line) {
  const Selection subject =
      m_schedule ? m_schedule->subjectOfLine(line) : Selection{.location = {line, 1}};
  // A fifo has many channels, and the one that was picked stays.
  if (subject.location != m_selection.location)
    select(subject);
}

void ViewState::showProblem(const Problem &problem) {
  Selection subject{.location = problem.location, .tile = problem.tile, .channel = problem.channel};
  // A bank's problem stands at one holder's BD and names another holder. Views must agree on one.
  if (const auto *transfer =
          m_snapshot && problem.channel ? transferOf(subject, *m_snapshot) : nullptr;
      transfer && !std::ranges::count(transfer->channels, *problem.channel)) {
    const auto rival = std::ranges::find(transfer->channels, bankOf(*problem.channel),
                                         [](ChannelId channel) { return bankOf(channel); });
    if (rival != transfer->channels.end())
      subject.channel = *rival;
  }
  select(subject);
  if (problem.moment)
    goTo(*problem.moment);
}

void ViewState::activate(const Selection &selection) {
  select(selection);
  emit activated();
}

int ViewState::flowIndexOf(ChannelId channel) const {
  return m_schedule ? m_schedule->flowIndexOf(channel) : 0;
}

void ViewState::setCursor(Cycles time) {
  time = std::clamp(time, Cycles(0), extent().until);
  if (std::exchange(m_cursor, time) != time)
    emit cursorChanged();
}

void ViewState::goTo(Cycles time) {
  setCursor(time);
  if (m_range.contains(m_cursor))
    return;
  const Cycles from = m_cursor - Cycles(m_range.length().count / 2);
  setRange({from, from + m_range.length()});
}

Cycles ViewState::ownEnd() const {
  if (!m_schedule)
    return shortestRange;
  // What waits for ever needs room to be seen doing so.
  const sim::Trace &trace = m_schedule->trace;
  const int share = trace.outcome == sim::Outcome::Stuck ? 2 : 50;
  return std::max(shortestRange, trace.end + Cycles(trace.end.count / share));
}

TimeRange ViewState::extent() const {
  return {Cycles(0), m_partner ? std::max(ownEnd(), m_partner->ownEnd()) : ownEnd()};
}

void ViewState::setRange(TimeRange range) {
  const TimeRange all = extent();
  const Cycles length = std::clamp(range.length(), shortestRange, all.length());
  const Cycles from = std::clamp(range.from, all.from, all.until - length);
  range = {from, from + length};
  m_showsAll = range == all;
  if (std::exchange(m_range, range) == range)
    return;
  emit rangeChanged();
  if (m_partner)
    m_partner->setRange(range);
}

void ViewState::zoom(double factor, Cycles anchor) {
  const auto length = double(m_range.length().count);
  const double zoomed =
      std::clamp(length / factor, double(shortestRange.count), double(extent().until.count));
  anchor = std::clamp(anchor, m_range.from, m_range.until);
  const Cycles from =
      anchor - Cycles(std::llround(double((anchor - m_range.from).count) * zoomed / length));
  setRange({from, from + Cycles(std::llround(factor < 1 ? std::ceil(zoomed) : zoomed))});
}

void ViewState::zoomToFit() { setRange(extent()); }

void ViewState::shareTimeWith(ViewState &other) {
  for (ViewState *former : {m_partner, other.m_partner}) {
    if (former)
      former->m_partner = nullptr;
  }
  m_partner = &other;
  other.m_partner = this;
  followExtent();
  other.setRange(m_range);
}

void ViewState::followExtent() {
  setRange(m_showsAll ? extent() : m_range);
  setCursor(m_cursor);
}

} // namespace sluice::widgets
