#include "server/cli/record/targets.h"

#include <unistd.h>

#include "server/cli/common/cli.h"
#include "server/cli/record/launch.h"
#include "server/host/running_process.h"

/* A JVM that gave no version, or an old one, has already been explained. */
static bool may_have_map(const RunningProcess *process) {
    const RuntimeSetup *jvm = &runtime_setups[RUNTIME_JVM];
    return process->runtime &&
           (runtime_setup_named(process->runtime->name) != jvm || process->version >= jvm->oldest);
}

Targets targets_inspect(const char *tasks, const char *runtime) {
    Targets targets = {g_ptr_array_new_with_free_func((GDestroyNotify)running_process_free)};
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_auto(GStrv) ids = g_strsplit(tasks ? tasks : "", ",", 0);
    for (char **id = ids; *id; id++) {
        g_autoptr(RunningProcess) process =
            running_process_new((pid_t)g_ascii_strtoull(*id, NULL, 10));
        if (!process || !g_hash_table_add(seen, GINT_TO_POINTER(process->pid)))
            continue;
        if (!targets.name)
            targets.name = g_strdup(process->name);
        if (g_strcmp0(runtime, RUNTIME_NONE) == 0)
            process->runtime = NULL;
        g_autofree char *advice = NULL;
        CallGraph call_graph = running_process_examine(process, &advice);
        targets.call_graph = MAX(targets.call_graph, call_graph);
        if (advice)
            cli_say("%s (%d): %s", process->name, process->pid, advice);
        if (may_have_map(process))
            g_ptr_array_add(targets.processes, g_steal_pointer(&process));
    }
    if (!targets.name)
        targets.call_graph = CALL_GRAPH_DWARF;
    return targets;
}

void targets_clear(Targets *targets) {
    g_ptr_array_unref(targets->processes);
    g_free(targets->name);
}

void targets_finish(const Targets *targets) {
    for (unsigned i = 0; i < targets->processes->len; i++) {
        RunningProcess *process = targets->processes->pdata[i];
        g_autoptr(RunningProcess) now = running_process_new(process->pid);
        g_autoptr(GError) error = NULL;
        bool has_ended = !now || !now->runtime;
        if (!has_ended && !running_process_update_map(process, &error))
            cli_say("%s (%d): there is no new perf map, because %s", process->name, process->pid,
                    error->message);
    }
}

void targets_remove_copies(const Targets *targets) {
    for (unsigned i = 0; i < targets->processes->len; i++) {
        const RunningProcess *process = targets->processes->pdata[i];
        if (process->map_copy)
            unlink(process->map_copy);
    }
}
