/* Building binary data in either byte order. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    GString *data;
    bool big_endian;
} Bytes;

Bytes bytes_new(bool big_endian);
void bytes_clear(Bytes *bytes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Bytes, bytes_clear)

typedef struct {
    const uint64_t *at;
    size_t count;
} Words;

#define WORDS(...)                                                                                 \
    ((Words){(const uint64_t[]){__VA_ARGS__}, G_N_ELEMENTS(((const uint64_t[]){__VA_ARGS__}))})

/* Appends each word as a number of `width` bytes. */
void put_numbers(Bytes *out, size_t width, Words words);
#define put_u8(out, ...) put_numbers((out), 1, WORDS(__VA_ARGS__))
#define put_u16(out, ...) put_numbers((out), 2, WORDS(__VA_ARGS__))
#define put_u32(out, ...) put_numbers((out), 4, WORDS(__VA_ARGS__))
#define put_u64(out, ...) put_numbers((out), 8, WORDS(__VA_ARGS__))

void put_data(Bytes *out, const void *data, size_t size);
void put_bytes(Bytes *out, const Bytes *more);
void put_filler(Bytes *out, uint8_t byte, size_t count);
void put_padding(Bytes *out, size_t alignment);

/* The text and its NUL. */
void put_text(Bytes *out, const char *text);

/* A string of a perf.data feature: its length, then the text, padded. */
void put_counted_text(Bytes *out, const char *text);

uint64_t get_number(const Bytes *bytes, size_t offset, size_t width);
void set_number(Bytes *bytes, size_t offset, size_t width, uint64_t value);

/* Overwrites a few bytes at random, favouring the values that break lengths and counts. */
void damage(GString *data, GRand *random);

/* A number from 0 to `limit` - 1. */
uint32_t random_below(GRand *random, size_t limit);

/* A file that has no name and holds `data`, positioned at its start. */
int memory_file(const void *data, size_t size);
