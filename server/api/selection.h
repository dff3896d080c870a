#pragma once

#include "server/api/api.h"
#include "server/api/common/selection.h"
