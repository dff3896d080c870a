#include "decoder/model/secrets.h"

#include <glib.h>
#include <pthread.h>
#include <stdbool.h>

#include "decoder/base/vec.h"

#define MASK "***"

enum {
    MAX_NESTING = 4, /* of commands in a word, as in `ssh host "sh -c '...'"` */
    SHORTEST_RANDOM = 20
};

/* A name that says its value is secret, and all that follows it up to that value. Most of these
 * words must end the name: `--tokenizer` and `--secret-file` are harmless. */
#define SECRET_NAME                                                                                \
    "(?:pass(?:word|wd|phrase|code|in|out)s?\\d*|pwd|(?:secrets?|token)(?:[-_.]?value)?"           \
    "|creds|credentials?|cookie|jwt"                                                               \
    "|authorization|signature|(?:api|access|secret|private|account|auth|master|license|signing"    \
    "|encryption|client|app|shared)[-_.]?key(?:[-_]?(?:id|base))?"                                 \
    "|(?:require|store|key|user|db|ssh|pg)pass|masterauth|bearer"                                  \
    "|(?<![a-z])(?:pass|pw|auth|sig|pat)|(?-i:[a-z]Pass))"
#define SCHEME "(?:bearer|basic|token|digest|apikey|negotiate)"

typedef enum {
    NAMES_NEXT_WORD, /* these match a whole word */
    IS_SCHEME,
    PRECEDES_SCRIPT,
    FIRST_VALUE_PATTERN, /* the rest match a secret itself, somewhere in a word */
    VALUE_TO_END = FIRST_VALUE_PATTERN,
    VARIABLE_VALUE,
    VALUE_IN_LIST,
    QUOTED_VALUE,
    URL_PASSWORD,
    KNOWN_TOKEN,
    PATTERN_COUNT,
} PatternName;

static const char *const expressions[PATTERN_COUNT] = {
    [NAMES_NEXT_WORD] = "(?i)^(?:-(?!-?no-)[\\w.-]*" SECRET_NAME "|[{\"'\\w.=-]*" SECRET_NAME
                        "[\"']?:" SCHEME "?|password|requirepass|bearer)$",
    [IS_SCHEME] = "(?i)^" SCHEME "$",
    [PRECEDES_SCRIPT] = "^-[a-z]{0,3}c$",
    /* --password=VALUE, or a header. The value may hold anything. */
    [VALUE_TO_END] = "(?is)^(?:[\\w.-]+=)?[\\w.-]*" SECRET_NAME "(?:=|: *(?:" SCHEME " +)?)\\K.+",
    /* An environment variable, whose name may go on: DB_PASSWORD_PROD=VALUE, STRIPE_KEY=VALUE. */
    [VARIABLE_VALUE] = "^(?:[\\w.-]+=)?(?:[A-Z\\d_]*(?:PASSWORD|PASSWD|SECRET|TOKEN)_[A-Z\\d_]+"
                       "(?<!FILE|PATH|DIR|COUNT|LIMIT)|[A-Z\\d_]+_KEY)=\\K\\S+",
    /* In a query string or a connection string. */
    [VALUE_IN_LIST] = "(?i)(?:" SECRET_NAME "|[?&]key)=\\K[^&;\\s]+",
    /* In JSON, SQL or a script. */
    [QUOTED_VALUE] = "(?i)(?:" SECRET_NAME "(?:[\"']?\\s*[=:]|\\s)|identified by)\\s*"
                     "(?:\"\\K(?:[^\"\\\\]|\\\\.)+|'\\K[^']+)",
    /* scheme://user:PASSWORD@host, scheme://TOKEN@host, Go's user:PASSWORD@tcp(host), Oracle's
     * user/PASSWORD@host, and user:PASSWORD@host, which an image:tag@sha256:... is not. */
    [URL_PASSWORD] = "://[^:/\\s]*:(?!\\d+/)\\K\\S+(?=@)|://\\K[^:/@\\s]{16,}(?=@)"
                     "|\\w:\\K\\S+(?=@(?:tcp|unix)\\()"
                     "|jdbc:oracle:\\w+:\\w+/\\K\\S+(?=@)"
                     "|^(?:[\\w.-]+=)?[\\w.-]+:(?!//|oracle:)\\K\\S+(?=@(?!sha\\d+:)\\w)",
    [KNOWN_TOKEN] = "(?<![\\w-])(?:(?:sy|gh[pousr]|github_pat|[sr]k_(?:live|test)|hf|npm|glc|glsa)_"
                    "(?=\\w*\\d)\\w{20,}|(?:glpat|xox[a-z]|sk|pypi)-(?=[\\w-]*\\d)[\\w-]{20,}"
                    "|A[KS]IA[A-Z0-9]{16}|AIza[\\w-]{30,}|hv[sb]\\.[\\w-]{20,}"
                    "|eyJ[\\w-]{8,}\\.[\\w.-]+)",
};

