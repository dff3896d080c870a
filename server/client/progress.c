#include "server/client/progress.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "decoder/base/text.h"

#define ERASE_LINE "\r\033[K"

enum {
    BAR_WIDTH = 20,
    USUAL_COLUMNS = 80,
    REDRAW_MICROSECONDS = 100000,
};

static int64_t drawn_at; /* 0 while the line is empty */

/* A line that wraps could not be erased. */
static long usable_columns(void) {
    struct winsize window;
    bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col;
    return (known ? window.ws_col : USUAL_COLUMNS) - 1;
}

void progress_status(const char *what) {
    if (!isatty(STDERR_FILENO) || g_strcmp0(g_getenv("TERM"), "dumb") == 0)
        return;
    g_autofree char *line = text_clean(what, strlen(what));
    char *end = line;
    for (long left = usable_columns(); *end; end = g_utf8_next_char(end))
        if ((left -= g_unichar_iswide(g_utf8_get_char(end)) ? 2 : 1) < 0)
            break;
    fprintf(stderr, ERASE_LINE "%.*s", (int)(end - line), line);
    drawn_at = g_get_monotonic_time();
}

void progress_bar(const char *what, uint64_t done, uint64_t total) {
    if (drawn_at && g_get_monotonic_time() - drawn_at < REDRAW_MICROSECONDS)
        return;
    double share = total ? (double)done / (double)total : 1;
    g_autofree char *filled = g_strnfill((size_t)(share * BAR_WIDTH), '#');
    g_autofree char *size = g_format_size(total);
    g_autofree char *line = g_strdup_printf("[%-*s] %3d%% of %s  %s", BAR_WIDTH, filled,
                                            (int)(share * 100), size, what);
    progress_status(line);
}

void progress_clear(void) {
    if (drawn_at)
        fputs(ERASE_LINE, stderr);
    drawn_at = 0;
}
