#include "decoder/base/text.h"

#include <fnmatch.h>

#define ELLIPSIS "…"

/* Tests eight bytes at once: one below 0x20 gains its high bit by the subtraction, and one above
 * 0x7e by the addition, unless it has it. */
static bool is_printable_word(const char *at) {
    const uint64_t ones = UINT64_C(0x0101010101010101);
    uint64_t word = 0;
    memcpy(&word, at, sizeof word);
    return !((word | (word - 0x20 * ones) | (word + ones)) & 0x80 * ones);
}

static bool is_long_ascii(const char *text, size_t size) {
    if (size < sizeof(uint64_t))
        return false;
    const char *last = text + size - sizeof(uint64_t);
    bool is_printable = is_printable_word(last);
    for (; text < last; text += sizeof(uint64_t))
        is_printable &= is_printable_word(text);
    return is_printable;
}

bool text_is_clean(const char *text, size_t size) {
    if (size > TEXT_MAX_SIZE)
        return false;
    if (is_long_ascii(text, size))
        return true;
    uint8_t has_control = 0, all_bits = 0;
    for (size_t i = 0; i < size; i++) {
        uint8_t byte = (uint8_t)text[i];
        has_control |= (byte < 0x20) | (byte == 0x7f);
        all_bits |= byte;
    }
    return !has_control && (all_bits < 0x80 || g_utf8_validate_len(text, size, NULL));
}

char *text_clean(const char *text, size_t size) {
    char *clean = g_utf8_make_valid(text, (gssize)MIN(size, 2 * (size_t)TEXT_MAX_SIZE));
    for (char *at = clean; *at; at++)
        if (g_ascii_iscntrl(*at))
            *at = ' ';
    if (strlen(clean) > TEXT_MAX_SIZE) {
        char *cut = g_utf8_find_prev_char(clean, clean + TEXT_MAX_SIZE - strlen(ELLIPSIS) + 1);
        memcpy(cut, ELLIPSIS, sizeof ELLIPSIS);
    }
    return clean;
}

json_t *text_to_json(const char *text) {
    if (!text)
        return json_null();
    g_autofree char *clean = text_clean(text, strlen(text));
    return json_string(clean);
}

const char *path_base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool name_matches(const char *pattern, const char *name) {
    return fnmatch(pattern, name, 0) == 0;
}
