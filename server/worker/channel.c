#include "server/worker/channel.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "decoder/base/text.h"

enum {
    MAX_SMALL_SIZE = 64 << 10
};

typedef struct {
    uint32_t type, size;
} Envelope;

typedef union {
    struct cmsghdr aligned;
    char bytes[CMSG_SPACE(sizeof(int))];
} FdControl;

void message_clear(Message *message) {
    g_clear_pointer(&message->body, g_bytes_unref);
    fd_clear(&message->fd);
}

bool message_body_as(const Message *message, void *out, size_t size) {
    if (g_bytes_get_size(message->body) != size)
        return false;
    memcpy(out, g_bytes_get_data(message->body, NULL), size);
    return true;
}

void message_take_failure(const Message *message, GError **error) {
    size_t size = 0;
    const char *report = g_bytes_get_data(message->body, &size);
    if (size == 0 || (uint8_t)report[0] >= ERROR_CODE_COUNT)
        return;
    g_autofree char *text = text_clean(report + 1, size - 1);
    error_set(error, (ErrorCode)report[0], "%s", text);
}

#define IS_TERMINATED(array) (memchr((array), '\0', sizeof(array)) != NULL)

static bool is_build_id(const BuildId *id) {
    return IS_TERMINATED(id->hex) && (!id->hex[0] || build_id_is_valid(id->hex));
}

bool request_is_well_formed(const SymbolRequest *request) {
    return request->kind < SYMBOL_KIND_COUNT && is_build_id(&request->build_id) &&
           is_build_id(&request->listed_id) && IS_TERMINATED(request->path) &&
           IS_TERMINATED(request->debug_link) && IS_TERMINATED(request->host.name) &&
           IS_TERMINATED(request->host.release) && IS_TERMINATED(request->host.kernel_symbol);
}

bool sent_file_is_well_formed(const SentFile *sent) {
    return sent->content < CONTENT_COUNT && is_build_id(&sent->build_id) &&
           IS_TERMINATED(sent->path);
}

static bool wait_for(int socket, short event, TimeLimit *limit) {
    while (!limit || time_limit_has_left(limit)) {
        int ready =
            poll(&(struct pollfd){socket, event}, 1, limit ? MILLISECONDS_BETWEEN_CHECKS : -1);
        if (ready > 0 || (ready < 0 && errno != EINTR))
            return ready > 0;
    }
    errno = ETIMEDOUT;
    return false;
}

static void advance(struct iovec *part, size_t *size) {
    size_t step = MIN(*size, part->iov_len);
    *part = (struct iovec){(char *)part->iov_base + step, part->iov_len - step};
    *size -= step;
}

bool channel_send(int socket, MessageType type, const void *body, size_t size, int fd,
                  TimeLimit *limit) {
    Envelope envelope = {type, (uint32_t)MIN(size, UINT32_MAX)};
    FdControl control = {.aligned = {CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.aligned), &fd, sizeof fd);
    struct iovec parts[] = {{&envelope, sizeof envelope},
                            {size ? (void *)body : "", envelope.size}};
    while (parts[0].iov_len || parts[1].iov_len) {
        struct msghdr header = {.msg_iov = parts, .msg_iovlen = G_N_ELEMENTS(parts)};
        if (fd >= 0 && parts[0].iov_len == sizeof envelope) {
            header.msg_control = &control;
            header.msg_controllen = sizeof control;
        }
        ssize_t sent = sendmsg(socket, &header, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent < 0 && (errno != EAGAIN || !wait_for(socket, POLLOUT, limit)))
            return false;
        size_t done = (size_t)MAX(sent, 0);
        advance(&parts[0], &done);
        advance(&parts[1], &done);
    }
    return true;
}

/* With no room for descriptors, the kernel closes any that were sent. `fd` is NULL for a body,
 * whose start has usually come with its envelope. */
static bool receive_bytes(int socket, void *data, size_t size, int *fd, TimeLimit *limit) {
    bool waits = fd != NULL;
    for (size_t done = 0; done < size; waits = true) {
        if (waits && !wait_for(socket, POLLIN, limit))
            return false;
        FdControl control = {0};
        struct iovec part = {(char *)data + done, size - done};
        struct msghdr header = {.msg_iov = &part, .msg_iovlen = 1};
        if (fd && done == 0) {
            header.msg_control = &control;
            header.msg_controllen = CMSG_LEN(sizeof *fd);
        }
        errno = 0;
        ssize_t got = recvmsg(socket, &header, MSG_CMSG_CLOEXEC | MSG_DONTWAIT);
        if (got < 0 && errno == EAGAIN)
            continue;
        if (got <= 0)
            return false;
        if (fd && header.msg_controllen && control.aligned.cmsg_type == SCM_RIGHTS)
            memcpy(fd, CMSG_DATA(&control.aligned), sizeof *fd);
        done += (size_t)got;
    }
    return true;
}

bool channel_receive(int socket, Message *message, TimeLimit *limit) {
    return channel_receive_large(socket, message, MAX_SMALL_SIZE, limit);
}

bool channel_receive_large(int socket, Message *message, uint64_t max_size, TimeLimit *limit) {
    Envelope envelope;
    if (!receive_bytes(socket, &envelope, sizeof envelope, &message->fd, limit))
        return false;
    g_autofree void *body =
        envelope.size <= max_size ? g_try_malloc((size_t)envelope.size + 1) : NULL;
    errno = EMSGSIZE;
    if (!body || !receive_bytes(socket, body, envelope.size, NULL, limit))
        return false;
    message->type = envelope.type;
    message->body = g_bytes_new_take(g_steal_pointer(&body), envelope.size);
    return true;
}
