#include "server/agent/recording/process_tree.h"

#include <unistd.h>

#include "server/agent/recording/system.h"
#include "server/host/proc_text.h"

typedef struct {
    pid_t pid, parent;
} Child;

/* The ids among the names in a folder. */
static GArray *ids_in(const char *folder) {
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(pid_t));
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        pid_t id = (pid_t)g_ascii_strtoull(name, NULL, 10);
        if (id)
            g_array_append_val(ids, id);
    }
    return ids;
}

/* 0 if the process has ended. */
static pid_t parent_of(pid_t pid) {
    ProcStat stat;
    return proc_stat(pid, &stat) ? stat.parent : 0;
}

/* It takes the same right as recording the process does, and fails for a zombie. */
static bool may_read(pid_t pid) {
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", pid);
    g_autofree char *program = g_file_read_link(link, NULL);
    return program != NULL;
}

static void add(ProcessTree *tree, pid_t pid) {
    if (g_hash_table_contains(tree->tids, GINT_TO_POINTER(pid)))
        return;
    g_autofree char *folder = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GArray) tids = ids_in(folder);
    for (unsigned i = 0; i < tids->len; i++)
        g_hash_table_add(tree->tids, GINT_TO_POINTER(g_array_index(tids, pid_t, i)));
    if (tids->len)
        g_array_append_val(tree->pids, pid);
}

ProcessTree process_tree_list(const pid_t *roots, size_t count) {
    ProcessTree tree = {g_array_new(FALSE, FALSE, sizeof(pid_t)), g_hash_table_new(NULL, NULL)};
    g_autoptr(GArray) all = ids_in("/proc");
    g_autofree Child *children = g_new(Child, all->len);
    for (unsigned i = 0; i < all->len; i++) {
        pid_t pid = g_array_index(all, pid_t, i);
        children[i] = (Child){pid, pid == getpid() ? 0 : parent_of(pid)};
    }
    for (size_t i = 0; i < count; i++)
        add(&tree, roots[i]);
    for (unsigned done = 0; done < tree.pids->len; done++)
        for (unsigned i = 0; i < all->len; i++)
            if (children[i].parent == g_array_index(tree.pids, pid_t, done) &&
                may_read(children[i].pid))
                add(&tree, children[i].pid);
    return tree;
}

void process_tree_clear(ProcessTree *tree) {
    g_array_unref(tree->pids);
    g_hash_table_unref(tree->tids);
}

bool process_tree_has_new_thread(const ProcessTree *tree, const ProcessTree *earlier) {
    GHashTableIter all;
    g_hash_table_iter_init(&all, tree->tids);
    for (void *tid; g_hash_table_iter_next(&all, &tid, NULL);)
        if (!g_hash_table_contains(earlier->tids, tid) &&
            running_system.task_exists(GPOINTER_TO_INT(tid)))
            return true;
    return false;
}
