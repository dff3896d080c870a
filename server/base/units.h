/* Amounts as users write them, in options and in parameters. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool parse_size(const char *text, uint64_t *bytes);  /* such as 512M */
bool parse_age(const char *text, uint64_t *seconds); /* such as 90s or 7d */
