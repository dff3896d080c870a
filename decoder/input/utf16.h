/* UTF-16 text, as Windows PowerShell's `>` saves it. */
#pragma once

#include "decoder/base/cursor.h"
#include "decoder/input/window.h"

/* Whether `head` starts with a little- or big-endian byte-order mark. */
bool is_utf16(Cursor head);

/* Whether UTF-16 holds a NUL character, which no text does. */
bool utf16_is_binary(Cursor head);

/* A source that converts `input` to UTF-8. is_utf16 must accept its start. Invalid code units
 * become U+FFFD. Borrows `input`. */
Source *utf16_to_utf8(Window *input);
