#include "server/api/supply.h"

#include "decoder/model/module_facts.h"
#include "server/base/json_member.h"
#include "server/base/shell.h"
#include "server/http/access.h"
#include "storage/catalog/module_facts.h"

#define ON_YOUR_WORD                                                                               \
    "The fix takes your word for the file: run it on the recording machine, and only if the file " \
    "is unchanged"

typedef struct {
    const Request *request;
    const char *profile_id, *path;
    const char *build_id; /* may be NULL */
    const json_t *facts;  /* may be NULL */
} Lack;

typedef struct {
    const char *needs;
    char *command;
    char *advice; /* a sentence, or NULL */
} Supply;

static void supply_clear(Supply *supply) {
    g_free(supply->command);
    g_free(supply->advice);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Supply, supply_clear)

static const char *token_option(const Request *request, Role needed) {
    bool needs_token = request->access->team && request->access->anonymous < needed;
    return needs_token ? "--oauth2-bearer \"$STACKYARD_TOKEN\" " : "";
}

/* `file` is a word of the shell, quoted already. It goes to the symbol store if it has a build-id,
 * and is attached otherwise. */
static char *send_word(const Lack *lack, const char *file) {
    const char *base = lack->request->base_url;
    g_autofree char *escaped = g_uri_escape_string(lack->path, "/", FALSE);
    g_autofree char *url = lack->build_id ? g_strconcat(base, "/", NULL)
                                          : g_strdup_printf("%s/api/v1/profiles/%s/files?path=%s",
                                                            base, lack->profile_id, escaped);
    g_autofree char *quoted_url = shell_word(url);
    bool may_look_like_a_pattern = strpbrk(file, "[]{}$") != NULL;
    return g_strdup_printf("curl %s%s-T %s %s", token_option(lack->request, ROLE_UPLOAD),
                           may_look_like_a_pattern ? "-g " : "", file, quoted_url);
}

static char *send_recorded_file(const Lack *lack) {
    g_autofree char *file = shell_word(lack->path);
    return send_word(lack, file);
}

static char *send_if(const char *condition, const char *send, const char *otherwise) {
    g_autofree char *quoted = g_shell_quote(otherwise);
    return g_strdup_printf("if %s; then %s; else echo %s >&2; false; fi", condition, send, quoted);
}

static Supply supply_kernel(const Lack *lack) {
    if (module_fact(lack->facts, FACT_HIDDEN))
        return (Supply){"kallsyms",
                        g_strdup("sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1"),
                        g_strdup("The kernel hid its addresses from perf, so no file can name "
                                 "them: record again after the fix")};
    g_autofree char *send = send_word(&(Lack){lack->request, lack->profile_id, KALLSYMS_PATH}, "-");
    return (Supply){"kallsyms", g_strconcat("sudo cat " KALLSYMS_PATH " | ", send, NULL),
                    g_strdup(ON_YOUR_WORD ". As root, leave out sudo")};
}

/* The recording has the path of a jitdump and of what `perf inject` made of one, but a perf map is
 * written only on request. */
static Supply supply_jit(const Lack *lack) {
    g_autofree char *send = send_recorded_file(lack);
    if (!g_regex_match_simple("^/tmp/perf-[0-9]+\\.map\\z", lack->path, 0, 0))
        return (Supply){g_str_has_suffix(lack->path, ".dump") ? "jitdump" : "executable",
                        g_steal_pointer(&send)};
    guint64 pid = g_ascii_strtoull(lack->path + strlen("/tmp/perf-"), NULL, 10);
    /* jcmd sends a signal that ends any other program which has the pid by now. */
    g_autofree char *ask_jvm =
        g_strdup_printf("grep -qs libjvm /proc/%" G_GUINT64_FORMAT "/maps && "
                        "jcmd %" G_GUINT64_FORMAT " Compiler.perfmap >&2; ",
                        pid, pid);
    bool is_jvm = g_strcmp0(module_fact(lack->facts, FACT_RUNTIME), "jvm") == 0;
    g_autofree char *condition = g_strdup_printf("%stest -e %s", is_jvm ? ask_jvm : "", lack->path);
    char *advice = g_strconcat("If there is no perf map, ", perf_map_advice(lack->facts), NULL);
    return (Supply){"jit-map", send_if(condition, send, advice), advice};
}

