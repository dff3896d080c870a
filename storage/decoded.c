#include "storage/decoded.h"

#include "storage/store_private.h"

bool decoded_init(Decoded *decoded, Store *store, GError **error) {
    *decoded = (Decoded){store, g_string_chunk_new(1 << 16), .symbol_serial = store->symbol_serial};
    decoded->chunks = chunk_log_create(store, error);
    return decoded->chunks != NULL;
}

void decoded_clear(Decoded *decoded) {
    for (uint32_t i = 0; i < decoded->arrivals.count; i++)
        if (decoded->arrivals.at[i].hash.hex[0])
            store_release_file(decoded->store, &decoded->arrivals.at[i].hash);
    for (uint32_t i = 0; i < decoded->lookups.count; i++)
        if (decoded->lookups.at[i].hash.hex[0])
            store_release_file(decoded->store, &decoded->lookups.at[i].hash);
    vec_clear(&decoded->arrivals);
    vec_clear(&decoded->lookups);
    g_clear_pointer(&decoded->totals, g_bytes_unref);
    g_clear_pointer(&decoded->profile, profile_free);
    g_clear_pointer(&decoded->packed, g_bytes_unref);
    g_clear_pointer(&decoded->outline, g_bytes_unref);
    g_clear_pointer(&decoded->first_view, g_bytes_unref);
    g_clear_pointer(&decoded->chunks, chunk_log_free);
    g_clear_pointer(&decoded->strings, g_string_chunk_free);
}

const char *decoded_string(Decoded *decoded, const char *text) {
    g_autofree char *clean = text_clean(text, strlen(text));
    return g_string_chunk_insert(decoded->strings, clean);
}
