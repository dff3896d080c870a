#include "server/query/selection.h"

static const Profile *load_single(Selection *selection, G_GNUC_UNUSED unsigned index,
                                  G_GNUC_UNUSED Detail detail, G_GNUC_UNUSED GError **error) {
    return ((SingleProfile *)selection)->profile;
}

static GBytes *load_single_chunk(Selection *selection, unsigned position,
                                 G_GNUC_UNUSED GError **error) {
    GPtrArray *chunks = ((SingleProfile *)selection)->chunks;
    return chunks && position < chunks->len ? g_bytes_ref(chunks->pdata[position]) : NULL;
}

SingleProfile single_profile(const Profile *profile, GPtrArray *chunks) {
    return (SingleProfile){{1, load_single, load_single_chunk}, profile, chunks};
}
