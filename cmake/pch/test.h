#pragma once

#include "qt.h"

#include <QSignalSpy>
#include <QTest>
