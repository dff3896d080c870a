#include "server/grafana/selector.h"

#include "decoder/base/error.h"

#define PLAIN_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_"
#define QUOTES "\"'`"

bool key_is_called(const char *key, const char *name) {
    /* Older SDKs put a span's id under this key. */
    if (g_str_equal(key, "profile_id") && g_str_equal(name, "span_id"))
        return true;
    for (; *key && (*key == *name || (*name == '_' && !g_ascii_isalnum(*key))); key++)
        name++;
    return !*key && !*name;
}

char *key_in_plain_form(const char *key) {
    return g_strcanon(g_strdup(key), PLAIN_CHARACTERS, '_');
}

bool selector_add(Matches *matches, const char *key, const char *value, bool is_pattern,
                  bool negated, GError **error) {
    if (matches->count == MAX_MATCHES)
        return fail(error, ERROR_BAD_PARAMETER, "the selector has more than %d matchers",
                    MAX_MATCHES);
    Pattern *pattern = is_pattern ? pattern_new(key, value, MATCH_WHOLE, error) : NULL;
    if (is_pattern && !pattern)
        return false;
    vec_push(matches, (Match){g_strdup(key), g_strdup(value), pattern, negated, key_is_called});
    return true;
}

typedef struct {
    const char *text, *at;
    GError **error;
} Parser;

static bool expected(const Parser *self, const char *what) {
    return fail(self->error, ERROR_BAD_PARAMETER,
                "the selector needs %s at byte %td, as in {service_name=\"api\"}", what,
                self->at - self->text);
}

static char peek(Parser *self) {
    self->at += strspn(self->at, " \t\r\n");
    return *self->at;
}

static bool take(Parser *self, const char *token) {
    bool is_next = peek(self) && g_str_has_prefix(self->at, token);
    self->at += is_next ? strlen(token) : 0;
    return is_next;
}

/* 0 if there are too few digits, which is no character that a value can hold either. */
static uint32_t take_digits(Parser *self, int base, unsigned count) {
    uint32_t code = 0;
    for (; count; count--, self->at++) {
        int digit = g_ascii_xdigit_value(*self->at);
        if (digit < 0 || digit >= base)
            return 0;
        code = code * (uint32_t)base + (uint32_t)digit;
    }
    return code;
}

/* The escapes are Go's. The parser is past the backslash. */
static bool take_escape(Parser *self, GString *out) {
    static const char letters[] = "abfnrtv\\\"'", meanings[] = "\a\b\f\n\r\t\v\\\"'";
    char letter = *self->at;
    const char *simple = letter ? strchr(letters, letter) : NULL;
    bool is_unicode = letter == 'u' || letter == 'U';
    self->at += simple || is_unicode || letter == 'x';
    uint32_t code = simple          ? (uint32_t)meanings[simple - letters]
                    : is_unicode    ? take_digits(self, 16, letter == 'u' ? 4 : 8)
                    : letter == 'x' ? take_digits(self, 16, 2)
                                    : take_digits(self, 8, 3);
    if (!code || (is_unicode ? !g_unichar_validate(code) : code > UINT8_MAX))
        return expected(self, "a valid escape (a backslash itself is written twice)");
    if (is_unicode)
        g_string_append_unichar(out, code);
    else
        g_string_append_c(out, (char)code);
    return true;
}

static bool take_quoted(Parser *self, GString *out) {
    char quote = peek(self);
    if (!quote || !strchr(QUOTES, quote))
        return expected(self, "a value in quotes");
    for (self->at++; *self->at != quote;) {
        if (!*self->at)
            return expected(self, "a closing quote");
        char byte = *self->at++;
        if (byte != '\\' || quote == '`')
            g_string_append_c(out, byte);
        else if (!take_escape(self, out))
            return false;
    }
    self->at++;
    return g_utf8_validate(out->str, -1, NULL) || expected(self, "UTF-8 text");
}

static bool take_name(Parser *self, GString *out) {
    peek(self);
    size_t length = strspn(self->at, PLAIN_CHARACTERS ".-");
    g_string_append_len(out, self->at, (gssize)length);
    self->at += length;
    return length > 0;
}

static bool take_matcher(Parser *self, Matches *matches) {
    g_autoptr(GString) key = g_string_new(NULL);
    g_autoptr(GString) value = g_string_new(NULL);
    bool is_quoted = peek(self) && strchr(QUOTES, *self->at);
    if (is_quoted ? !take_quoted(self, key) : !take_name(self, key))
        return is_quoted ? false : expected(self, "a label's name or }");
    bool negated = peek(self) == '!', is_pattern = take(self, "=~") || take(self, "!~");
    if (!is_pattern && !take(self, "=") && !take(self, "!="))
        return expected(self, "=, !=, =~ or !~");
    return take_quoted(self, value) &&
           selector_add(matches, key->str, value->str, is_pattern, negated, self->error);
}

bool selector_parse(const char *text, Matches *matches, GError **error) {
    Parser self = {text, text, error};
    g_autoptr(GString) kind = g_string_new(NULL);
    if (take_name(&self, kind) && !selector_add(matches, KIND_KEY, kind->str, false, false, error))
        return false;
    if (!peek(&self))
        return true;
    if (!take(&self, "{"))
        return expected(&self, "{");
    while (!take(&self, "}")) {
        if (!take_matcher(&self, matches))
            return false;
        if (!take(&self, ",") && peek(&self) != '}')
            return expected(&self, "a comma or }");
    }
    return !peek(&self) || expected(&self, "nothing more");
}
