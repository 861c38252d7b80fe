#include "app/window/MainWindow.h"

#include <QApplication>
#include <QCommandLineParser>

int main(int argc, char **argv) {
  const QApplication application(argc, argv);
  QApplication::setOrganizationName("sluice");
  QApplication::setApplicationName("sluice");
  QApplication::setApplicationDisplayName("Sluice");
  QApplication::setApplicationVersion(SLUICE_VERSION);
  QApplication::setDesktopFileName("sluice");

  QCommandLineParser parser;
  parser.setApplicationDescription(
      "Edits, simulates and debugs the DMA schedules of Ryzen AI NPUs.");
  parser.addHelpOption();
  parser.addVersionOption();
  parser.addPositionalArgument("FILE", "IR, a TXN, a PDI, an xclbin or aiecc's .prj folder.",
                               "[FILE...]");
  parser.process(application);

  sluice::window::MainWindow window(sluice::device::Host::current());
  window.recoverDocuments();
  for (const QString &path : parser.positionalArguments())
    window.open(path);
  window.show();
  return QApplication::exec();
}
