#pragma once

#include "plain.h"

#include <QtWidgets>

#include <random>