/* The vdso is no file, but `push` can read it. */
static Supply supply_vdso(const Lack *lack) {
    const char *base = lack->request->base_url;
    g_autofree char *url =
        g_strdup_printf("%s/api/v1/profiles/%s/original", base, lack->profile_id);
    g_autofree char *original = shell_word(url), *server = shell_word(base);
    return (Supply){
        "executable",
        g_strdup_printf("curl -fsS %s%s | stackyard push - --server %s",
                        token_option(lack->request, ROLE_WRITE), original, server),
        g_strdup(
            "Run the fix on the recording machine; it also stores the recording a second time")};
}

static Supply supply_own_debug_file(const Lack *lack) {
    g_autofree char *path = path_before_deletion(lack->path), *program = shell_word(path);
    g_autofree char *condition =
        g_strdup_printf("file=%s; file=${FILE:-$file.debug}; test -e \"$file\"", program);
    g_autofree char *send = send_word(lack, "\"$file\"");
    char *advice = g_strdup("Unless its debug file lies beside it, set FILE to that or to the "
                            "unstripped build");
    return (Supply){"debuginfo", send_if(condition, send, advice), advice};
}

static Supply supply_packaged_debug_file(const Lack *lack) {
    g_autofree char *name =
        g_strconcat(lack->build_id + MIN(2, strlen(lack->build_id)), ".debug", NULL);
    g_autofree char *quoted_name = shell_word(name), *id = shell_word(lack->build_id);
    g_autofree char *condition =
        g_strdup_printf("file=$(find /usr/lib/debug -name %s 2>/dev/null | grep -m1 . || "
                        "debuginfod-find debuginfo %s)",
                        quoted_name, id);
    g_autofree char *send = send_word(lack, "\"$file\"");
    char *advice = g_strdup("First install its debug package (-dbgsym, -dbg or -debuginfo), or "
                            "debuginfod-find with DEBUGINFOD_URLS set for your distribution");
    return (Supply){"debuginfo", send_if(condition, send, advice), advice};
}

static Supply supply_for(const Request *request, const char *profile_id, const json_t *module) {
    const char *path = text_in(module, "path"), *kind = text_in(module, "kind");
    g_autoptr(json_t) facts = store_module_facts(request->app->store, profile_id, path);
    Lack lack = {request, profile_id, path, json_string_value(json_object_get(module, "build_id")),
                 facts};
    if (g_str_equal(kind, "kernel"))
        return supply_kernel(&lack);
    if (g_str_equal(kind, "jit"))
        return supply_jit(&lack);
    if (path[0] != '/')
        return supply_vdso(&lack);
    if (json_integer_value(json_object_get(module, "has_executable")))
        return lack.build_id && path_is_packaged(path) ? supply_packaged_debug_file(&lack)
                                                       : supply_own_debug_file(&lack);
    if (module_fact(facts, FACT_LISTED_ID) || g_str_has_suffix(path, DELETED_SUFFIX))
        return (Supply){"executable",
                        send_word(&lack, "\"${FILE:?set it to a copy of the build that ran}\""),
                        g_strdup("For the fix, set FILE to a copy of the build that ran")};
    return (Supply){"executable", send_recorded_file(&lack),
                    lack.build_id ? NULL : g_strdup(ON_YOUR_WORD)};
}

void supply_fix_warning(const Request *request, const char *profile_id, const json_t *module,
                        json_t *warning) {
    g_auto(Supply) supply = supply_for(request, profile_id, module);
    json_object_set_new(warning, "fix", json_string(supply.command));
    if (supply.advice)
        json_object_set_new(warning, "message",
                            json_sprintf("%s. %s", text_in(warning, "message"), supply.advice));
}

void supply_advise(const Request *request, const char *profile_id, json_t *module) {
    g_auto(Supply) supply = supply_for(request, profile_id, module);
    json_object_set_new(module, "needs", json_string(supply.needs));
    json_object_set_new(module, "fix", json_string(supply.command));
}
