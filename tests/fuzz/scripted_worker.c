#include "tests/fuzz/scripted_worker.h"

#include <signal.h>
#include <sys/socket.h>

#include "decoder/base/fd.h"
#include "decoder/model/pack.h"
#include "server/worker/precompute.h"
#include "server/worker/process.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/support/bytes.h"

/* Nobody reads during the decode, so all that either side says must fit in the socket. */
enum {
    MAX_MESSAGES = 16,
    MAX_RAW_BYTES = 48
};

static Cursor script_left;
static int own_end = -1;
static uint32_t fatal_image;

void scripted_worker_load(Cursor script) {
    script_left = script;
}

static GBytes *struct_of(Cursor written, size_t size) {
    uint8_t *body = g_malloc0(size);
    size_t length = MIN(cursor_left(&written), size);
    const uint8_t *gap = memchr(written.at, STRUCT_GAP, length);
    size_t head = gap ? (size_t)(gap - written.at) : length, tail = gap ? length - head - 1 : 0;
    memcpy(body, written.at, head);
    memcpy(body + size - tail, written.at + length - tail, tail);
    return g_bytes_new_take(body, size);
}

static GBytes *slice_of(Cursor written) {
    const uint8_t *head_end = memchr(written.at, '\0', cursor_left(&written));
    Cursor head = cursor_take(&written, head_end ? (size_t)(head_end + 1 - written.at) : 0);
    GByteArray *body = g_bytes_unref_to_array(blob_of(written));
    return g_byte_array_free_to_bytes(
        g_byte_array_prepend(body, head.at, (guint)cursor_left(&head)));
}

static GBytes *body_of(MessageType type, Cursor written) {
    switch (type) {
    case MESSAGE_NEED_INPUT:
        return struct_of(written, sizeof(InputNeed));
    case MESSAGE_NEED_SPACE:
    case MESSAGE_NEED_SECTION_SCRATCH:
        return struct_of(written, sizeof(uint64_t));
    case MESSAGE_FIND:
        return struct_of(written, sizeof(Search));
    case MESSAGE_FILE:
        return struct_of(written, sizeof(SentFile));
    case MESSAGE_CHUNK:
    case MESSAGE_PROFILE:
    case MESSAGE_OUTLINE:
    case MESSAGE_FIRST_VIEW:
        return blob_of(written);
    case MESSAGE_SLICE:
        return slice_of(written);
    default:
        return g_bytes_new(written.at, cursor_left(&written));
    }
}

static void send_result(MessageType type, const void *body, size_t size) {
    channel_send(own_end, type, body, size, -1, &(TimeLimit){0});
}

static void send_as_file(MessageType type, Cursor content) {
    g_auto(Fd) file = memory_file(content.at, cursor_left(&content));
    channel_send(own_end, type, NULL, 0, file, &(TimeLimit){0});
}

static void say(uint8_t letter, Cursor written) {
    if (letter == SAY_RAW_BYTES) {
        send(own_end, written.at, MIN(cursor_left(&written), MAX_RAW_BYTES), MSG_DONTWAIT);
        return;
    }
    MessageType type = (uint8_t)(letter - 'a');
    g_autoptr(GBytes) body = body_of(type, written);
    bool is_last_profile = type == MESSAGE_PROFILE && !cursor_left(&script_left);
    Profile *profile = is_last_profile ? profile_unpack(body, NULL) : NULL;
    if (profile)
        precompute_and_send(profile, send_result, NULL);
    else if (type == MESSAGE_ACCEPT_MEMBER || type == MESSAGE_SUPPLEMENT)
        send_as_file(type, written);
    else
        send_result(type, g_bytes_get_data(body, NULL), g_bytes_get_size(body));
}

bool worker_process_start(WorkerProcess *worker, G_GNUC_UNUSED GError **error) {
    int ends[2];
    g_assert_cmpint(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), ==, 0);
    *worker = (WorkerProcess){.channel = ends[0]};
    own_end = ends[1];
    fatal_image = 0;
    for (unsigned i = 0; i < MAX_MESSAGES && cursor_left(&script_left) && !fatal_image; i++) {
        Cursor part = take_part(&script_left);
        uint8_t letter = cursor_u8(&part);
        if (letter == DIE_IN_IMAGE)
            fatal_image = cursor_u8(&part);
        else if (!part.failed)
            say(letter, part);
    }
    shutdown(own_end, SHUT_WR);
    return true;
}

int worker_process_end(WorkerProcess *worker) {
    g_auto(Message) work = NO_MESSAGE;
    g_auto(Message) parsing = NO_MESSAGE;
    g_assert_true(channel_receive(own_end, &work, NO_TIME_LIMIT));
    g_assert_true(channel_receive(own_end, &parsing, NO_TIME_LIMIT));
    g_assert_true(fd_write_all(parsing.fd, &fatal_image, sizeof fatal_image));
    fd_clear(&own_end);
    fd_clear(&worker->channel);
    return SIGSEGV;
}
