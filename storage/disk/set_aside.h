/* The folder set-aside/, for files that the database cannot account for. The server overwrites and
 * deletes nothing there. `root` is the data folder's descriptor. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define SET_ASIDE_NAME "set-aside"

/* Moves a file there, under its name or, if that is taken, NAME.1 and so on. False with errno. */
bool set_aside(int root, int folder, const char *name);

/* Moves a file back, if it is there. */
bool set_aside_take_back(int root, int folder, const char *name);

typedef struct {
    unsigned files;
    uint64_t bytes;
} SetAsideSize;

SetAsideSize set_aside_measure(int root);
