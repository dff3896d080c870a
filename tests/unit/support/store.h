/* Archives in temporary folders. */
#pragma once

#include "storage/store.h"

/* The running test's own archive, which is empty at first and goes when the program ends. */
Store *open_store(void);
