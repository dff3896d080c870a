#include "decoder/formats/pprof/drop_frames.h"

static GRegex *whole_name_pattern(Text text) {
    g_autofree char *pattern = g_strdup_printf("(*LIMIT_MATCH=10000)^(?:%.*s)$",
                                               (int)MIN(text_size(text), INT_MAX), text.at);
    /* GRegex takes it for granted that a pattern is UTF-8. */
    bool usable = text_size(text) && g_utf8_validate(pattern, -1, NULL);
    return usable ? g_regex_new(pattern, 0, 0, NULL) : NULL;
}

DropFrames drop_frames_new(Text drop, Text keep) {
    return (DropFrames){whole_name_pattern(drop), whole_name_pattern(keep)};
}

void drop_frames_clear(DropFrames *patterns) {
    g_clear_pointer(&patterns->drop, g_regex_unref);
    g_clear_pointer(&patterns->keep, g_regex_unref);
}

/* Java's "a.<init>" and Go's "a.(*T[int]).f" are not C++. */
static bool may_have_templates(const char *name) {
    return !strstr(name, ".<") && !strstr(name, "]).");
}

/* A bracket without its partner, as in "operator<", stays. */
static void remove_template_arguments(char *name) {
    char *to = name, *outermost = NULL;
    size_t depth = 0;
    for (const char *from = name; *from; from++) {
        if (*from == '<' && !depth++)
            outermost = to;
        *to++ = *from;
        if (*from == '>' && depth && !--depth)
            to = outermost;
    }
    *to = '\0';
}

static void remove_parameters(char *name) {
    static const char anonymous[] = "(anonymous namespace)", call[] = "operator()";
    for (char *at = name; *at; at++) {
        if (g_str_has_prefix(at, anonymous)) {
            at += strlen(anonymous) - 1;
        } else if (g_str_has_prefix(at, call)) {
            at += strlen(call) - 1;
        } else if (*at == '(') {
            *at = '\0';
            return;
        }
    }
}

bool drop_frames_match(const DropFrames *patterns, const char *name, bool is_derived) {
    if (!patterns->drop || !*name)
        return false;
    g_autofree char *plain = g_strdup(name + (*name == '.')); /* PowerPC's entry points */
    if (is_derived && may_have_templates(plain))
        remove_template_arguments(plain);
    remove_parameters(plain);
    return g_regex_match(patterns->drop, plain, 0, NULL) &&
           !(patterns->keep && g_regex_match(patterns->keep, plain, 0, NULL));
}
