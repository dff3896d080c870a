#include "decoder/symbols/elf/build_id.h"

#include <elf.h>

static const char hex_digits[] = "0123456789abcdef";

static bool all_zero(const uint8_t *bytes, size_t size) {
    static const uint8_t zeros[BUILD_ID_MAX_BYTES];
    return memcmp(bytes, zeros, size) == 0;
}

BuildId build_id_from_bytes(Cursor bytes) {
    size_t size = MIN(cursor_left(&bytes), BUILD_ID_MAX_BYTES);
    /* Older perf pads MD5 and 64-bit ids with zeros and gives no length. */
    static const size_t shorter[] = {16, 8, 0};
    for (size_t i = 0; i < G_N_ELEMENTS(shorter); i++)
        if (size > shorter[i] && all_zero(bytes.at + shorter[i], size - shorter[i]))
            size = shorter[i];
    /* A linker can also be given an id of any length. A hash hardly ends in three zero bytes. */
    if (cursor_left(&bytes) == BUILD_ID_MAX_BYTES && size && all_zero(bytes.at + 16, 4) &&
        all_zero(bytes.at + size - 3, 3))
        while (!bytes.at[size - 1])
            size--;
    BuildId id = {0};
    for (size_t i = 0; i < size; i++) {
        id.hex[2 * i] = hex_digits[bytes.at[i] >> 4];
        id.hex[2 * i + 1] = hex_digits[bytes.at[i] & 15];
    }
    return id;
}

BuildId build_id_from_notes(Cursor notes, unsigned alignment) {
    const uint8_t *start = notes.at;
    while (cursor_left(&notes)) {
        uint32_t name_size = cursor_u32(&notes), body_size = cursor_u32(&notes);
        uint32_t type = cursor_u32(&notes);
        Cursor name = cursor_take(&notes, name_size);
        cursor_skip(&notes, -(size_t)(notes.at - start) % alignment);
        Cursor body = cursor_take(&notes, body_size);
        if (type == NT_GNU_BUILD_ID && name_size == 4 && cursor_starts_with(name, "GNU"))
            return build_id_from_bytes(body);
        cursor_skip(&notes, -(size_t)(notes.at - start) % alignment);
    }
    return (BuildId){0};
}

bool build_id_is_valid(const char *text) {
    size_t length = strspn(text, hex_digits);
    return !text[length] && length >= 2 && length < sizeof(BuildId) && length % 2 == 0;
}

BuildId build_id_from_hex(const char *hex) {
    uint8_t bytes[BUILD_ID_MAX_BYTES];
    size_t size = MIN(strlen(hex) / 2, sizeof bytes);
    for (size_t i = 0; i < size; i++)
        bytes[i] =
            (uint8_t)(g_ascii_xdigit_value(hex[2 * i]) * 16 + g_ascii_xdigit_value(hex[2 * i + 1]));
    return build_id_from_bytes(cursor_over(bytes, size, false));
}

BuildId build_id_padded(const BuildId *id) {
    BuildId padded = {0};
    if (id->hex[0]) {
        memset(padded.hex, '0', sizeof padded.hex - 1);
        memcpy(padded.hex, id->hex, strnlen(id->hex, sizeof id->hex - 1));
    }
    return padded;
}

bool build_id_equal(const BuildId *a, const BuildId *b) {
    return strcmp(build_id_padded(a).hex, build_id_padded(b).hex) == 0;
}
