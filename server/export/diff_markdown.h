#pragma once

#include "decoder/base/text.h"

/* A comparison for a pull request. It works from the `diff` route's JSON, with every row, so that
 * the command that fetched that can both print it and judge it. */
GString *diff_to_markdown(const json_t *diff);

/* Adds the last part, the link to the dashboard, for a reply that had no `url` yet. */
void diff_markdown_add_link(GString *out, const char *url);
