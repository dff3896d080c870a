/* A span of text, and functions that parse it. None of them needs a terminating NUL. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const char *at, *end;
} Text;

static inline Text text_of(const char *string) {
    return (Text){string, string + strlen(string)};
}

static inline size_t text_size(Text text) {
    return (size_t)(text.end - text.at);
}

static inline bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static inline Text text_trim(Text text) {
    while (text.at < text.end && is_blank(*text.at))
        text.at++;
    while (text.at < text.end && is_blank(text.end[-1]))
        text.end--;
    return text;
}

static inline bool text_starts(Text text, const char *prefix) {
    return text_size(text) >= strlen(prefix) && memcmp(text.at, prefix, strlen(prefix)) == 0;
}

static inline bool text_ends(Text text, const char *suffix) {
    return text_size(text) >= strlen(suffix) &&
           memcmp(text.end - strlen(suffix), suffix, strlen(suffix)) == 0;
}

static inline bool text_is(Text text, const char *string) {
    return text_size(text) == strlen(string) && text_starts(text, string);
}

/* These two remove the prefix or suffix if it is present, and return whether it was. */
static inline bool text_drop_prefix(Text *text, const char *prefix) {
    bool found = text_starts(*text, prefix);
    text->at += found ? strlen(prefix) : 0;
    return found;
}

static inline bool text_drop_suffix(Text *text, const char *suffix) {
    bool found = text_ends(*text, suffix);
    text->end -= found ? strlen(suffix) : 0;
    return found;
}

/* The first or last occurrence of a string, or NULL. */
static inline const char *text_find(Text text, const char *string) {
    return string[0] && !string[1] ? memchr(text.at, string[0], text_size(text))
                                   : memmem(text.at, text_size(text), string, strlen(string));
}

static inline const char *text_find_last(Text text, const char *string) {
    for (const char *at = text.end; (at = memrchr(text.at, string[0], (size_t)(at - text.at)));)
        if (text_starts((Text){at, text.end}, string))
            return at;
    return NULL;
}

/* These two remove the first or last word and return it. The rest is trimmed. */
static inline Text text_take_word(Text *text) {
    *text = text_trim(*text);
    Text word = {text->at, text->at};
    while (word.end < text->end && !is_blank(*word.end))
        word.end++;
    *text = text_trim((Text){word.end, text->end});
    return word;
}

static inline Text text_take_last_word(Text *text) {
    *text = text_trim(*text);
    Text word = {text->end, text->end};
    while (word.at > text->at && !is_blank(word.at[-1]))
        word.at--;
    *text = text_trim((Text){text->at, word.at});
    return word;
}

/* False unless the whole text is a number in this base (10 or 16) that fits in 64 bits. */
static inline bool text_to_number(Text text, unsigned base, uint64_t *number) {
    uint64_t value = 0;
    for (const char *at = text.at; at < text.end; at++) {
        unsigned digit =
            (unsigned)(*at <= '9' ? *at - '0' : ((*at | ' ') >= 'a' ? (*at | ' ') - 'a' + 10 : -1));
        if (digit >= base || __builtin_mul_overflow(value, base, &value) ||
            __builtin_add_overflow(value, digit, &value))
            return false;
    }
    *number = value;
    return text.at < text.end;
}

static inline bool text_is_number(Text text, unsigned base) {
    uint64_t unused = 0;
    return text_to_number(text, base, &unused);
}
