#include "widgets/inspector/TransferInspector.h"

#include "widgets/Theme.h"

#include <QWheelEvent>

#include <array>

namespace sluice::widgets {
namespace {

using document::Number;
using document::Transfer;
namespace edit = document::edit;

/// Scrolling the inspector must not edit what passes under the pointer.
class SteadyChoice : public QComboBox {
protected:
  void wheelEvent(QWheelEvent *event) override { event->ignore(); }
};

/// Rounded down.
QString limitText(std::int64_t most) {
  constexpr std::int64_t million = 1'000'000;
  if (most < 100'000)
    return QString("≤ %1").arg(most);
  if (most < million)
    return QString("≤ %1k").arg(most / 1000);
  if (most < 1000 * million)
    return QString("≤ %1M").arg(most / million);
  return most < million * million ? QString("≤ %1G").arg(most / million / 1000) : QString();
}

QComboBox *narrowChoice(const QString &name) {
  auto *choice = new SteadyChoice;
  choice->setFocusPolicy(Qt::StrongFocus);
  choice->setObjectName(name);
  choice->setAccessibleName(name);
  choice->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  choice->setMinimumContentsLength(4);
  return choice;
}

/// An empty name stands for none.
void offer(QComboBox &choice, std::vector<std::string> names, const std::string &current) {
  if (std::ranges::find(names, current) == names.end())
    names.push_back(current);
  choice.clear();
  for (const std::string &name : names)
    choice.addItem(name.empty() ? QComboBox::tr("None") : toQString(name), toQString(name));
  choice.setCurrentIndex(choice.findData(toQString(current)));
  choice.setToolTip(plainToolTip(toQString(current)));
}

QString routeOf(const Transfer &transfer) {
  constexpr int mostNamed = 2;
  std::array<QStringList, 2> ends;
  for (const ChannelId channel : transfer.channels)
    ends[raw(channel.direction)] << (transfer.channels.size() == 1 ? titleOf(channel)
                                                                   : titleOf(channel.tile));
  QStringList parts;
  for (const Direction direction : {Direction::MM2S, Direction::S2MM}) {
    const QStringList &names = ends[raw(direction)];
    if (names.size() > mostNamed)
      parts << counted(names.size(), "tile");
    else if (!names.isEmpty())
      parts << names.join(", ");
  }
  return parts.join(" → ");
}

std::vector<edit::Step> stepsOf(const Transfer &transfer) {
  std::vector<edit::Step> steps;
  steps.reserve(transfer.axes.size());
  for (const document::Axis &axis : transfer.axes)
    steps.push_back({axis.size.value, axis.stride.value});
  return steps;
}

} // namespace

QString kindOf(const Transfer &transfer) {
  constexpr std::array names{"Chain BD", "Task BD", "Memcpy", "Objectfifo", "Copy", "Raw BD"};
  return transfer.kind == Transfer::Kind::ChainBd && transfer.circular ? "Ring BD"
                                                                       : names[raw(transfer.kind)];
}

QString describe(const Layout &layout) {
  QStringList parts;
  for (const std::int64_t extent : layout.shape)
    parts << QString::number(extent);
  return (parts << toQString(layout.elementType)).join(" × ");
}

void TransferInspector::Entry::present(const Number &number) const {
  const QString range = tr("The hardware takes %1 to %2.").arg(number.least).arg(number.most);
  field->setValue(number.value);
  // A number with its first digits cut off would read as another.
  field->setMinimumWidth(
      field->fontMetrics().horizontalAdvance(field->text().rightJustified(3, '0')) + 15);
  field->setReadOnly(!number.editable());
  field->setToolTip(
      plainToolTip(number.editable() ? range : sentence(std::string(number.fixedBecause))));
  setTone(*field, number.overLimit() ? Tone::Error : Tone::Plain);
  limit->setText(limitText(number.most));
  limit->setToolTip(range);
  setTone(*limit, number.overLimit() ? Tone::Error : Tone::Muted);
}

void TransferInspector::Row::setVisible(bool visible) const {
  for (QWidget *widget : widgets)
    widget->setVisible(visible);
}

TransferInspector::TransferInspector(QWidget *parent) : QStackedWidget(parent) {
  m_hint->setAlignment(Qt::AlignCenter);
  m_hint->setMargin(16);
  addWidget(m_hint);
  auto *form = new QWidget;
  auto *column = new QVBoxLayout(form);
  column->setContentsMargins(9, 8, 6, 4);
  column->setSpacing(4);
  m_reach->setObjectName("reach");
  for (QLabel *label : {m_title, m_summary, m_reach})
    column->addWidget(label);
  for (QGridLayout *grid : {m_fields, m_axisGrid}) {
    grid->setHorizontalSpacing(4);
    grid->setVerticalSpacing(3);
    grid->setColumnStretch(1, 1);
    column->addLayout(grid);
  }

  m_depth = addNumberRow(tr("Depth"), Field::Depth);
  m_repeats = addNumberRow(tr("Repeats"), Field::Repeats);
  m_ends = addChoiceRow(tr("End"));
  m_channel = addNumberRow(tr("Channel"), Field::Channel);
  m_buffer = addChoiceRow(tr("Buffer"));
  m_offset = addNumberRow(tr("Offset"), Field::Offset);
  m_length = addNumberRow(tr("Length"), Field::Length);
  m_acquire = addLockRow(tr("Acquire"), Role::Acquire, Field::AcquireValue);
  m_release = addLockRow(tr("Release"), Role::Release, Field::ReleaseValue);

  connect(m_ends.choice, &QComboBox::activated, this, [this](int end) {
    m_end = end;
    presentEnd();
  });
  connect(m_buffer.choice, &QComboBox::activated, this, [this] {
    emit editRequested(edit::SetBuffer{m_transfer.location,
                                       m_buffer.choice->currentData().toString().toStdString()});
  });

  m_axisGrid->setColumnStretch(3, 1);
  m_axisGrid->setColumnMinimumWidth(0, fontMetrics().horizontalAdvance(tr("Dim")) + 5);
  for (const auto &[title, at] : {std::pair(tr("Dim"), 0), {tr("Size"), 1}, {tr("Stride"), 3}}) {
    m_axisHeader << plainLabel(title, Tone::Muted);
    m_axisGrid->addWidget(m_axisHeader.back(), 0, at);
  }
  while (std::ssize(m_axes) < maxDimensions)
    addAxisRow();
  m_addAxis = button(tr("+ Add dimension"), this, [this] { addAxis(); });
  m_addAxis->setFlat(true);
  column->addWidget(m_addAxis, 0, Qt::AlignLeft);
  column->addWidget(m_caption);
  column->addWidget(m_pattern, 1);
  addWidget(scrolling(form));
}

TransferInspector::Entry TransferInspector::makeEntry(const QString &name, Field field, int axis) {
  auto *number = new NumberField;
  number->setObjectName(name);
  number->setAccessibleName(name);
  connect(number, &NumberField::committed, this, [this, field, axis](std::int64_t value) {
    emit editRequested(edit::SetNumber{m_transfer.location, field, value, axis, m_end});
  });
  return {number, plainLabel()};
}

TransferInspector::Row TransferInspector::addNumberRow(const QString &title, Field field) {
  const int at = m_fields->rowCount();
  const Entry entry = makeEntry(title, field);
  QLabel *label = plainLabel(title, Tone::Muted);
  m_fields->addWidget(label, at, 0);
  m_fields->addWidget(entry.field, at, 1, 1, 2);
  m_fields->addWidget(entry.limit, at, 3);
  return {{label, entry.field, entry.limit}, entry};
}

TransferInspector::Row TransferInspector::addChoiceRow(const QString &title) {
  const int at = m_fields->rowCount();
  QLabel *label = plainLabel(title, Tone::Muted);
  QComboBox *choice = narrowChoice(title);
  m_fields->addWidget(label, at, 0);
  m_fields->addWidget(choice, at, 1, 1, 3);
  return {{label, choice}, {}, choice};
}

TransferInspector::Row TransferInspector::addLockRow(const QString &title, Role role, Field field) {
  const int at = m_fields->rowCount();
  QLabel *label = plainLabel(title, Tone::Muted);
  QComboBox *choice = narrowChoice(title);
  const Entry entry = makeEntry(tr("%1 value").arg(title), field);
  entry.field->setFixedWidth(3 * fontMetrics().horizontalAdvance('0') + 15);
  m_fields->addWidget(label, at, 0);
  m_fields->addWidget(choice, at, 1);
  m_fields->addWidget(entry.field, at, 2);
  m_fields->addWidget(entry.limit, at, 3);
  connect(choice, &QComboBox::activated, this, [this, choice, role] {
    emit editRequested(
        edit::SetLock{m_transfer.location, role, choice->currentData().toString().toStdString()});
  });
  return {{label, choice, entry.field, entry.limit}, entry, choice};
}

void TransferInspector::addAxisRow() {
  const int axis = int(m_axes.size());
  AxisRow row{.name = plainLabel({}, Tone::Muted),
              .size = makeEntry(tr("Size %1").arg(axis), Field::Size, axis),
              .stride = makeEntry(tr("Stride %1").arg(axis), Field::Stride, axis),
              .remove = button("×", this, [this, axis] { removeAxis(axis); })};
  row.remove->setFlat(true);
  row.remove->setFixedWidth(fontMetrics().horizontalAdvance("×") + 12);
  row.remove->setObjectName(tr("Remove dimension %1").arg(axis));
  row.remove->setToolTip(tr("Remove this dimension"));
  row.widgets = {row.name,         row.size.field,   row.size.limit,
                 row.stride.field, row.stride.limit, row.remove};
  for (int column = 0; column < row.widgets.size(); ++column)
    m_axisGrid->addWidget(row.widgets[column], axis + 1, column);
  m_axes.push_back(std::move(row));
}

void TransferInspector::presentNothing(const QString &hint) {
  m_hint->setText(hint);
  setCurrentWidget(m_hint);
}

void TransferInspector::present(const document::Snapshot &snapshot, const Transfer &transfer,
                                std::optional<ChannelId> channel, int flowIndex) {
  m_transfer = transfer;
  m_flowIndex = flowIndex;
  setCurrentIndex(1);
  m_title->setText((toQString(transfer.name) + "   " + routeOf(transfer)).trimmed());
  m_summary->setText(tr("%1 on line %2 · %3")
                         .arg(kindOf(transfer))
                         .arg(transfer.location.line)
                         .arg(counted(transfer.runs, "run")));
  m_reach->setText(tr("An edit here changes %1 transfers.").arg(transfer.instances));
  m_reach->setVisible(transfer.instances > 1 && transfer.kind != Transfer::Kind::Raw);

  for (const auto &[row, number] : {std::pair(&m_offset, &transfer.offset),
                                    {&m_length, &transfer.length},
                                    {&m_depth, &transfer.depth},
                                    {&m_repeats, &transfer.repeats}}) {
    row->setVisible(number->has_value());
    if (*number)
      row->entry.present(**number);
  }

  m_buffer.setVisible(!transfer.buffer.empty());
  offer(*m_buffer.choice, document::bufferChoices(snapshot, transfer), transfer.buffer);
  m_buffer.choice->setEnabled(transfer.takesLocks);

  std::vector<std::string> locks = document::lockChoices(snapshot, transfer);
  locks.insert(locks.begin(), "");
  for (const auto &[row, use] :
       {std::pair(&m_acquire, &transfer.acquire), {&m_release, &transfer.release}}) {
    row->setVisible(transfer.takesLocks || use->has_value());
    offer(*row->choice, locks, *use ? (*use)->lock : "");
    row->choice->setEnabled(transfer.takesLocks);
    row->entry.field->setEnabled(use->has_value());
    row->entry.field->setValue({});
    row->entry.limit->clear();
    if (*use)
      row->entry.present((*use)->value);
  }
  offerEnds(channel);
  presentEnd();
}

void TransferInspector::offerEnds(std::optional<ChannelId> channel) {
  const std::vector<document::FifoEnd> &ends = m_transfer.ends;
  const bool isNew = m_endChosenFor != std::pair(m_transfer.name, channel);
  m_endChosenFor = {m_transfer.name, channel};
  if (isNew || m_end >= std::ssize(ends))
    m_end = 0;
  m_ends.setVisible(!ends.empty());
  m_ends.choice->clear();
  for (int end = 0; end < std::ssize(ends); ++end) {
    const std::optional<TileId> tile = ends[end].tile;
    m_ends.choice->addItem((end == 0 ? tr("Producer") : tr("Consumer")) +
                           (tile ? ' ' + toQString(toString(*tile)) : QString()));
    if (isNew && end > 0 && channel && channel->direction == Direction::S2MM &&
        channel->tile == tile)
      m_end = end;
  }
  m_ends.choice->setCurrentIndex(m_end);
}

void TransferInspector::presentEnd() {
  m_transfer = m_transfer.atEnd(m_end);
  m_channel.setVisible(m_transfer.channel.has_value());
  if (m_transfer.channel)
    m_channel.entry.present(*m_transfer.channel);
  presentAxes();
  presentPattern();
}

void TransferInspector::presentAxes() {
  std::vector<document::Axis> axes = m_transfer.axes;
  const int ofSource = int(axes.size());
  axes.insert(axes.end(), m_transfer.targetAxes.begin(), m_transfer.targetAxes.end());
  const int count = int(axes.size());
  while (std::ssize(m_axes) < count)
    addAxisRow();
  for (QWidget *widget : m_axisHeader)
    widget->setVisible(count > 0);
  for (int axis = 0; axis < std::ssize(m_axes); ++axis) {
    const AxisRow &row = m_axes[axis];
    for (QWidget *widget : row.widgets)
      widget->setVisible(axis < count && (widget != row.remove || m_transfer.maxAxes > 0));
    if (axis >= count)
      continue;
    if (axis >= ofSource)
      row.name->setText(tr("To %1").arg(count - 1 - axis));
    else
      row.name->setText((count > ofSource ? tr("From %1") : "%1").arg(ofSource - 1 - axis));
    row.size.present(axes[axis].size);
    row.stride.present(axes[axis].stride);
  }
  m_addAxis->setVisible(count < m_transfer.maxAxes);
}

void TransferInspector::presentPattern() {
  AccessMap map(m_transfer);
  const QString buffer =
      m_transfer.buffer.empty() ? tr("one object") : toQString(m_transfer.buffer);
  if (map.startsAtOffset)
    m_caption->setText(tr("Access order in %1 from its offset").arg(counted(map.elements, "word")));
  else
    m_caption->setText((map.leavesBuffer ? tr("The pattern reaches outside %1 (%2)")
                                         : tr("Access order in %1 (%2)"))
                           .arg(buffer, describe(m_transfer.layout).replace(' ', QChar::Nbsp)));
  setTone(*m_caption, map.leavesBuffer ? Tone::Error : Tone::Muted);
  m_caption->setVisible(!map.order.empty());
  m_pattern->setMap(std::move(map), m_flowIndex);
}

/// The new dimension changes nothing yet: it restates a linear transfer, or has one step.
void TransferInspector::addAxis() {
  std::vector<edit::Step> steps = stepsOf(m_transfer);
  const std::int64_t length =
      m_transfer.length ? m_transfer.length->value : m_pattern->map().visits;
  if (steps.empty())
    steps.push_back({length, 1});
  else
    steps.insert(steps.begin(), {1, 1});
  emit editRequested(edit::SetAxes{m_transfer.location, std::move(steps), m_end});
}

void TransferInspector::removeAxis(int axis) {
  std::vector<edit::Step> steps = stepsOf(m_transfer);
  steps.erase(steps.begin() + axis);
  emit editRequested(edit::SetAxes{m_transfer.location, std::move(steps), m_end});
}

} // namespace sluice::widgets
