#pragma once

#include "engine/program/ProblemKinds.h"
