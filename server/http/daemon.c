#include "server/http/daemon.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "decoder/base/fd.h"

struct Daemon {
    struct MHD_Daemon *library;
    RemoteClient *client;
    int socket;         /* a copy of the client's, which the library closes */
    const char *buffer; /* where the library read the first request */
    bool has_completed; /* a request in the library's last run, and begun no other */
};

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method,
                                  G_GNUC_UNUSED const char *version, const char *data, size_t *size,
                                  void **state) {
    Daemon *daemon = context;
    if (*state)
        return exchange_continue(*state, data, size);
    if (!daemon->buffer)
        daemon->buffer = method;
    daemon->has_completed = false;
    *state = exchange_new(daemon->client, connection, method, path);
    return exchange_begin(*state);
}

static void on_completed(void *context, G_GNUC_UNUSED struct MHD_Connection *connection,
                         void **state, enum MHD_RequestTerminationCode why) {
    Daemon *daemon = context;
    daemon->has_completed = why == MHD_REQUEST_TERMINATED_COMPLETED_OK;
    g_clear_pointer(state, exchange_end);
}

Daemon *daemon_new(RemoteClient *client, size_t memory) {
    Daemon *daemon = g_new(Daemon, 1);
    *daemon = (Daemon){.client = client};
    /* clang-format off */
    daemon->library = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET, 0, NULL, NULL, on_request, daemon,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, memory,
        MHD_OPTION_NOTIFY_COMPLETED, on_completed, daemon,
        MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1,
        MHD_OPTION_END);
    /* clang-format on */
    struct sockaddr_in unused = {.sin_family = AF_INET};
    if (!daemon->library || (daemon->socket = fd_copy(client->peer.socket)) < 0 ||
        !MHD_add_connection(daemon->library, daemon->socket, (struct sockaddr *)&unused,
                            sizeof unused))
        g_clear_pointer(&daemon, daemon_free);
    return daemon;
}

int daemon_descriptor(const Daemon *daemon) {
    return MHD_get_daemon_info(daemon->library, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
}

static bool is_open(const Daemon *daemon) {
    return MHD_get_daemon_info(daemon->library, MHD_DAEMON_INFO_CURRENT_CONNECTIONS)
        ->num_connections;
}

/* Whether the library has read part of a pipelined request. It has no call that says so, but after
 * a request it moves such bytes to the start of its buffer, and zeroes the rest. Blank lines that
 * it has skipped there become zeros too, so more than one byte is looked at. */
static bool has_read_ahead(const Daemon *daemon) {
    static const char zeros[64];
    return memcmp(daemon->buffer, zeros, sizeof zeros) != 0;
}

/* A daemon that stops shuts its socket down, and aborts unless it can remove that from its epoll
 * set. So another descriptor takes the socket's number, and its place in the set. */
static bool take_socket_back(const Daemon *daemon) {
    g_auto(Fd) substitute = eventfd(0, EFD_CLOEXEC);
    if (substitute < 0 || dup3(substitute, daemon->socket, O_CLOEXEC) < 0)
        return false;
    if (epoll_ctl(daemon_descriptor(daemon), EPOLL_CTL_ADD, daemon->socket,
                  &(struct epoll_event){0}) == 0)
        return true;
    dup3(daemon->client->peer.socket, daemon->socket, O_CLOEXEC);
    return false;
}

/* After a short read the library waits for a new event, so it misses an end of input that came with
 * the last bytes. Shutting the input down makes that event. While the socket is full, the event
 * comes when there is room. */
static bool repeat_end_of_input(const Daemon *daemon) {
    struct pollfd socket = {daemon->socket, POLLRDHUP | POLLOUT, 0};
    if (poll(&socket, 1, 0) != 1 || (socket.revents & socket.events) != socket.events)
        return false;
    shutdown(daemon->socket, SHUT_RD);
    return true;
}

/* A run may leave an event behind: libmicrohttpd 1.0 only adds the socket to its set in the first.
 */
static bool gets_event(const Daemon *daemon, int wait_ms) {
    struct pollfd events = {daemon_descriptor(daemon), POLLIN, 0};
    return poll(&events, 1, daemon->client->is_counted ? wait_ms : 0) == 1;
}

DaemonState daemon_run(Daemon *daemon, int wait_ms) {
    MHD_UNSIGNED_LONG_LONG timeout = 0;
    do {
        daemon->has_completed = false;
        if (!MHD_run(daemon->library) || !is_open(daemon))
            return DAEMON_CLOSED;
        if (daemon->has_completed && !has_read_ahead(daemon))
            return take_socket_back(daemon) ? DAEMON_RETURNED : DAEMON_CLOSED;
        /* The library has no timeouts, so it gives one only while it has work left. */
    } while (MHD_get_timeout(daemon->library, &timeout) || gets_event(daemon, wait_ms) ||
             repeat_end_of_input(daemon));
    return DAEMON_WAITING;
}

void daemon_free(Daemon *daemon) {
    g_clear_pointer(&daemon->library, MHD_stop_daemon);
    g_free(daemon);
}
