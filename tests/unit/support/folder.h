#pragma once

/* Removes a folder and all that is in it. */
void remove_tree(const char *path);
