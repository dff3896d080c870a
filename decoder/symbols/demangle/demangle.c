#include "decoder/symbols/demangle/demangle.h"

#include <setjmp.h>

#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

#include "decoder/base/text.h"

enum {
    /* Far above TEXT_MAX_SIZE, because parameter lists are taken out afterwards. */
    MAX_OUTPUT = 128 << 10,
    STACK_BUDGET = 4 << 20,
    STACK_PER_BYTE = 256,
    STACK_PER_PAIR = 64,
};

/* A name in Rust's legacy mangling still has escapes and a hash after C++ demangling:
 *
 *     _$LT$shop..Cart$u20$as$u20$core..ops..Drop$GT$::drop::h0123456789abcdef */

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

/* If `name` has this form, decodes its escapes, drops its hash and returns true. A hash alone is
 * enough only if the name `was_mangled`. */
static bool rust_unescape(GString *name, bool was_mangled) {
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

typedef int Demangler(const char *mangled, int options, demangle_callbackref emit, void *context);

typedef struct {
    GString *text;
    size_t limit;
    jmp_buf full;
} Output;

/* A name of 200 bytes can expand to megabytes, and the library offers no other way to stop. */
static void emit(const char *text, size_t size, void *context) {
    Output *output = context;
    g_string_append_len(output->text, text, (gssize)size);
    if (output->text->len > output->limit)
        longjmp(output->full, 1);
}

static bool run(Demangler *demangler, const char *mangled, int options, size_t limit,
                GString *out) {
    Output output = {g_string_truncate(out, 0), limit};
    if (setjmp(output.full)) {
        g_string_append(out, "…");
        return true;
    }
    return demangler(mangled, options, emit, &output) != 0;
}

/* How much of a C++ symbol the library can take within STACK_BUDGET. It allocates everything on the
 * stack: tables and recursion that grow with the length, and a table with rows for each pair of a
 * template (I) and a reference (R or O) to a template parameter (T, or S for one seen before). */
static size_t safe_length(const char *symbol) {
    size_t length = 0, templates = 0, references = 0;
    for (const char *at = symbol; *at; at++, length++) {
        templates += *at == 'I';
        references += (*at == 'R' || *at == 'O') && (at[1] == 'T' || at[1] == 'S');
        if (length * STACK_PER_BYTE + templates * references * STACK_PER_PAIR >= STACK_BUDGET)
            break;
    }
    return length;
}

static bool is_word_character(char c) {
    return g_ascii_isalnum(c) || c == '_' || c == '$' || c & 0x80;
}

static bool ends_with_word(const char *start, const char *end, const char *word) {
    size_t size = strlen(word), room = (size_t)(end - start);
    return room >= size && memcmp(end - size, word, size) == 0 &&
           (room == size || !is_word_character(*(end - size - 1)));
}

/* Whether the parentheses from `open` to `end` are part of a name or a type. */
static bool is_no_parameter_list(const char *start, const char *open, const char *end) {
    return open == start || open[-1] == ' ' || /* as in "decltype (x)::type" */
           g_str_has_prefix(open, "(anonymous namespace)") ||
           (end == open + 2 && ends_with_word(start, open, "operator"));
}

static const char *skip_qualifiers(const char *at) {
    static const char *const qualifiers[] = {" const", " volatile", " restrict", " &&", " &"};
    for (size_t i = 0; i < G_N_ELEMENTS(qualifiers); i++)
        if (g_str_has_prefix(at, qualifiers[i]))
            at += strlen(qualifiers[i]);
    return at;
}

/* The library names what is local to a function "f(int) const::local", in template arguments too.
 * This makes it "f::local". */
static void drop_enclosing_parameters(GString *name) {
    g_autoptr(GPtrArray) unclosed = g_ptr_array_new();
    char *out = name->str;
    for (const char *in = name->str; *in;) {
        char c = *out++ = *in++;
        if (c == '(')
            g_ptr_array_add(unclosed, out - 1);
        if (c != ')' || !unclosed->len)
            continue;
        char *open = g_ptr_array_remove_index(unclosed, unclosed->len - 1);
        const char *next = skip_qualifiers(in);
        if (g_str_has_prefix(next, "::") && !is_no_parameter_list(name->str, open, out)) {
            out = open;
            in = next;
        }
    }
    g_string_truncate(name, (size_t)(out - name->str));
}

static bool has_valid_parameters(const char *symbol) {
    g_autoptr(GString) ignored = g_string_new(NULL);
    g_autofree char *without_suffix = g_strndup(symbol, strcspn(symbol, "."));
    return run(cplus_demangle_v3_callback, without_suffix, DMGL_NO_RECURSE_LIMIT | DMGL_PARAMS, 0,
               ignored);
}

/* The parameters come last and are not read, so a long symbol can be cut short. In free text a
 * plain name such as _Z3D_scale_up could look mangled by chance, so there they are checked. */
static bool demangle_cpp(const char *symbol, bool is_free_text, GString *out) {
    g_autofree char *head = g_strndup(symbol, safe_length(symbol));
    if (!run(cplus_demangle_v3_callback, head, DMGL_NO_RECURSE_LIMIT, MAX_OUTPUT, out))
        return false;
    if (strchr(out->str, '('))
        drop_enclosing_parameters(out);
    return !is_free_text || strpbrk(out->str, ":<") || has_valid_parameters(head);
}

/* The first `length` bytes of `symbol`. */
static bool demangle_part(const char *symbol, size_t length, bool is_free_text, GString *out) {
    if (symbol[0] != '_')
        return false;
    g_autofree char *bare = g_strndup(symbol, length);
    if (bare[1] == 'R')
        return run(rust_demangle_callback, bare, DMGL_NO_OPTS, TEXT_MAX_SIZE, out);
    /* Rust's older names are C++ names, with escapes and a hash. */
    if (!demangle_cpp(bare, is_free_text, out))
        return false;
    rust_unescape(out, true);
    g_string_truncate(out, MIN(out->len, TEXT_MAX_SIZE + 1)); /* text_clean marks the cut */
    return true;
}

bool demangle(const char *symbol, GString *out) {
    size_t length = *symbol ? 1 + strcspn(symbol + 1, "@") : 0;
    bool demangled = demangle_part(symbol, length, false, out);
    if (!demangled)
        g_string_append_len(g_string_truncate(out, 0), symbol, (gssize)length);
    if (g_str_has_suffix(symbol + length, "@plt"))
        g_string_append(out, "@plt");
    return demangled;
}

static size_t symbol_length(const char *text) {
    size_t length = 0;
    while (is_word_character(text[length]) || text[length] == '.')
        length++;
    /* FlameGraph's marks, such as _[k] */
    return length && text[length - 1] == '_' && text[length] == '[' ? length - 1 : length;
}

bool demangle_text(const char *text, GString *out) {
    const char *symbol = text + (g_str_has_prefix(text, "__Z") || g_str_has_prefix(text, "__R"));
    size_t length = *symbol == '_' ? symbol_length(symbol) : 0; /* Mach-O adds an underscore */
    if (!length || !demangle_part(symbol, length, true, out))
        return rust_unescape(g_string_assign(out, text), false);
    const char *rest = symbol + length;
    while (rest[0] == '@' && !g_str_has_prefix(rest, "@plt")) /* a symbol version */
        rest += 1 + symbol_length(rest + 1);
    g_string_append(out, rest);
    return true;
}
