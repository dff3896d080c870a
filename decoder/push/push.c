#include "decoder/push/push.h"

#include "decoder/base/error.h"
#include "decoder/push/file.h"
#include "decoder/push/ingest.h"
#include "decoder/push/otlp.h"
#include "decoder/push/pusher.h"

static const struct {
    const char *name;
    EnvelopeReader *read;
} protocols[] = {
    {"file", file_push_read},
    {"ingest", ingest_push_read},
    {"otlp", otlp_push_read},
    {"pusher", pusher_push_read},
};

bool decode_push(const Envelope *envelope, GError **error) {
    const char *name = json_string_value(json_object_get(envelope->request, "protocol"));
    for (size_t i = 0; i < G_N_ELEMENTS(protocols); i++)
        if (g_strcmp0(protocols[i].name, name) == 0)
            return protocols[i].read(envelope, error);
    return fail(error, ERROR_INTERNAL, "the push has no known protocol");
}
