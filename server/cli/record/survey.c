#include "server/cli/record/survey.h"

#include <fcntl.h>

#include "decoder/base/fd.h"
#include "decoder/base/text.h"

/* These run the command that follows their own options. */
#define WRAPPERS "^(env|nice|nohup|time|timeout|taskset|chrt|ionice|numactl|setsid|stdbuf)$"
#define SHELLS "^(ba|da|z|k|a)?sh$"
#define WORD_ENDS " \t\r\n\"'`;|&()<>={}"

enum {
    SCRIPT_HEAD_SIZE = 256 << 10,
    MOST_WORDS = 5000,
    DEEPEST_SCRIPT = 3, /* of scripts that start scripts */
};

static bool is_program(const char *path) {
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) && access(path, X_OK) == 0;
}

/* Unlike g_find_program_in_path, it follows `env PATH=...`. */
static char *find_program(const Survey *survey, const char *word) {
    if (strchr(word, '/'))
        return is_program(word) ? g_strdup(word) : NULL;
    g_auto(GStrv) folders = g_strsplit(survey->search_path, ":", 0);
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *path = g_build_filename(**folder ? *folder : ".", word, NULL);
        if (is_program(path))
            return g_steal_pointer(&path);
    }
    return NULL;
}

/* The start of a regular file, as text. Empty for anything else. */
static char *read_head(const char *path, size_t limit) {
    g_auto(Fd) fd = path && g_file_test(path, G_FILE_TEST_IS_REGULAR)
                        ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
                        : -1;
    char *text = g_malloc(limit + 1);
    ssize_t size = fd >= 0 ? pread(fd, text, limit, 0) : 0;
    text[MAX(size, 0)] = '\0';
    return text;
}

static char **past_wrappers(Survey *survey, char **words) {
    for (char **word = words + 1; *word && text_has_pattern(path_base_name(*words), WRAPPERS);
         word++) {
        if (g_str_has_prefix(*word, "PATH=")) {
            g_free(survey->search_path);
            survey->search_path = g_strdup(*word + strlen("PATH="));
        }
        g_autofree char *path = strchr(*word, '=') ? NULL : find_program(survey, *word);
        if (path)
            words = word;
    }
    return words;
}

static void add_text(Survey *survey, const char *text) {
    g_string_append_printf(survey->text, "%s\n", text);
}

static void visit_command(Survey *survey, char **words, unsigned depth);

/* Any word of shell code may be a command: `exec "$JAVA"` has its name elsewhere. */
static void visit_shell_code(Survey *survey, const char *code, unsigned depth) {
    g_auto(GStrv) lines = g_strsplit(code, "\n", 0);
    for (char **line = lines; *line; line++) {
        if (*g_strchug(*line) == '#')
            continue;
        add_text(survey, *line);
        g_auto(GStrv) words = g_strsplit_set(*line, WORD_ENDS, 0);
        for (char **word = words; *word; word++)
            if (**word && g_hash_table_size(survey->visited) < MOST_WORDS &&
                g_hash_table_add(survey->visited, g_strdup(*word)))
                visit_command(survey, (char *[]){*word, NULL}, depth + 1);
        /* The scripts that an interpreter is given can hold a conflict too. */
        for (char **word = words; *word && survey->programs[RUNTIME_PYTHON]; word++) {
            g_autofree char *script = g_str_has_suffix(*word, ".py") && !depth
                                          ? read_head(*word, SCRIPT_HEAD_SIZE)
                                          : NULL;
            if (script)
                add_text(survey, script);
        }
    }
}

static void visit_shell(Survey *survey, char **arguments, unsigned depth) {
    bool has_code = false;
    for (; *arguments && (**arguments == '-' || g_str_equal(*arguments, "pipefail")); arguments++)
        has_code |= text_has_pattern(*arguments, "^-[a-z]*c");
    if (!*arguments)
        return;
    g_autofree char *code =
        has_code ? g_strdup(*arguments) : read_head(*arguments, SCRIPT_HEAD_SIZE);
    visit_shell_code(survey, code, depth);
    for (char **word = arguments + 1; *word; word++) /* for `exec "$@"` */
        visit_shell_code(survey, *word, depth);
}

static void visit_runtime(Survey *survey, const RuntimeSetup *setup, const char *path,
                          char **words) {
    char **known = &survey->programs[setup - runtime_setups];
    if (!*known || (!**known && path)) {
        g_free(*known);
        *known = g_strdup(path ? path : "");
    }
    char **operand = words + 1;
    while (*operand && **operand == '-')
        operand++;
    g_autofree char *script =
        read_head(setup == &runtime_setups[RUNTIME_PYTHON] ? *operand : NULL, SCRIPT_HEAD_SIZE);
    add_text(survey, script);
}

static void visit_script(Survey *survey, const char *path, char **words, unsigned depth) {
    enum {
        LONGEST_FIRST_LINE = 256
    };
    g_autofree char *line = read_head(path, LONGEST_FIRST_LINE);
    line[strcspn(line, "\r\n")] = '\0';
    g_auto(GStrv) interpreter = NULL;
    if (!g_str_has_prefix(line, "#!") || !g_shell_parse_argv(line + 2, NULL, &interpreter, NULL))
        return;
    add_text(survey, line);
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    g_strv_builder_addv(all, (const char **)interpreter);
    g_strv_builder_add(all, path);
    g_strv_builder_addv(all, (const char **)words + 1);
    g_auto(GStrv) command = g_strv_builder_end(all);
    char **program = past_wrappers(survey, command);
    /* An interpreter that is itself a script could name the first one again. */
    bool is_shell = text_has_pattern(path_base_name(*program), SHELLS);
    visit_command(survey, program, is_shell ? depth : depth + 1);
}

static void visit_command(Survey *survey, char **words, unsigned depth) {
    const RuntimeSetup *setup = runtime_setup_of_program(*words);
    g_autofree char *path = find_program(survey, *words);
    if (setup)
        visit_runtime(survey, setup, path, words);
    else if (text_has_pattern(path_base_name(*words), SHELLS))
        visit_shell(survey, words + 1, depth);
    else if (path && depth < DEEPEST_SCRIPT)
        visit_script(survey, path, words, depth);
}

Survey survey_command(char **command) {
    Survey survey = {.text = g_string_new(NULL),
                     .visited = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                     .search_path = g_strdup(g_getenv("PATH") ? g_getenv("PATH") : "/usr/bin")};
    g_autofree char *line = g_strjoinv(" ", command);
    add_text(&survey, line);
    char **program = past_wrappers(&survey, command);
    survey.word_count = g_strv_length(command);
    survey.program = (unsigned)(program - command);
    survey.direct = runtime_setup_of_program(*program);
    visit_command(&survey, program, 0);
    return survey;
}

void survey_clear(Survey *survey) {
    for (RuntimeKind kind = 0; kind < RUNTIME_COUNT; kind++)
        g_free(survey->programs[kind]);
    g_string_free(survey->text, TRUE);
    g_hash_table_unref(survey->visited);
    g_free(survey->search_path);
}
