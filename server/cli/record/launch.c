#include "server/cli/record/launch.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "decoder/symbols/jit/jit_map.h"
#include "server/cli/common/cli.h"
#include "server/cli/record/node_logs.h"
#include "server/cli/record/survey.h"
#include "server/host/running_process.h"

#define MARK_VARIABLE "STACKYARD_RECORDING"
/* A script may pick a JVM that does not know the options, and would refuse to start. */
#define FOR_ANY_JVM "-XX:+IgnoreUnrecognizedVMOptions "
#define FIRST_NODE_WITH_LOGS VERSION(23, 0, 0)

GOptionEntry runtime_option(char **value) {
    return (GOptionEntry){
        .long_name = "runtime",
        .arg = G_OPTION_ARG_STRING,
        .arg_data = value,
        .description = "Have jvm, node, python or none write a perf map (those that it finds)",
        .arg_description = "NAME"};
}

bool runtime_option_check(const char *value) {
    return !value || runtime_setup_named(value) || g_str_equal(value, RUNTIME_NONE) ||
           !cli_usage_error("--runtime: \"%s\" is not jvm, node, python or none", value);
}

/* Ours come first, so that the user's own override them. */
static char *joined_value(const RuntimeSetup *setup, const char *prefix, const char *own) {
    bool keeps = own && *own && setup->value_is_options;
    return g_strconcat(prefix, setup->value, keeps ? " " : "", keeps ? own : "", NULL);
}

static void insert_words(Launch *launch, unsigned before, char **words) {
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    for (unsigned i = 0; launch->command[i]; i++) {
        if (i == before)
            g_strv_builder_addv(all, (const char **)words);
        g_strv_builder_add(all, launch->command[i]);
    }
    if (before == g_strv_length(launch->command))
        g_strv_builder_addv(all, (const char **)words);
    g_strfreev(launch->command);
    launch->command = g_strv_builder_end(all);
}

/* The value goes in the command only if `env` there would replace ours. An inherited one may hold
 * secrets, and the command is shown with the profile. */
static void set_variable(Launch *launch, unsigned program, const RuntimeSetup *setup,
                         const char *prefix) {
    g_autofree char *start = g_strconcat(setup->variable, "=", NULL);
    const char *own = NULL;
    for (unsigned i = 0; i < program; i++) {
        const char *word = launch->command[i];
        if (g_str_has_prefix(word, start))
            own = word + strlen(start);
        else if (text_has_pattern(word, "^(-i?|--ignore-environment)$") ||
                 g_str_has_suffix(word, setup->variable))
            own = "";
    }
    g_autofree char *value = joined_value(setup, prefix, own ? own : g_getenv(setup->variable));
    g_autofree char *assignment = g_strconcat(start, value, NULL);
    if (own)
        insert_words(launch, program, (char *[]){"/usr/bin/env", assignment, NULL});
    else
        g_setenv(setup->variable, value, TRUE);
}

static bool is_users_choice(const Survey *survey, const RuntimeSetup *setup) {
    GString *text = g_string_new(survey->text->str);
    const char *const names[] = {setup->variable, "PYTHON_PERF_JIT_SUPPORT"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_getenv(names[i]))
            g_string_append_printf(text, "%s=%s\n", names[i], g_getenv(names[i]));
    bool chosen = text_has_pattern(text->str, setup->chosen_pattern);
    g_string_free(text, TRUE);
    return chosen;
}

/* Why the runtime is better left alone, for the caller to free; or NULL. */
static char *find_obstacle(const Survey *survey, RuntimeKind kind) {
    const RuntimeSetup *setup = &runtime_setups[kind];
    const char *found = survey->programs[kind];
    g_autofree char *path = *found ? g_strdup(found) : g_find_program_in_path(setup->program);
    unsigned version = path ? runtime_version(setup, path) : 0;
    /* A script may run another JVM than the one that we found. */
    bool is_certain = kind != RUNTIME_JVM || survey->direct == setup;
    if (is_certain && version < setup->oldest && (version || survey->direct == setup))
        return g_strdup_printf("%s is not version %s or later", path, setup->oldest_text);
    if (version && version < setup->oldest)
        cli_say("%s writes no perf map. If that is the one that runs, %s", path,
                setup->own_profiler);
    if (kind == RUNTIME_NODE && version >= FIRST_NODE_WITH_LOGS && access(".", W_OK) != 0)
        return g_strdup("in a folder where it cannot write, it would print a log in its output");
    for (size_t i = 0; i < G_N_ELEMENTS(setup->conflicts) && setup->conflicts[i].pattern; i++)
        if (text_has_pattern(survey->text->str, setup->conflicts[i].pattern))
            return g_strdup(setup->conflicts[i].reason);
    return NULL;
}

