#include "decoder/model/names.h"

#include "decoder/base/hash.h"
#include "decoder/base/text.h"

Name names_append(Names *names, const char *text, size_t size) {
    const char *copy = g_string_chunk_insert_len(names->storage, text, (gssize)size);
    return vec_push(&names->entries, (NameEntry){copy, (uint32_t)size});
}

/* NO_INDEX if it is not there; `*collisions` is then the subkey that is free. */
static Name find(const Names *names, const char *text, size_t size, uint64_t hash,
                 uint32_t *collisions) {
    for (*collisions = 0;; ++*collisions) {
        Name name = index_map_find(&names->index, hash, *collisions);
        if (name == NO_INDEX ||
            (names_size(names, name) == size && memcmp(names_text(names, name), text, size) == 0))
            return name;
    }
}

/* Most text has been seen before, and that is known to be clean. NO_INDEX if new text is not. */
static Name intern(Names *names, const char *text, size_t size, bool is_clean) {
    uint64_t hash = hash_bytes(text, size);
    uint32_t collisions = 0;
    Name name = find(names, text, size, hash, &collisions);
    if (name != NO_INDEX || !(is_clean || text_is_clean(text, size)))
        return name;
    return index_map_intern(&names->index, hash, collisions, names_append(names, text, size));
}

void names_init(Names *names) {
    *names = (Names){.storage = g_string_chunk_new(1 << 16)};
    intern(names, "", 0, true);
}

void names_clear(Names *names) {
    vec_clear(&names->entries);
    index_map_clear(&names->index);
    g_clear_pointer(&names->storage, g_string_chunk_free);
}

Name names_add(Names *names, const char *text, size_t size) {
    Name name = intern(names, text, size, false);
    if (name != NO_INDEX)
        return name;
    g_autofree char *clean = text_clean(text, size);
    return intern(names, clean, strlen(clean), true);
}

Name names_add_string(Names *names, const char *text) {
    return text ? names_add(names, text, strlen(text)) : NO_NAME;
}

Name names_copy(Names *names, const Names *from, Name name) {
    return intern(names, names_text(from, name), names_size(from, name), true);
}
