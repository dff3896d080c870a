#include "decoder/symbols/demangle/rust_escapes.h"

#define HEX_DIGITS "0123456789abcdef"

enum {
    HASH_DIGITS = 16,
    MAX_CODE_DIGITS = 6
};

/* Where "::h" and a hash end the name, or come before a suffix such as ".llvm.123" or "@plt". */
static const char *find_hash(const char *name) {
    const char *mark = g_strrstr(name, "::h"), *digits = mark ? mark + strlen("::h") : "";
    return strspn(digits, HEX_DIGITS) == HASH_DIGITS && strchr(".@+_ ", digits[HASH_DIGITS]) ? mark
                                                                                             : NULL;
}

/* The length of the escape that starts at the dollar sign `at`, or 0 if it is none. */
static size_t read_escape(const char *at, gunichar *character) {
    static const struct {
        const char *escape;
        char character;
    } named[] = {{"$SP$", '@'}, {"$BP$", '*'}, {"$RF$", '&'}, {"$LT$", '<'},
                 {"$GT$", '>'}, {"$LP$", '('}, {"$RP$", ')'}, {"$C$", ','}};
    for (size_t i = 0; i < G_N_ELEMENTS(named); i++) {
        *character = (gunichar)named[i].character;
        if (g_str_has_prefix(at, named[i].escape))
            return strlen(named[i].escape);
    }
    size_t digits = at[1] == 'u' ? strspn(at + 2, HEX_DIGITS) : 0;
    if (!digits || digits > MAX_CODE_DIGITS || at[2 + digits] != '$')
        return 0;
    *character = (gunichar)g_ascii_strtoull(at + 2, NULL, 16);
    return g_unichar_validate(*character) && !g_unichar_iscntrl(*character) ? digits + 3 : 0;
}

/* The number of escapes before `end`; -1 if a dollar sign starts none, as in Java's names. */
static int count_escapes(const char *at, const char *end) {
    int count = 0;
    for (gunichar character = 0; (at = memchr(at, '$', (size_t)(end - at))); count++) {
        size_t size = read_escape(at, &character);
        if (!size)
            return -1;
        at += size;
    }
    return count;
}

static void unescape(const char *name, const char *end, GString *out) {
    for (const char *at = name; at < end;) {
        gunichar character = 0;
        if (*at == '$') {
            at += read_escape(at, &character);
            g_string_append_unichar(out, character);
        } else if (g_str_has_prefix(at, "..")) {
            at += strlen("..");
            g_string_append(out, "::");
        } else if (g_str_has_prefix(at, "_$") && (at == name || at[-1] == ':')) {
            at++; /* it only kept the part from starting with a dollar sign */
        } else {
            g_string_append_c(out, *at++);
        }
    }
}

bool rust_unescape(GString *name, bool was_mangled) {
    if (!was_mangled && !strchr(name->str, '$'))
        return false;
    const char *hash = find_hash(name->str), *end = hash ? hash : name->str + name->len;
    int escapes = count_escapes(name->str, end);
    /* Without a hash, one escape could be chance, as in Outer$C$Inner. Brackets come in pairs. */
    if (hash ? escapes < !was_mangled : escapes < 2 || !strstr(name->str, "::"))
        return false;
    g_autoptr(GString) plain = g_string_new(NULL);
    unescape(name->str, end, plain);
    const char *rest = hash ? hash + strlen("::h") + HASH_DIGITS : end;
    g_string_append(plain, *rest == '.' ? rest + strcspn(rest, "@+ ") : rest);
    g_string_assign(name, plain->str);
    return true;
}