/* Whether the runtime will write a perf map. */
static bool arrange(Launch *launch, const Survey *survey, RuntimeKind kind, bool forced) {
    const RuntimeSetup *setup = &runtime_setups[kind];
    if (is_users_choice(survey, setup))
        return true;
    g_autofree char *obstacle = forced ? NULL : find_obstacle(survey, kind);
    if (obstacle) {
        cli_say("%s functions will have no names, because %s. Instead, %s", setup->title, obstacle,
                setup->own_profiler);
        return false;
    }
    launch->arranged[kind] = true;
    unsigned program = survey->program + g_strv_length(launch->command) -
                       survey->word_count; /* it may have moved */
    if (kind == RUNTIME_JVM && survey->direct == setup && !forced) {
        /* A JVM announces JAVA_TOOL_OPTIONS on standard error. */
        g_auto(GStrv) options = g_strsplit(setup->value, " ", 0);
        insert_words(launch, program + 1, options);
        cli_say("for Java functions, adding %s", setup->value);
        return true;
    }
    set_variable(launch, program, setup, kind == RUNTIME_JVM ? FOR_ANY_JVM : "");
    cli_say("for %s functions, adding %s='%s'", setup->title, setup->variable, setup->value);
    if (kind == RUNTIME_JVM) {
        g_autofree char *mark = g_uuid_string_random();
        g_setenv(MARK_VARIABLE, mark, TRUE);
        launch->mark = g_strconcat(MARK_VARIABLE "=", mark, NULL);
    }
    return true;
}

Launch launch_arrange(char **command, const char *runtime) {
    Launch launch = {g_strdupv(command), .call_graph = CALL_GRAPH_DWARF,
                     .pids = g_hash_table_new(NULL, NULL), .started = time(NULL)};
    if (!*command)
        return launch;
    g_auto(Survey) survey = survey_command(command);
    launch.program = command[survey.program];
    for (RuntimeKind kind = 0; kind < RUNTIME_COUNT; kind++) {
        const RuntimeSetup *setup = &runtime_setups[kind];
        bool wanted = runtime ? g_str_equal(runtime, setup->name) : survey.programs[kind] != NULL;
        if (!wanted || !arrange(&launch, &survey, kind, runtime != NULL))
            continue;
        /* A JVM's many threads would fill perf's buffers with stack dumps. But a script may also
         * run native code, which needs those. */
        bool only_jvm = kind == RUNTIME_JVM && survey.direct == setup;
        launch.call_graph = only_jvm ? CALL_GRAPH_FRAME_POINTERS : CALL_GRAPH_DEEP_DWARF;
    }
    return launch;
}

void launch_clear(Launch *launch) {
    g_strfreev(launch->command);
    g_clear_pointer(&launch->pids, g_hash_table_unref);
    g_free(launch->mark);
}

void launch_finish(const Launch *launch) {
    if (launch->arranged[RUNTIME_NODE])
        node_logs_remove(launch->started);
    g_autoptr(GArray) pids = launch->mark ? running_pids_with(launch->mark) : NULL;
    for (unsigned i = 0; pids && i < pids->len; i++) {
        g_autoptr(RunningProcess) process = running_process_new(g_array_index(pids, pid_t, i));
        /* One that is ending writes its map itself, and the upload warns of any that is missing. */
        if (process)
            running_process_update_map(process, NULL);
    }
}

void launch_remove_maps(const Launch *launch) {
    if (!memchr(launch->arranged, true, sizeof launch->arranged))
        return;
    GHashTableIter all;
    g_hash_table_iter_init(&all, launch->pids);
    for (gpointer key; g_hash_table_iter_next(&all, &key, NULL);) {
        pid_t pid = GPOINTER_TO_INT(key);
        g_autofree char *path = g_strdup_printf(JIT_MAP_FORMAT, pid);
        if (pid > 0 && kill(pid, 0) != 0 && errno == ESRCH)
            unlink(path);
    }
}
