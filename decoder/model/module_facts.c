#include "decoder/model/module_facts.h"

static const Runtime runtimes[] = {
    {"jvm",
     {"libjvm.so*"},
     "run `jcmd PID Compiler.perfmap` while the JVM still runs, or start it with "
     "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit; its stacks also need "
     "-XX:+PreserveFramePointer"},
    {"node",
     {"node", "nodejs", "libnode.so*"},
     "start node with --perf-basic-prof and record again"},
    {"python",
     {"python3*", "libpython3*"},
     "start Python 3.12 or later with -X perf and record again"},
    {"ruby", {"ruby*", "libruby*"}, "start Ruby 3.3 or later with --yjit-perf and record again"},
    {"dotnet", {"libcoreclr.so*"}, "start .NET with DOTNET_PerfMapEnabled=1 and record again"},
};

static json_t *member_object(json_t *parent, const char *key) {
    if (!json_object_get(parent, key))
        json_object_set_new(parent, key, json_object());
    return json_object_get(parent, key);
}

void module_fact_set(Profile *profile, const Module *module, const char *fact, const char *value) {
    json_t *all = member_object(profile->details, MODULE_FACTS);
    json_object_set_new(member_object(all, profile_text(profile, module->path)), fact,
                        json_string(value));
}

const json_t *module_facts(const Profile *profile, const Module *module) {
    return json_object_get(json_object_get(profile->details, MODULE_FACTS),
                           profile_text(profile, module->path));
}

bool path_is_packaged(const char *path) {
    return (g_str_has_prefix(path, "/usr/") && !g_str_has_prefix(path, "/usr/local/")) ||
           g_str_has_prefix(path, "/lib") || g_str_has_prefix(path, "/bin/") ||
           g_str_has_prefix(path, "/sbin/");
}

const Runtime *runtime_of_file(const char *base_name) {
    for (size_t i = 0; i < G_N_ELEMENTS(runtimes); i++)
        for (size_t j = 0; j < G_N_ELEMENTS(runtimes[i].files) && runtimes[i].files[j]; j++)
            if (name_matches(runtimes[i].files[j], base_name))
                return &runtimes[i];
    return NULL;
}

const char *perf_map_advice(const json_t *facts) {
    for (size_t i = 0; i < G_N_ELEMENTS(runtimes); i++)
        if (g_strcmp0(runtimes[i].name, module_fact(facts, FACT_RUNTIME)) == 0)
            return runtimes[i].how;
    return "have the runtime write a perf map, as `node --perf-basic-prof`, `python3 -X perf` and "
           "`jcmd PID Compiler.perfmap` do";
}
