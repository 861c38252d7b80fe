#include "widgets/transfers/AddTransferDialog.h"

#include "widgets/Theme.h"

#include <QDialogButtonBox>
#include <QRegularExpressionValidator>
#include <QtConcurrentRun>

namespace sluice::widgets {
namespace {

/// The tile lists run up each column in turn.
TileId tileAt(int index) { return {index / rowCount, index % rowCount}; }

void restrict(QLineEdit &field, const char *pattern) {
  field.setValidator(new QRegularExpressionValidator(QRegularExpression(pattern), &field));
}

} // namespace

AddTransferDialog::AddTransferDialog(document::SnapshotPtr snapshot, TileId from, TileId to,
                                     QWidget *parent)
    : QDialog(parent), m_snapshot(std::move(snapshot)) {
  setWindowTitle(tr("Add transfer"));
  setMinimumWidth(440);
  addEnd(tr("From"), m_from, from);
  addEnd(tr("To"), m_to, to);

  restrict(*m_name, "[A-Za-z_][A-Za-z0-9_]*");
  restrict(*m_shape, "[1-9][0-9]{0,8}( ?[x×] ?[1-9][0-9]{0,8}){0,3}");
  restrict(*m_depth, "[1-9][0-9]?");
  restrict(*m_objects, "[1-9][0-9]{0,8}");
  for (const auto &[type, bits] :
       {std::pair("i8", 8), {"i16", 16}, {"i32", 32}, {"bf16", 16}, {"f32", 32}})
    m_type->addItem(type, bits);
  const std::initializer_list<std::tuple<QString, QWidget *, QString>> rows{
      {tr("Name"), m_name, tr("The stem of the new buffers' and locks' names.")},
      {tr("Shape"), m_shape, tr("Of one object, such as 16x32.")},
      {tr("Element type"), m_type, {}},
      {tr("Buffers"), m_depth, tr("2 lets one fill while the other drains.")},
      {tr("Objects"), m_objects, tr("How many objects the host's buffer holds.")}};
  for (const auto &[title, field, help] : rows) {
    field->setObjectName(title);
    field->setToolTip(help);
    m_form->addRow(title, field);
  }
  m_form->addRow(m_obstacle);

  auto *buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
  m_add = buttons->addButton(tr("Add"), QDialogButtonBox::AcceptRole);
  m_add->setDefault(true);
  m_form->addRow(buttons);
  connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
  connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
  for (QLineEdit *field : std::initializer_list<QLineEdit *>{m_name, m_shape, m_depth, m_objects})
    connect(field, &QLineEdit::textEdited, this, &AddTransferDialog::refresh);
  connect(&m_proposing, &QFutureWatcherBase::finished, this, &AddTransferDialog::presentProposal);
  for (QWidget *later : std::initializer_list<QWidget *>{m_from.shares, m_to.shares, m_obstacle})
    m_form->setRowVisible(later, false);
  propose();
}

void AddTransferDialog::addEnd(const QString &title, const End &end, TileId tile) {
  for (int index = 0; index < m_snapshot->program.device.columns * rowCount; ++index)
    end.tile->addItem(titleOf(tileAt(index)));
  end.tile->setObjectName(title);
  end.tile->setCurrentIndex(tile.column * rowCount + tile.row);
  auto *row = new QHBoxLayout;
  row->addWidget(end.tile, 3);
  row->addWidget(end.channel, 2);
  m_form->addRow(title, row);
  m_form->addRow(QString(), end.shares);
  connect(end.tile, &QComboBox::activated, this, &AddTransferDialog::propose);
  connect(end.shares, &QCheckBox::clicked, this, &AddTransferDialog::refresh);
}

void AddTransferDialog::presentEnd(const End &end, ChannelId channel,
                                   std::optional<SourceLocation> partner, const QString &offer) {
  end.channel->clear();
  for (int index = 0; index < resourcesOf(channel.tile.kind()).channelsPerDirection; ++index)
    end.channel->addItem(QString("%1 %2").arg(titleOf(channel.direction)).arg(index));
  end.channel->setCurrentIndex(channel.index);
  const document::Transfer *other = partner ? m_snapshot->transferAt(*partner) : nullptr;
  end.shares->setChecked(other != nullptr);
  m_form->setRowVisible(end.shares, other != nullptr);
  if (other)
    end.shares->setText(
        withoutMnemonics(offer.arg(toQString(other->name.empty() ? other->buffer : other->name))));
}

void AddTransferDialog::propose() {
  // It reads the whole file. The watcher forgets a proposal that is still under way.
  m_proposing.setFuture(
      QtConcurrent::run([snapshot = m_snapshot, from = tileAt(m_from.tile->currentIndex()),
                         to = tileAt(m_to.tile->currentIndex())] {
        return document::proposeTransfer(*snapshot, from, to);
      }));
  m_proposal.reset();
  refresh();
}

void AddTransferDialog::presentProposal() {
  const Result<document::edit::Add> proposal = m_proposing.result();
  if (proposal)
    m_proposal = *proposal;
  m_obstacle->setText(proposal ? QString() : sentence(proposal.error().message));
  m_form->setRowVisible(m_obstacle, !m_proposal);
  const document::edit::Add add = m_proposal.value_or(document::edit::Add{});
  presentEnd(m_from, add.from, add.sendsFrom, tr("Send from the buffers that %1 fills"));
  presentEnd(m_to, add.to, add.receivesInto, tr("Fill the buffers that %1 sends"));
  if (m_proposal) {
    QStringList shape;
    for (const std::int64_t extent : add.layout.shape)
      shape << QString::number(extent);
    m_name->setText(toQString(add.name));
    m_shape->setText(shape.join('x'));
    const QString type = toQString(add.layout.elementType);
    if (m_type->findText(type) < 0)
      m_type->addItem(type, add.layout.elementBits);
    m_type->setCurrentText(type);
    m_depth->setValue(add.depth);
    m_objects->setValue(add.objects);
  }
  refresh();
}

void AddTransferDialog::refresh() {
  const auto isShim = [](const End &end) {
    return tileAt(end.tile->currentIndex()).kind() == TileKind::Shim;
  };
  const auto getsBuffers = [&](const End &end) { return !isShim(end) && !end.shares->isChecked(); };
  const bool shares = m_from.shares->isChecked() || m_to.shares->isChecked();
  const bool proposed = m_proposal.has_value();
  m_name->setEnabled(proposed);
  m_shape->setEnabled(proposed && !shares);
  m_type->setEnabled(proposed && !shares);
  m_depth->setEnabled(proposed && (getsBuffers(m_from) || getsBuffers(m_to)));
  m_objects->setEnabled(proposed && (isShim(m_from) || isShim(m_to)));
  m_add->setEnabled(m_proposal && m_name->hasAcceptableInput() && m_depth->hasAcceptableInput() &&
                    m_objects->hasAcceptableInput() && (shares || m_shape->hasAcceptableInput()));
}

document::edit::Add AddTransferDialog::transfer() const {
  document::edit::Add add = *m_proposal;
  add.name = m_name->text().toStdString();
  add.from.index = m_from.channel->currentIndex();
  add.to.index = m_to.channel->currentIndex();
  add.depth = m_depth->text().toInt();
  add.objects = m_objects->text().toInt();
  if (!m_from.shares->isChecked())
    add.sendsFrom.reset();
  if (!m_to.shares->isChecked())
    add.receivesInto.reset();
  if (m_shape->isEnabled()) {
    add.layout = {{}, m_type->currentText().toStdString(), m_type->currentData().toInt()};
    for (const QString &extent : m_shape->text().split(QRegularExpression("[x×]")))
      add.layout.shape.push_back(extent.toLongLong());
  }
  return add;
}

} // namespace sluice::widgets
