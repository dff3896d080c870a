#include "decoder/model/family.h"

#include <glib.h>
#include <pthread.h>
#include <stdint.h>

enum {
    MAX_CLUES = 10
};

typedef struct {
    const char *clues[MAX_CLUES]; /* every match contains one, so most names skip the pattern */
    const char *pattern, *replacement;
} Rule;

/* Applied in order. Raise FAMILY_RULES_VERSION with any change to what they give. */
static const Rule rules[] = {
    /* FlameGraph's and async-profiler's marks, offsets, symbol versions and addresses */
    {{"_["}, "_\\[[kjiw01]\\]$", ""},
    {{"+0x", "[+"}, "\\+0x[0-9a-f]+$|\\[\\+[0-9a-f]+\\]$", ""},
    {{"@"}, "@@?[A-Z][A-Z0-9_.]*$", ""},
    {{"$$Lambda$"}, "(\\$\\$Lambda)\\$\\d+", "\\1"},
    {{"0x"}, "\\b0x[0-9a-fA-F]{6,}|0x[0-9a-fA-F]{12,}", "0x…"},
    /* what compilers add to a copy or a part of a function */
    {{" [clone ."}, " \\[clone \\.[^\\]]*\\]", ""},
    {{".isra.", ".part.", ".constprop.", ".lto_priv.", ".llvm.", ".__", ".specialized.", ".cold",
      ".localalias", ".abi0"},
     "(\\.(?:(?:isra|part|constprop|lto_priv|llvm|__uniq|specialized|__part|cold)\\.\\d+|cold|"
     "localalias|abi0))+$",
     ""},
    /* Rust's hashes, demangled and not, and its crates' disambiguators */
    {{"::h"}, "::h[0-9a-f]{16}$", ""},
    {{"17h"}, "^(_ZN.*)17h[0-9a-f]{16}E$", "\\1E"},
    {{"]::"}, "(?<=\\w)\\[[0-9a-f]{8,16}\\](?=::)", ""},
    /* Go's type arguments, in the form that its runtime prints */
    {{"[go.shape."},
     "\\[go\\.shape\\.(?:[^\\[\\]]++|(\\[(?:[^\\[\\]]++|(?1))*+\\]))*+\\]",
     "[...]"},
    /* the tiers of V8, the JVM and .NET */
    {{"JS:", "LazyCompile:", "Function:", "Script:", "Eval:"},
     "^(?:JS|LazyCompile|Function|InterpretedFunction|Script|Eval):[~*^+]?'?",
     "JS:"},
    {{"["},
     "\\[(?:Tier[01]\\w*|QuickJitted|Optimized\\w*|Instrumented\\w*|PreJIT|MinOptJitted|ReadyToRun)"
     "\\]$",
     ""},
    /* where in its file a JavaScript function starts, unless it has no other name */
    {{"JS:"}, "^(JS:\\S.* \\S+?):\\d+(?::\\d+)?$", "\\1"},
    {{"js:", "ts:", "sx:", "node:"},
     "^((?:.*\\.[cm]?[jt]sx?|node:[\\w/]+):(?!\\(anonymous|\\d).+):\\d+$",
     "\\1"},
    /* the names of modules, alone or standing in for a function */
    {{"perf-", "jit-"}, "^(\\[?(?:perf|jit))-\\d+(\\.(?:map|dump)\\]?)$", "\\1\\2"},
    {{"jitted-"}, "^(\\[?jitted)-\\d+-\\d+(\\.so\\]?)$", "\\1\\2"},
    {{".so"}, "^(\\[?[\\w+.-]+?)(?:-[\\d.]+|\\d+\\.[\\d.]+)?\\.so(?:\\.\\d+)*(\\]?)$", "\\1.so\\2"},
    {{"["}, "^(\\[[\\w+-]+?)(?:-v?)?\\d+(?:\\.\\d+)+\\]$", "\\1]"},
};

enum {
    CLUE_START = 3 /* so many of a clue's first bytes are looked for, all at once */
};

/* Sets of clues have a bit for each, in the order of the rules. */
static uint64_t clues_with_byte[CLUE_START][256];
static struct {
    GRegex *regex;
    uint64_t clues;
} compiled[G_N_ELEMENTS(rules)];

static void add_clue(const char *clue, uint64_t bit) {
    for (size_t place = 0; place < CLUE_START; place++)
        for (unsigned byte = 0; byte < 256; byte++)
            if (place >= strlen(clue) || byte == (uint8_t)clue[place])
                clues_with_byte[place][byte] |= bit;
}

