/* The folder set-aside/, for files that the database cannot account for. The server overwrites and
 * deletes nothing there. For storage/ only. */
#pragma once

#include "storage/store.h"

#define SET_ASIDE_NAME "set-aside"

/* Moves a file there, under its name or, if that is taken, NAME.1 and so on. False with errno. */
bool set_aside(Store *store, int folder, const char *name);

/* Moves a file back, if it is there. */
bool set_aside_take_back(Store *store, int folder, const char *name);

/* Measures it again, as its files may be removed at any time. Gives their number. */
unsigned set_aside_measure(Store *store);
