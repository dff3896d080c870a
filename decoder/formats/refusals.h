/* Other tools' files that users send and that give no whole, weighted stacks in a form that
 * stackyard reads. Many have lines that end in numbers, so they are told apart before any reader
 * guesses. JSON files are known by their keys instead: see json/. */
#pragma once

#include "decoder/base/cursor.h"

typedef struct Refusal Refusal;

/* Whether `head` is the start of such a file, whatever a reader might make of it. */
bool refusal_is_certain(Cursor head);

/* For input that no reader recognises: which such file it is, or NULL. The result is static. */
const Refusal *refusal_of(Cursor head);

/* Fails with the file's name and what to record instead. `subject` starts the message, as "the
 * input is" does. */
bool refusal_fail(const Refusal *refusal, const char *subject, GError **error);
