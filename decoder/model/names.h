/* A table of distinct, clean strings, so that everything else compares and stores numbers. */
#pragma once

#include "decoder/base/index_map.h"
#include "decoder/base/vec.h"

typedef uint32_t Name;
enum {
    NO_NAME = 0 /* the empty string */
};

typedef struct {
    const char *text;
    uint32_t size;
} NameEntry;

typedef struct {
    Vec(NameEntry) entries;
    IndexMap index;
    GStringChunk *storage;
} Names;

void names_init(Names *names);
void names_clear(Names *names);

/* Interns any bytes, as text_clean leaves them. */
Name names_add(Names *names, const char *text, size_t size);
Name names_add_string(Names *names, const char *text);

/* Adds clean text under the next index, where interning will not find it. */
Name names_append(Names *names, const char *text, size_t size);

/* Interns a string of another table. */
Name names_copy(Names *names, const Names *from, Name name);

/* Stays valid until names_clear. */
static inline const char *names_text(const Names *names, Name name) {
    return names->entries.at[name].text;
}

static inline size_t names_size(const Names *names, Name name) {
    return names->entries.at[name].size;
}
