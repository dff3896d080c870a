/* UTF-16 text, as Windows PowerShell's `>` saves it. */
#pragma once

#include "decoder/base/cursor.h"
#include "decoder/input/window.h"

/* Whether it starts with a byte-order mark of either order. */
bool is_utf16(Cursor head);

/* Whether UTF-16 holds a NUL character, which no text does. */
bool utf16_is_binary(Cursor head);

/* A stream of `input` as UTF-8. It must start as is_utf16 wants, and is borrowed. What is no
 * character becomes U+FFFD. */
Source *utf16_to_utf8(Window *input);
