#include "widgets/state/StateModel.h"

#include "widgets/Theme.h"
#include "widgets/state/Wording.h"

#include <QWidget>

namespace sluice::widgets {

StateModel::StateModel(const ViewState &state, QWidget *view)
    : QAbstractItemModel(view), m_state(state), m_view(view) {
  connect(&state, &ViewState::snapshotChanged, this, &StateModel::rebuild);
  rebuild();
}

void StateModel::rebuild() {
  beginResetModel();
  m_nodes.clear();
  m_nodes.emplace_back();
  if (const Schedule *schedule = m_state.schedule()) {
    add(0, {.track = firmwareTrack(*schedule)});
    for (const auto &[id, tile] : schedule->tiles())
      addTile(*schedule, id, tile);
  }
  endResetModel();
}

void StateModel::addTile(const Schedule &schedule, TileId id, const TileUse &tile) {
  if (tile.channels.empty() && tile.cores.empty() && tile.locks.empty())
    return;
  const int parent = add(0, {.tile = id});
  for (const ChannelId channel : tile.channels) {
    const int node = add(parent, {.track = channelTrack(schedule, channel)});
    if (const sim::ChannelTrace *trace = schedule.find(channel))
      add(node, {.track = queueTrack(schedule, *trace, true)});
  }
  if (!tile.cores.empty())
    add(parent, {.track = coreTrack(schedule, tile)});
  for (const sim::LockTrace *lock : tile.locks)
    add(parent, {.track = lockTrack(schedule, *lock)});
  for (const BankRows *bank : tile.banks) {
    const int node = add(parent, {.track = bankTrack(schedule, *bank)});
    for (int row = 0; row < std::ssize(bank->rows()); ++row) {
      if (!bank->rows()[row].empty())
        add(node, {.bank = bank, .bankRow = row});
    }
  }
}

int StateModel::add(int parent, Node node) {
  const int number = int(m_nodes.size());
  node.parent = parent;
  node.position = int(m_nodes[parent].children.size());
  m_nodes[parent].children.push_back(number);
  m_nodes.push_back(std::move(node));
  return number;
}

const StateModel::Node &StateModel::nodeOf(const QModelIndex &index) const {
  return m_nodes[index.isValid() ? index.internalId() : 0];
}

QModelIndex StateModel::indexOfNode(int node) const {
  return node == 0 ? QModelIndex() : createIndex(m_nodes[node].position, Subject, quintptr(node));
}

QString StateModel::labelOf(const Node &node) {
  if (node.tile)
    return widgets::labelOf(*node.tile);
  if (node.bank) {
    const BdId id = node.bank->rows()[node.bankRow].front()->id;
    return id < firstOverflowBdId ? widgets::labelOf(id) : "No ID";
  }
  const Track::Heading &heading = node.track->heading();
  if (heading.detail && heading.subject.channel)
    return "Queue";
  return !heading.tile || heading.subject.bank ? heading.title
                                               : (heading.title + "  " + heading.name).trimmed();
}

Reading StateModel::read(const Node &node) const {
  const Schedule &schedule = *m_state.schedule();
  const Cycles time = m_state.cursor();
  if (node.track) {
    Reading reading = node.track->readAt(time);
    const Track::Heading &heading = node.track->heading();
    const auto *channel =
        heading.subject.channel ? schedule.find(*heading.subject.channel) : nullptr;
    if (const int waiting =
            channel && !heading.detail ? schedule.queueOf(*channel).valueAt(time) : 0)
      reading.status += QString(", %1 queued").arg(waiting);
    return reading;
  }
  if (node.tile)
    return {.subject = {.tile = node.tile}};
  const analysis::BdLifetime *lifetime = node.bank->lifetimeAt(node.bankRow, time);
  if (!lifetime)
    return {"free", {.bank = node.bank->use().bank}};
  return {
      .status = statusOf(schedule, *lifetime, time),
      .subject = {.location = schedule.locationOf(lifetime->version), .channel = lifetime->channel},
      .alarming = node.bankRow >= node.bank->use().limit};
}

Selection StateModel::subjectOf(const QModelIndex &index) const {
  return index.isValid() ? read(nodeOf(index)).subject : Selection{};
}

QModelIndex StateModel::indexOf(const Selection &selection) const {
  int best = 0;
  for (int number = 1; number < std::ssize(m_nodes); ++number) {
    const Node &node = m_nodes[number];
    if (node.track && node.track->shows(selection))
      return indexOfNode(number);
    if (node.tile && node.tile == selection.tile)
      best = number;
  }
  return indexOfNode(best);
}

QModelIndex StateModel::index(int row, int column, const QModelIndex &parent) const {
  if (!hasIndex(row, column, parent))
    return {};
  return createIndex(row, column, quintptr(nodeOf(parent).children[row]));
}

QModelIndex StateModel::parent(const QModelIndex &child) const {
  return indexOfNode(nodeOf(child).parent);
}

int StateModel::rowCount(const QModelIndex &parent) const {
  return parent.column() > Subject ? 0 : int(nodeOf(parent).children.size());
}

QVariant StateModel::data(const QModelIndex &index, int role) const {
  if (!index.isValid())
    return {};
  const Node &node = nodeOf(index);
  const bool status = index.column() == Status;
  switch (role) {
  case Qt::DisplayRole:
    return status ? read(node).status : labelOf(node);
  case Qt::ToolTipRole: {
    const Reading reading = read(node);
    return plainToolTip(joinLines(QStringList{labelOf(node), reading.status} + reading.details,
                                  reading.subject.location));
  }
  case Qt::ForegroundRole: {
    if (!status)
      return {};
    const Theme theme(m_view->palette());
    const Reading reading = read(node);
    if (reading.alarming)
      return theme.error;
    return reading.activity == Activity::Busy ? theme.text : theme.mutedText;
  }
  case Qt::FontRole: {
    QFont font = m_view->font();
    font.setBold(node.parent == 0 && !status);
    return font;
  }
  default:
    return {};
  }
}

} // namespace sluice::widgets
