#include "server/host/proc_text.h"

#include <glib.h>

char *proc_text(pid_t pid, const char *name) {
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    char *text = NULL;
    size_t size = 0;
    if (!g_file_get_contents(path, &text, &size, NULL))
        return g_strdup("");
    for (size_t i = 0; i < size; i++)
        if (!text[i])
            text[i] = '\n';
    return text;
}

/* The line is "PID (NAME) STATE PARENT ...", and the name may hold anything. */
bool proc_stat(pid_t pid, ProcStat *stat) {
    enum {
        STATE = 1,
        PARENT = 2,
        THREADS = 18,
        START_TIME = 20
    };
    g_autofree char *text = proc_text(pid, "stat");
    const char *name_end = strrchr(text, ')');
    g_auto(GStrv) fields = g_strsplit(name_end ? name_end : "", " ", START_TIME + 2);
    if (g_strv_length(fields) <= START_TIME)
        return false;
    *stat = (ProcStat){*fields[STATE], (pid_t)g_ascii_strtoull(fields[PARENT], NULL, 10),
                       g_ascii_strtoull(fields[THREADS], NULL, 10),
                       g_ascii_strtoull(fields[START_TIME], NULL, 10)};
    return true;
}
