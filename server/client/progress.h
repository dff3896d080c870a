/* One line of standard error that says what is going on. Nothing is shown unless that is a
 * terminal. Clear the line before printing anything else. */
#pragma once

#include <stdint.h>

void progress_status(const char *what);

/* May be called often: it redraws only a few times a second. */
void progress_bar(const char *what, uint64_t done, uint64_t total);

void progress_clear(void);
