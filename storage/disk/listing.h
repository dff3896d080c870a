#pragma once

#include <glib.h>

/* The names of what a folder holds, other than folders. Empty for the descriptor -1. */
GPtrArray *folder_names(int folder);
