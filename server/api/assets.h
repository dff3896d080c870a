/* The files of web/, compiled into the program by embed-assets.sh. */
#pragma once

typedef struct {
    const char *path; /* under web/; NULL ends the table */
    const char *start, *end;
} Asset;

extern const Asset assets[];
