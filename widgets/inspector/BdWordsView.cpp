#include "widgets/inspector/BdWordsView.h"

#include "engine/document/Snapshot.h"
#include "engine/program/BdValues.h"
#include "widgets/Theme.h"

#include <QHeaderView>
#include <QScrollBar>

namespace sluice::widgets {
namespace {

/// Of the BDs that the selected op becomes: the last written by the cursor, or else the first.
const sim::BdVersion *selectedBd(const ViewState &state) {
  if (!state.snapshot())
    return nullptr;
  const sim::Trace &trace = state.snapshot()->trace;
  const Selection &selection = state.selection();
  // A raw BD is written by one command and patched by the next.
  const document::Transfer *transfer = transferOf(selection, *state.snapshot());
  const auto isSelected = [&](SourceLocation location) {
    return location == selection.location ||
           (transfer && location >= transfer->location && location.line <= transfer->lastLine &&
            transfer->kind == document::Transfer::Kind::Raw);
  };
  const sim::BdVersion *found = nullptr;
  for (const sim::BdVersion &version : trace.bds) {
    const sim::CommandRun &write = trace.step(version.writtenBy);
    if (found && write.began > state.cursor())
      break;
    if (selection.location.line > 0 && isSelected(write.command->location) &&
        selection.tile.value_or(version.tile) == version.tile &&
        (!found || write.began > trace.step(found->writtenBy).began))
      found = &version;
  }
  return found;
}

QTreeWidgetItem *fieldItem(const BdFieldInfo &info, TileKind kind, std::int64_t value, Chip chip,
                           const Theme &theme) {
  const FieldPlace place = info.placeOn(kind);
  const FieldLimits limits = limitsOf(info.field, kind, chip);
  auto *item = new QTreeWidgetItem({toQString(info.key), QString::number(value),
                                    place.high == place.low
                                        ? QString::number(place.low)
                                        : QString("%1:%2").arg(place.high).arg(place.low)});
  const QColor colour = !limits.contains(value)   ? theme.error
                        : value == info.resting() ? theme.mutedText
                                                  : theme.text;
  for (int column = 0; column < item->columnCount(); ++column) {
    item->setForeground(column, column == 2 ? theme.mutedText : colour);
    item->setToolTip(column, BdWordsView::tr("The %1: %2 to %3%4")
                                 .arg(toQString(info.name))
                                 .arg(limits.least)
                                 .arg(limits.most)
                                 .arg(info.unit == BdFieldInfo::Unit::Word ? " words" : ""));
  }
  return item;
}

} // namespace

BdWordsView::BdWordsView(ViewState &state, QWidget *parent) : QWidget(parent), m_state(state) {
  m_title->setMargin(8);
  m_title->setAlignment(Qt::AlignTop);
  m_words->setHeaderLabels({tr("Field"), tr("Value"), tr("Bits")});
  m_words->setRootIsDecorated(false);
  m_words->setIndentation(10);
  m_words->header()->setStretchLastSection(false);
  m_words->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
  m_words->header()->setSectionResizeMode(0, QHeaderView::Stretch);
  QVBoxLayout *column = tightColumn(this);
  column->addWidget(m_title);
  column->addWidget(m_words, 1);
  for (const auto change :
       {&ViewState::snapshotChanged, &ViewState::selectionChanged, &ViewState::cursorChanged})
    connect(&state, change, this, &BdWordsView::refresh);
}

void BdWordsView::showEvent(QShowEvent * /*event*/) { refresh(); }

void BdWordsView::refresh() {
  if (!isVisible())
    return;
  const int scrolled = m_words->verticalScrollBar()->value();
  m_words->clear();
  const sim::BdVersion *version = selectedBd(m_state);
  m_words->setVisible(version != nullptr);
  setTone(*m_title, version ? Tone::Heading : Tone::Muted);
  if (!version) {
    m_title->setText(tr("Select a transfer to see the registers of its BD."));
    return;
  }
  m_title->setText(version->id >= firstOverflowBdId
                       ? tr("%1, a BD with no ID").arg(titleOf(version->tile))
                       : tr("%1 BD %2").arg(titleOf(version->tile)).arg(raw(version->id)));

  const Theme theme(palette());
  const TileKind kind = version->tile.kind();
  const Chip chip = m_state.snapshot()->program.device.chip;
  const BdValues values(version->tile, *version->bd);
  const bool encodable = !checkLimits(chip, version->tile, *version->bd) &&
                         version->bd->next.value_or(BdId{}) < firstOverflowBdId;
  const BdWords words = encodable ? encodeBd(version->tile, *version->bd) : BdWords{};
  QFont bold = font();
  bold.setWeight(QFont::DemiBold);
  for (int word = 0; word < bdWordCount(kind); ++word) {
    auto *item = new QTreeWidgetItem(
        m_words, {tr("Word %1").arg(word),
                  encodable ? QString("0x%1").arg(words[word], 8, 16, QChar('0')) : QString()});
    item->setFont(0, bold);
    item->setFont(1, QFontDatabase::systemFont(QFontDatabase::FixedFont));
    for (const BdFieldInfo &info : bdFields)
      if (info.existsOn(kind) && info.placeOn(kind).word == word)
        item->addChild(fieldItem(info, kind, values[info.field], chip, theme));
  }
  m_words->expandAll();
  m_words->doItemsLayout();
  m_words->verticalScrollBar()->setValue(scrolled);
}

} // namespace sluice::widgets
