#include "widgets/chrome/Card.h"

#include "widgets/chrome/Controls.h"

#include <QEvent>

namespace sluice::widgets {

Card::Card(const QString &name, QWidget *parent)
    : QDockWidget(name, parent), m_enlarge(button({}, this, [this] { emit enlargeToggled(); })) {
  setObjectName(name);
  m_tabs->setDrawBase(false);
  m_tabs->setExpanding(false);
  m_tabs->setUsesScrollButtons(false);
  m_tabs->setElideMode(Qt::ElideRight);
  m_tabs->setFocusPolicy(Qt::TabFocus);

  auto *header = new QFrame;
  header->setObjectName("cardHeader");
  m_header = new QHBoxLayout(header);
  m_header->setContentsMargins(4, 0, 6, 0);
  m_header->setSpacing(4);
  m_header->addWidget(m_tabs, 0, Qt::AlignBottom);
  m_header->addStretch();
  m_header->addWidget(m_enlarge);
  m_enlarge->setFlat(true);
  m_enlarge->setFocusPolicy(Qt::TabFocus);
  m_enlarge->hide();
  header->installEventFilter(this);
  setTitleBarWidget(header);

  m_pages->setObjectName("cardBody");
  // Docks that expand keep their proportions when the window is resized.
  m_pages->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
  setWidget(m_pages);
  connect(m_tabs, &QTabBar::currentChanged, m_pages, &QStackedWidget::setCurrentIndex);
}

void Card::addPage(const QString &title, QWidget *page) {
  m_pages->addWidget(page);
  m_tabs->addTab(withoutMnemonics(title));
  // A lone tab is only a title, and passes drags on to the dock.
  m_tabs->setAttribute(Qt::WA_TransparentForMouseEvents, m_tabs->count() == 1);
}

void Card::setPageTitle(QWidget *page, const QString &title) {
  // Even the same text would have the docks laid out and painted anew.
  if (const int index = m_pages->indexOf(page); m_tabs->tabText(index) != withoutMnemonics(title))
    m_tabs->setTabText(index, withoutMnemonics(title));
}

void Card::showPage(QWidget *page) {
  m_tabs->setCurrentIndex(m_pages->indexOf(page));
  show();
  raise();
}

void Card::addControl(QWidget *control) { m_header->insertWidget(m_header->count() - 1, control); }

void Card::setEnlarged(bool enlarged) {
  m_enlarge->setIcon(QIcon(enlarged ? ":/icons/shrink.svg" : ":/icons/enlarge.svg"));
  m_enlarge->setAccessibleName(enlarged ? tr("Show all panels")
                                        : tr("Enlarge %1").arg(windowTitle()));
  m_enlarge->setToolTip(m_enlarge->accessibleName());
  m_enlarge->show();
}

bool Card::eventFilter(QObject *watched, QEvent *event) {
  if (event->type() != QEvent::MouseButtonDblClick || isFloating())
    return QDockWidget::eventFilter(watched, event);
  emit enlargeToggled();
  return true;
}

} // namespace sluice::widgets
