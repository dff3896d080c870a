/* Puts users' text into Markdown, where it stays text. */
#pragma once

#include "decoder/base/text.h"

/* A code span, cut to 120 characters. */
void markdown_code(GString *out, const char *text);

/* The same, for a table's cell. */
void markdown_cell_code(GString *out, const char *text);

/* `words` are Markdown already. */
void markdown_link(GString *out, const char *words, const char *url);
