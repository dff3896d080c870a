#pragma once

#include "server/api/common/source_folders.h"
