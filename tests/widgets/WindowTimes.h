#pragma once

#include <QString>

/// Times what a user does in the main window, from the key or click until every view is painted.
namespace sluice::benchmark {

/// Prints a table of those gestures whose names contain `only`. `file` is a further design to open
/// and compare, or empty.
void measureWindow(const QString &only, const QString &file, int repetitions);

/// What the child process of the start-up measurement does: it starts as `sluice` does, opens the
/// file, and prints its CPU times once the views have painted that.
void paintOnce(const QString &file);

} // namespace sluice::benchmark
