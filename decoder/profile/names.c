#include "decoder/profile/names.h"

#include "decoder/base/hash.h"
#include "decoder/base/text.h"

Name names_append(Names *names, const char *text, size_t size) {
    const char *copy = g_string_chunk_insert_len(names->storage, text, (gssize)size);
    return vec_push(&names->entries, (NameEntry){copy, (uint32_t)size});
}

static Name intern(Names *names, const char *text, size_t size) {
    uint64_t hash = hash_bytes(text, size);
    for (uint32_t collisions = 0;; collisions++) {
        Name name = index_map_intern(&names->index, hash, collisions, names->entries.count);
        if (name == names->entries.count)
            return names_append(names, text, size);
        if (names_size(names, name) == size && memcmp(names_text(names, name), text, size) == 0)
            return name;
    }
}

void names_init(Names *names) {
    *names = (Names){.storage = g_string_chunk_new(1 << 16)};
    intern(names, "", 0);
}

void names_clear(Names *names) {
    vec_clear(&names->entries);
    index_map_clear(&names->index);
    g_clear_pointer(&names->storage, g_string_chunk_free);
}

Name names_add(Names *names, const char *text, size_t size) {
    if (text_is_clean(text, size))
        return intern(names, text, size);
    g_autofree char *clean = text_clean(text, size);
    return intern(names, clean, strlen(clean));
}

Name names_add_string(Names *names, const char *text) {
    return text ? names_add(names, text, strlen(text)) : NO_NAME;
}

Name names_copy(Names *names, const Names *from, Name name) {
    return intern(names, names_text(from, name), names_size(from, name));
}
