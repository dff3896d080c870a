#include "tests/unit/support/bytes.h"

#include <sys/mman.h>
#include <unistd.h>

Bytes bytes_new(bool big_endian) {
    return (Bytes){.data = g_string_new(NULL), .big_endian = big_endian};
}

void bytes_clear(Bytes *bytes) {
    if (bytes->data)
        g_string_free(g_steal_pointer(&bytes->data), TRUE);
}

static size_t shift_of(const Bytes *bytes, size_t index, size_t width) {
    return 8 * (bytes->big_endian ? width - 1 - index : index);
}

uint64_t get_number(const Bytes *bytes, size_t offset, size_t width) {
    uint64_t value = 0;
    for (size_t i = 0; i < width; i++)
        value |= (uint64_t)(uint8_t)bytes->data->str[offset + i] << shift_of(bytes, i, width);
    return value;
}

void set_number(Bytes *bytes, size_t offset, size_t width, uint64_t value) {
    for (size_t i = 0; i < width; i++)
        bytes->data->str[offset + i] = (char)(value >> shift_of(bytes, i, width));
}

void put_numbers(Bytes *out, size_t width, Words words) {
    size_t start = out->data->len;
    g_string_set_size(out->data, start + width * words.count);
    for (size_t i = 0; i < words.count; i++)
        set_number(out, start + width * i, width, words.at[i]);
}

void put_data(Bytes *out, const void *data, size_t size) {
    g_string_append_len(out->data, data, (gssize)size);
}

void put_bytes(Bytes *out, const Bytes *more) {
    if (more->data)
        put_data(out, more->data->str, more->data->len);
}

void put_filler(Bytes *out, uint8_t byte, size_t count) {
    size_t start = out->data->len;
    memset(g_string_set_size(out->data, start + count)->str + start, byte, count);
}

void put_padding(Bytes *out, size_t alignment) {
    put_filler(out, 0, -out->data->len % alignment);
}

void put_text(Bytes *out, const char *text) {
    put_data(out, text, strlen(text) + 1);
}

void put_counted_text(Bytes *out, const char *text) {
    size_t size = strlen(text) / 64 * 64 + 64;
    put_u32(out, size);
    put_data(out, text, strlen(text));
    put_filler(out, 0, size - strlen(text));
}

uint32_t random_below(GRand *random, size_t limit) {
    return (uint32_t)g_rand_int_range(random, 0, (int32_t)limit);
}

void damage(GString *data, GRand *random) {
    static const uint8_t extremes[] = {0, 1, 0x7f, 0x80, 0xff};
    for (uint32_t left = 1 + random_below(random, 4); left; left--) {
        size_t at = random_below(random, data->len);
        size_t run = g_rand_boolean(random) ? 1 : 8;
        uint32_t byte = g_rand_boolean(random) ? extremes[random_below(random, sizeof extremes)]
                                               : random_below(random, 256);
        memset(data->str + at, (int)byte, MIN(run, data->len - at));
    }
}

int memory_file(const void *data, size_t size) {
    int fd = memfd_create("test", MFD_CLOEXEC);
    g_assert_cmpint(pwrite(fd, data, size, 0), ==, (ssize_t)size);
    return fd;
}
