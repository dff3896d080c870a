#include "server/http/connection.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "server/http/access.h"
#include "server/http/daemon.h"
#include "server/http/peer_user.h"
#include "server/http/preview.h"

enum {
    SMALL_MEMORY = 32 << 10,  /* the most that libmicrohttpd takes from the heap, without mmap */
    LARGE_MEMORY = 512 << 10, /* large reads make uploads fast; it also bounds the headers */
    TRANSFER_WAIT_MS = 10, /* a fast transfer keeps its thread, which is cheaper than the poller */
    LINGER_SECONDS = 2,
};

/* It belongs to the poller while it waits, and otherwise to the thread that runs its callback. */
typedef struct {
    RemoteClient client;
    Poller *poller;
    Callback next;
    Preview preview;
    size_t arrived; /* bytes of a push that were left in the socket */
    Daemon *daemon;
} Connection;

static void close_connection(Connection *self) {
    RemoteClient *client = &self->client;
    g_clear_pointer(&self->daemon, daemon_free);
    meter_connections(client->service->site.meter, -1);
    watch_end(client->watch);
    close(client->peer.socket);
    g_free(self);
}

/* The caller must not use the connection afterwards. */
static void await(Connection *self, void (*next)(void *context)) {
    RemoteClient *client = &self->client;
    self->next.run = next;
    watch_set_state(client->watch, client->is_counted ? WATCH_BUSY
                                   : self->daemon     ? WATCH_UNADMITTED
                                                      : WATCH_IDLE);
    int fd = self->daemon ? daemon_descriptor(self->daemon) : client->peer.socket;
    if (!poller_await(self->poller, fd, &self->next))
        close_connection(self);
}

static bool would_block(ssize_t received) {
    return received < 0 && errno == EAGAIN;
}

/* Closing a socket with unread input resets it, and the reset could overtake the reply. */
static void discard_input(void *context) {
    Connection *self = context;
    char discarded[PREVIEW_SIZE];
    ssize_t size = recv(self->client.peer.socket, discarded, sizeof discarded, 0);
    if ((size > 0 || would_block(size)) && !watch_has_expired(self->client.watch))
        await(self, discard_input);
    else
        close_connection(self);
}

static void preview_input(void *context);
static void dispatch(void *context);

static void serve(void *context) {
    Connection *self = context;
    RemoteClient *client = &self->client;
    watch_resume(client->watch);
    if (!self->daemon)
        self->daemon = daemon_new(client, self->preview.is_small ? SMALL_MEMORY : LARGE_MEMORY);
    int wait_ms = self->preview.is_push ? 0 : TRANSFER_WAIT_MS;
    DaemonState state = self->daemon ? daemon_run(self->daemon, wait_ms) : DAEMON_CLOSED;
    if (state == DAEMON_WAITING) {
        await(self, dispatch);
        return;
    }
    g_clear_pointer(&self->daemon, daemon_free);
    if (state == DAEMON_RETURNED) {
        await(self, preview_input);
        return;
    }
    shutdown(client->peer.socket, SHUT_WR);
    watch_set_timeout(client->watch, LINGER_SECONDS, NULL);
    discard_input(self);
}

/* A push that has begun holds memory and descriptors, so it goes before those that have not. */
static void dispatch(void *context) {
    Connection *self = context;
    watch_set_state(self->client.watch, WATCH_BUSY);
    watch_pause(self->client.watch);
    self->next.run = serve;
    if (self->preview.is_push)
        poller_call_queued(self->poller, &self->next, self->daemon != NULL);
    else
        poller_call(self->poller, &self->next);
}

/* The socket counts as readable once it holds `size` bytes, or can take no more. The kernel also
 * enlarges its buffer to fit them. */
static void set_low_water_mark(int socket, size_t size) {
    setsockopt(socket, SOL_SOCKET, SO_RCVLOWAT, &(int){(int)size}, sizeof(int));
}

/* Whether to leave a push in the socket until more of it arrives, so that a slow sender holds
 * nothing else. Not if it is readable with nothing new: its input has ended, or the socket is full.
 */
static bool leave_in_socket(Connection *self, size_t previewed) {
    int socket = self->client.peer.socket, size = (int)previewed;
    if (previewed == PREVIEW_SIZE)
        ioctl(socket, FIONREAD, &size);
    size_t before = self->arrived, now = (size_t)size;
    self->arrived = now > before && now < self->preview.awaited ? now : 0;
    if (self->arrived && !before)
        set_low_water_mark(socket, self->preview.awaited);
    if (self->arrived || before)
        set_low_water_mark(socket, self->arrived + 1);
    return self->arrived != 0;
}

static void preview_input(void *context) {
    Connection *self = context;
    RemoteClient *client = &self->client;
    char bytes[PREVIEW_SIZE + 1];
    ssize_t size = recv(client->peer.socket, bytes, PREVIEW_SIZE, MSG_PEEK);
    if (would_block(size)) {
        await(self, preview_input);
        return;
    }
    if (size <= 0 || watch_has_expired(client->watch)) {
        close_connection(self);
        return;
    }
    bytes[size] = '\0';
    size_t blank = strspn(bytes, "\r\n"); /* some clients end a body with an extra line break */
    if (blank) {
        recv(client->peer.socket, bytes, blank, 0);
        await(self, preview_input);
        return;
    }
    self->preview = preview_request(client->service->site.routes, bytes, (size_t)size);
    if (leave_in_socket(self, (size_t)size)) {
        remote_client_await_input(client, self->preview.is_chunked);
        await(self, preview_input);
        return;
    }
    dispatch(self);
}

void connection_open(Service *service, Poller *poller, Watchdog *watchdog, int socket,
                     const char *address) {
    const Site *site = &service->site;
    Connection *self = g_new(Connection, 1);
    *self = (Connection){
        .client = {service,
                   {socket, .is_owner = !site->access->team && peer_is_owner(socket)},
                   watch_begin(watchdog, socket)},
        .poller = poller,
        .next = {.context = self},
    };
    g_strlcpy(self->client.peer.address, address, sizeof self->client.peer.address);
    meter_connections(site->meter, 1);
    /* The kernel itself gives up on a client that stops reading a reply. */
    int milliseconds = (int)MIN(site->limits.idle_seconds, INT_MAX / 1000) * 1000;
    setsockopt(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, &milliseconds, sizeof milliseconds);
    remote_client_await_input(&self->client, false);
    await(self, preview_input);
}