/* A word without any of these characters cannot match, and most words have none. */
static const char *const clues[PATTERN_COUNT] = {
    [VALUE_TO_END] = "=:",  [VARIABLE_VALUE] = "=", [VALUE_IN_LIST] = "=",
    [QUOTED_VALUE] = "\"'", [URL_PASSWORD] = "@",
};

static GRegex *patterns[PATTERN_COUNT];

static void compile_patterns(void) {
    for (PatternName i = 0; i < PATTERN_COUNT; i++)
        patterns[i] = g_regex_new(expressions[i], G_REGEX_RAW, 0, NULL);
}

/* Short options that take a secret, for the programs in which they mean that. */
typedef struct {
    const char *program; /* how its name starts */
    const char *option;
    bool takes_next_word; /* as well as the rest of its own */
    bool has_user;        /* the value is USER:PASSWORD */
    const char *flags;    /* that may come before it in its word, as in -sSu; may be NULL */
} SecretOption;

static const SecretOption secret_options[] = {
    {"mysql", "-p"},
    {"mariadb", "-p"},
    {"7z", "-p"},
    {"mongo", "-p", true},
    {"sshpass", "-p", true},
    {"cqlsh", "-p", true},
    {"redis-", "-a", true},
    {"valkey-", "-a", true},
    {"memtier_benchmark", "-a", true},
    {"login", "-p", true}, /* of docker, podman and helm */
    {"smb", "-U", true},
    {"ldap", "-w", true},
    {"sqlcmd", "-P", true},
    {"mosquitto_", "-P", true},
    {"ipmitool", "-P", true},
    {"zip", "-P", true},
    {"unzip", "-P", true},
    {"openssl", "-k", true},
    {"openssl", "-K", true},
    {"curl", "-b", true},
    {"curl", "-u", true, true, "fgiIkLsSv"},
    {"curl", "-U", true, true},
    {"ab", "-A", true, true},
    {"hey", "-a", true, true},
    {"", "--user", true, true},
    {"", "--proxy-user", true, true},
};

/* A word without its quotes. For each byte it has a pointer to the flag that hides it. */
typedef struct {
    GString *text;
    Vec(bool *) flags;
} Word;

static void word_clear(Word *word) {
    g_string_free(word->text, TRUE);
    vec_clear(&word->flags);
}

static void hide(const Word *word, size_t start, size_t end) {
    for (size_t i = start; i < end && i < word->flags.count; i++)
        *word->flags.at[i] = true;
}

/* Reads the word of `line` at `*at` as a shell would. A quote that is never closed is no error. */
static Word take_word(const Word *line, size_t *at) {
    Word word = {g_string_new(NULL)};
    const char *text = line->text->str;
    for (char quote = 0; text[*at] && (quote || !g_ascii_isspace(text[*at])); ++*at) {
        char c = text[*at];
        if (quote ? c == quote : c == '\'' || c == '"') {
            quote = (char)(quote ? 0 : c);
            continue;
        }
        *at += c == '\\' && quote != '\'' && text[*at + 1];
        g_string_append_c(word.text, text[*at]);
        vec_push(&word.flags, line->flags.at[*at]);
    }
    return word;
}

static bool matches(PatternName pattern, const char *text) {
    return g_regex_match(patterns[pattern], text, 0, NULL);
}

static void hide_matches(PatternName pattern, const Word *word) {
    if (clues[pattern] && !strpbrk(word->text->str, clues[pattern]))
        return;
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match(patterns[pattern], word->text->str, 0, &match);
    for (int start = 0, end = 0;
         g_match_info_matches(match) && g_match_info_fetch_pos(match, 0, &start, &end);
         g_match_info_next(match, NULL))
        hide(word, (size_t)start, (size_t)end);
}

static int character_class(char c) {
    return g_ascii_isdigit(c) ? 1 : g_ascii_islower(c) ? 2 : 4;
}

/* Random keys change between digits, small letters and capitals at three places in five. Names in
 * camel case do so far less, and hashes have no capitals. */
