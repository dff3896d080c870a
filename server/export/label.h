/* Names shortened to fit a box. */
#pragma once

/* In cells of a monospaced font. */
long label_width(const char *text);

/* `text` without the end that does not fit in `room` cells, for the caller to free. */
char *label_cut(const char *text, long room);

/* The same for a function, which first loses its template arguments, then its outer scopes. */
char *label_for_function(const char *name, long room);
