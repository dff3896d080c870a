/* The former home of this header. */
#pragma once

#include "storage/catalog/originals.h"
