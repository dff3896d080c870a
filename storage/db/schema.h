/* The SQL of each format of the database. */
#pragma once

enum {
    NEWEST_FORMAT = 2
};

/* Script N takes the database from user_version N to N + 1. A released script never changes. */
extern const char *const schema_scripts[NEWEST_FORMAT];
