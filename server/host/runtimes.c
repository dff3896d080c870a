#include "server/host/runtimes.h"

#include <unistd.h>

#include "decoder/base/text.h"

enum {
    TOOL_SECONDS = 30
};

const RuntimeSetup runtime_setups[RUNTIME_COUNT] = {
    [RUNTIME_JVM] =
        {
            .name = "jvm",
            .title = "Java",
            .program = "java",
            .program_pattern = "^java$",
            .version_option = "-fullversion", /* the launcher answers without starting a JVM */
            .oldest = VERSION(16, 0, 0),
            .oldest_text = "16",
            .variable = "JAVA_TOOL_OPTIONS",
            .value = "-XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions "
                     "-XX:+DumpPerfMapAtExit",
            .value_is_options = true,
            .chosen_pattern = "(?s)^(?=.*DumpPerfMapAtExit)(?=.*PreserveFramePointer)",
            .own_profiler = "start java with -XX:StartFlightRecording=settings=profile,"
                            "filename=app.jfr, then run `stackyard push app.jfr`",
            .conflicts = {{"-version\\b.*\\|\\s*(head|sed +-?n? *.?1|awk.*NR *== *1)",
                           "a script reads the first line of `java -version`, which "
                           "JAVA_TOOL_OPTIONS would change"}},
        },
    [RUNTIME_NODE] =
        {
            .name = "node",
            .title = "Node.js",
            .program = "node",
            .program_pattern = "^node(js)?$",
            .version_option = "--version",
            .oldest = VERSION(14, 0, 0),
            .oldest_text = "14",
            .variable = "NODE_OPTIONS",
            /* Plain --perf-basic-prof makes every version write a log in the current folder. */
            .value = "--perf-basic-prof-only-functions --interpreted-frames-native-stack",
            .value_is_options = true,
            .chosen_pattern = "--perf[-_](basic[-_])?prof",
            .own_profiler = "start node with --cpu-prof, then `stackyard push` its .cpuprofile",
        },
    [RUNTIME_PYTHON] =
        {
            .name = "python",
            .title = "Python",
            .program = "python3",
            .program_pattern = "^python([23](\\.\\d+t?)?)?$",
            .version_option = "-V",
            /* With a perf map every call uses the C stack, of which 3.12.2 allows 750 calls. */
            .oldest = VERSION(3, 12, 3),
            .oldest_text = "3.12.3",
            .variable = "PYTHONPERFSUPPORT",
            .value = "1",
            .chosen_pattern = "-X ?perf|PYTHON_PERF_JIT_SUPPORT=|PYTHONPERFSUPPORT=",
            .own_profiler = "run `py-spy record -f speedscope -o app.json -- python3 app.py`, then "
                            "`stackyard push app.json`",
            .conflicts = {{"setrecursionlimit", "the program raises its recursion limit, and with "
                                                "a perf map calls nest only about 5,000 deep"},
                          {"python[\\d.t]* +(-\\w+ +)*-[bBdOqsSuv]*[IE]",
                           "with -I or -E it ignores PYTHONPERFSUPPORT, and needs -X perf"}},
        },
};

const char *call_graph_option(CallGraph call_graph) {
    /* perf's default dump of 8 KiB cuts many real stacks. Only the used part has to be stored. */
    static const char *const options[] = {"-g", "--call-graph dwarf,16384",
                                          "--call-graph dwarf,32768"};
    return options[call_graph];
}

bool text_has_pattern(const char *text, const char *pattern) {
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

const RuntimeSetup *runtime_setup_named(const char *name) {
    for (RuntimeKind kind = 0; kind < RUNTIME_COUNT; kind++)
        if (g_strcmp0(name, runtime_setups[kind].name) == 0)
            return &runtime_setups[kind];
    return NULL;
}

const RuntimeSetup *runtime_setup_of_program(const char *path) {
    for (RuntimeKind kind = 0; kind < RUNTIME_COUNT; kind++)
        if (text_has_pattern(path_base_name(path), runtime_setups[kind].program_pattern))
            return &runtime_setups[kind];
    return NULL;
}

static void limit_time(G_GNUC_UNUSED gpointer unused) {
    alarm(TOOL_SECONDS);
}

char *runtime_run_tool(const char *const *words, bool *succeeded) {
    static const char *const unset[] = {"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS",
                                        "NODE_OPTIONS"};
    g_auto(GStrv) environment = g_get_environ();
    for (size_t i = 0; i < G_N_ELEMENTS(unset); i++)
        environment = g_environ_unsetenv(environment, unset[i]);
    g_autofree char *output = NULL, *errors = NULL;
    int status = 0;
    bool ran = g_spawn_sync(NULL, (char **)words, environment, G_SPAWN_DEFAULT, limit_time, NULL,
                            &output, &errors, &status, NULL);
    if (succeeded)
        *succeeded = ran && status == 0;
    return ran ? g_strconcat(output, errors, NULL) : NULL;
}

unsigned runtime_version(const RuntimeSetup *setup, const char *path) {
    g_autofree char *answer =
        runtime_run_tool((const char *[]){path, setup->version_option, NULL}, NULL);
    g_autoptr(GRegex) pattern =
        g_regex_new("(?:version \"|^v|^Python )(\\d{1,3})(?:\\.(\\d{1,3}))?(?:\\.(\\d{1,3}))?",
                    G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!answer || !g_regex_match(pattern, answer, 0, &match))
        return 0;
    unsigned version = 0;
    for (int part = 1; part <= 3; part++) {
        g_autofree char *digits = g_match_info_fetch(match, part);
        version = version * 1000 + (digits ? (unsigned)g_ascii_strtoull(digits, NULL, 10) : 0);
    }
    return version;
}
