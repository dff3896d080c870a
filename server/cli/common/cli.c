#include "server/cli/common/cli.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>

#include "decoder/base/text.h"
#include "server/base/units.h"

static void say(const char *format, va_list arguments) {
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    g_autofree char *clean = text_clean(text, strlen(text));
    fprintf(stderr, "stackyard: %s\n", clean);
}

void cli_say(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

void cli_warning(const char *code, const char *message, const char *fix) {
    cli_say("warning: %s [%s]", message, code);
    g_autofree char *clean = text_clean(fix, strlen(fix));
    if (*clean)
        fprintf(stderr, "    fix: %s\n", clean);
}

int cli_usage_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    fprintf(stderr, "Try `%s --help`.\n", g_get_prgname());
    return EXIT_USAGE;
}

int cli_failure(const GError *error) {
    cli_say("%s", error->message);
    return EXIT_FAILURE;
}

char **cli_parse(char **arguments, Usage usage) {
    g_autofree char *name = g_strconcat("stackyard ", arguments[0], NULL);
    g_set_prgname(name);
    g_auto(GStrv) operands = NULL;
    const GOptionEntry rest[] = {
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &operands, NULL, usage.operands},
        {0}};
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context, usage.summary);
    g_option_context_add_main_entries(context, usage.options, NULL);
    g_option_context_add_main_entries(context, rest, NULL);
    g_auto(GStrv) copy = g_strdupv(arguments);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse_strv(context, &copy, &error)) {
        cli_usage_error("%s", error->message);
        return NULL;
    }
    return operands ? g_steal_pointer(&operands) : g_new0(char *, 1);
}

bool cli_size(const char *option, const char *text, uint64_t *bytes) {
    return !text || parse_size(text, bytes) ||
           !cli_usage_error("%s: \"%s\" is not a size such as 512M or 4G", option, text);
}

bool cli_age(const char *option, const char *text, uint64_t *seconds) {
    return !text || parse_age(text, seconds) ||
           !cli_usage_error("%s: \"%s\" is not a length of time such as 90s, 30min or 7d; give "
                            "months and years in days",
                            option, text);
}

bool cli_retention(const char *option, const char *text, uint64_t *seconds) {
    enum {
        DAYS_A_MONTH = 30
    };
    if (!text || !g_regex_match_simple("^0*[1-9][0-9]{0,8}(m|mo|mon|months?)$", text,
                                       G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return cli_age(option, text, seconds);
    uint64_t count = g_ascii_strtoull(text, NULL, 10);
    return !cli_usage_error("%s: \"%s\" could be taken for months or for minutes; write %" PRIu64
                            "d for months, and %" PRIu64 "min or %" PRIu64 "s for minutes",
                            option, text, count * DAYS_A_MONTH, count, count * 60);
}

bool cli_count(const char *option, const char *text, unsigned *count) {
    guint64 value = *count;
    bool valid = !text || g_ascii_string_to_unsigned(text, 10, 1, INT_MAX, &value, NULL);
    *count = (unsigned)value;
    return valid || !cli_usage_error("%s: \"%s\" is not a whole number from 1 up", option, text);
}

bool cli_yes_no(const char *option, const char *text, bool *answer) {
    if (!text)
        return true;
    *answer = g_str_equal(text, "yes");
    return *answer || g_str_equal(text, "no") ||
           !cli_usage_error("%s: \"%s\" is neither yes nor no", option, text);
}

bool cli_folders(const char *option, char **folders) {
    for (char **folder = folders; folder && *folder; folder++)
        if (!g_file_test(*folder, G_FILE_TEST_IS_DIR))
            return !cli_usage_error("%s: %s is not a folder", option, *folder);
    return true;
}

void cli_allow_many_open_files(void) {
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}