static void hide_random_runs(const Word *word) {
    const char *text = word->text->str;
    for (size_t start = 0, end = 0; start < word->text->len; start = ++end) {
        int classes = 0;
        size_t changes = 0;
        for (; g_ascii_isalnum(text[end]); end++) {
            classes |= character_class(text[end]);
            changes += end > start && character_class(text[end]) != character_class(text[end - 1]);
        }
        if (end - start >= SHORTEST_RANDOM && classes == 7 && 2 * changes >= end - start - 1)
            hide(word, start, end);
    }
}

static void hide_value(const Word *word, size_t start, bool has_user) {
    const char *colon = strchr(word->text->str + start, ':');
    if (!has_user || colon)
        hide(word, has_user ? (size_t)(colon + 1 - word->text->str) : start, word->text->len);
}

/* What the words so far say of the next. */
typedef struct {
    uint32_t options_in_force; /* a bit for each of secret_options */
    bool is_secret, has_user, is_script;
} Context;
G_STATIC_ASSERT(G_N_ELEMENTS(secret_options) <= 32);

static void apply_options(const Word *word, Context *next) {
    const char *text = word->text->str, *slash = strrchr(text, '/');
    for (size_t i = 0; i < G_N_ELEMENTS(secret_options); i++) {
        const SecretOption *known = &secret_options[i];
        if (g_str_has_prefix(slash ? slash + 1 : text, known->program))
            next->options_in_force |= 1U << i;
        if (!(next->options_in_force >> i & 1) || *text != '-')
            continue;
        size_t flags = known->flags ? strspn(text + 1, known->flags) : 0;
        if (!g_str_has_prefix(text + 1 + flags, known->option + 1))
            continue;
        size_t length = flags + strlen(known->option);
        if (!text[length]) {
            next->is_secret = known->takes_next_word;
            next->has_user = known->has_user;
        } else if (known->option[1] != '-' || text[length] == '=') {
            hide_value(word, length, known->has_user);
        }
    }
}

static void hide_in_line(const Word *line, unsigned depth) {
    Context context = {0};
    for (size_t at = 0; at < line->text->len; at++) {
        if (g_ascii_isspace(line->text->str[at]))
            continue;
        Word word = take_word(line, &at);
        const char *text = word.text->str;
        Context next = {.options_in_force = context.options_in_force,
                        .is_script = matches(PRECEDES_SCRIPT, text)};
        if (context.is_secret && matches(IS_SCHEME, text)) {
            next.is_secret = true;
        } else if (context.is_secret && !g_str_has_prefix(text, "--")) {
            hide_value(&word, 0, context.has_user);
            next.is_secret = strchr(text, '=') && g_str_has_suffix(text, ";"); /* more cookies */
        } else {
            next.is_secret = matches(NAMES_NEXT_WORD, text);
        }
        apply_options(&word, &next);

        bool has_words = strpbrk(text, " \t\n") != NULL && depth < MAX_NESTING;
        if (has_words)
            hide_in_line(&word, depth + 1);
        /* In `sh -c 'TOKEN=x app'` the value does not run to the end of the word. */
        for (PatternName i = FIRST_VALUE_PATTERN; i < PATTERN_COUNT; i++)
            if (i != VALUE_TO_END || !(has_words && context.is_script))
                hide_matches(i, &word);
        hide_random_runs(&word);
        word_clear(&word);
        context = next;
    }
}

char *mask_secrets(const char *command) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (*command)
        pthread_once(&once, compile_patterns);
    Word line = {g_string_new(command)};
    size_t size = line.text->len;
    g_autofree bool *hidden = g_new0(bool, size + 1);
    for (size_t i = 0; i < size; i++)
        vec_push(&line.flags, &hidden[i]);
    hide_in_line(&line, 0);
    if (size)
        hide_matches(QUOTED_VALUE, &line); /* JSON that came without a shell's quotes */
    word_clear(&line);

    GString *masked = g_string_new(NULL);
    for (size_t i = 0; i < size; i++) {
        if (!hidden[i]) {
            g_string_append_c(masked, command[i]);
            continue;
        }
        /* The quotes inside a secret would tell where it has quotes of its own. */
        size_t next = i + 1 + strspn(command + i + 1, "'\"\\");
        if (!hidden[i + 1] && !hidden[next])
            g_string_append(masked, MASK);
        else if (!hidden[i + 1])
            i = next - 1;
    }
    return g_string_free(masked, FALSE);
}
