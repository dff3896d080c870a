#pragma once

#include "server/api/api.h"
#include "server/api/common/sources.h"
