#pragma once

#include <stdbool.h>

/* Called between the pieces of long background work. It may wait; false abandons the work. */
typedef bool Pacer(void *context);