static void compile_rules(void) {
    uint64_t bit = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        compiled[i].regex = g_regex_new(rules[i].pattern, 0, 0, NULL);
        for (size_t k = 0; k < MAX_CLUES && rules[i].clues[k]; k++, bit <<= 1) {
            g_assert(bit);
            compiled[i].clues |= bit;
            add_clue(rules[i].clues[k], bit);
        }
    }
}

/* The clues whose first bytes occur in the name. */
static uint64_t likely_clues(const char *name) {
    uint64_t one = 0, two = 0, found = 0; /* those of which so many bytes have just matched */
    for (const uint8_t *at = (const uint8_t *)name; *at; at++) {
        found |= two & clues_with_byte[2][*at];
        two = one & clues_with_byte[1][*at];
        one = clues_with_byte[0][*at];
    }
    return found | ((two | (one & clues_with_byte[1][0])) & clues_with_byte[2][0]);
}

static bool has_clue(size_t rule, const char *name, uint64_t likely) {
    for (size_t i = 0; likely & compiled[rule].clues && i < MAX_CLUES && rules[rule].clues[i]; i++)
        if (strstr(name, rules[rule].clues[i]))
            return true;
    return false;
}

/* The end of the operator's symbol, if `at` is just past "operator". */
static const char *skip_operator(const char *name, const char *at) {
    static const char *const symbols[] = {"<=>", "<<=", ">>=", "->*", "<<", ">>",
                                          "<=",  ">=",  "->",  "<",   ">"};
    const size_t length = strlen("operator");
    if ((size_t)(at - name) < length || memcmp(at - length, "operator", length) != 0)
        return at;
    const char *word = at - length;
    if (word > name && (g_ascii_isalnum(word[-1]) || word[-1] == '_'))
        return at;
    for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++)
        if (g_str_has_prefix(at, symbols[i]))
            return at + strlen(symbols[i]);
    return at + strspn(at, "+-*/%^&|~!=,");
}

/* Whether `at` starts the arguments of Rust's f::<T>. Other brackets after "::" are part of a name:
 * Java's A::<init>, Python's py::<module>:file, .NET's A::<Main>b__0. */
static bool is_turbofish(const char *at) {
    static const char *const names[] = {"::<impl ", "::<lambda", "::<init>", "::<clinit>"};
    if (!g_str_has_prefix(at, "::<"))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_str_has_prefix(at, names[i]))
            return false;
    const char *next = strpbrk(at + strlen("::<"), "<>");
    return !next || *next == '<' || next[-1] == '-' || !next[1] || g_str_has_prefix(next, ">::");
}

/* Arguments follow a name. "<main>" and "<T as Trait>::f" start with their bracket, and keep it. */
static char *without_template_arguments(const char *name) {
    GString *out = g_string_new(NULL);
    unsigned depth = 0;
    bool after_name = false;
    for (const char *at = name; *at;) {
        const char *word = at;
        while (g_ascii_isalnum(*at) || *at == '_')
            at++;
        if (at > word) {
            g_string_append_len(out, word, depth ? 0 : at - word);
            after_name = true;
            continue;
        }
        const char *end = skip_operator(name, at);
        bool is_operator = end > at;
        end = is_operator ? end + g_str_has_prefix(end, " <")
                          : at + (g_str_has_prefix(at, "->") ? 2 : 1);
        if (!depth && is_turbofish(at)) {
            depth = 1;
            end = at + strlen("::<");
        } else if (!is_operator && *at == '<' && (depth || after_name)) {
            depth++;
        } else if (depth) {
            depth -= !is_operator && *at == '>';
        } else {
            g_string_append_len(out, at, end - at - (is_operator && end[-1] == ' '));
        }
        after_name = is_operator || g_ascii_isalnum(end[-1]) || strchr("_)]", end[-1]);
        at = end;
    }
    if (depth && !g_str_has_suffix(name, "…")) /* that was no argument list after all */
        g_string_assign(out, name);
    return g_string_free(out, FALSE);
}

char *function_family(const char *name) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compile_rules);
    char *family = strchr(name, '<') ? without_template_arguments(name) : g_strdup(name);
    uint64_t likely = likely_clues(family);
    for (size_t i = 0; likely && i < G_N_ELEMENTS(rules); i++) {
        if (!has_clue(i, family, likely))
            continue;
        g_autofree char *changed =
            g_regex_replace(compiled[i].regex, family, -1, 0, rules[i].replacement, 0, NULL);
        if (changed && *changed) {
            g_free(family);
            family = g_steal_pointer(&changed);
            likely = likely_clues(family);
        }
    }
    return family;
}

bool function_is_called(const char *recorded, const char *name) {
    if (g_str_equal(recorded, name))
        return true;
    g_autofree char *family = function_family(recorded);
    return g_str_equal(family, name);
}
