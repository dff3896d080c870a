#include "server/http/peer_user.h"

#include <errno.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"

enum {
    LOOPBACK_INDEX = 1 /* in every network namespace */
};

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} Address;

static void copy_endpoint(const Address *address, __be16 *port, __be32 host[4]) {
    if (address->any.sa_family == AF_INET) {
        *port = address->v4.sin_port;
        host[0] = address->v4.sin_addr.s_addr;
    } else {
        *port = address->v6.sin6_port;
        memcpy(host, &address->v6.sin6_addr, sizeof address->v6.sin6_addr);
    }
}

/* The socket that is bound to `own` and connected to `other`, or else one that listens on `own`. */
static bool find_socket(const Address *own, const Address *other, struct inet_diag_msg *found) {
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } request = {{sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST},
                 {(uint8_t)own->any.sa_family, IPPROTO_TCP,
                  .id.idiag_if = LOOPBACK_INDEX, /* finds a client that is bound to it, too */
                  .id.idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}};
    copy_endpoint(own, &request.body.id.idiag_sport, request.body.id.idiag_src);
    copy_endpoint(other, &request.body.id.idiag_dport, request.body.id.idiag_dst);
    struct {
        struct nlmsghdr header;
        union {
            struct inet_diag_msg socket;
            struct nlmsgerr failure;
        };
    } reply;
    g_auto(Fd) kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (kernel < 0 || send(kernel, &request, sizeof request, 0) < 0 ||
        recv(kernel, &reply, sizeof reply, MSG_DONTWAIT) < 0)
        return false;
    if (reply.header.nlmsg_type != SOCK_DIAG_BY_FAMILY) {
        errno = -reply.failure.error;
        return false;
    }
    *found = reply.socket;
    return true;
}

bool peer_is_owner(int connection) {
    Address client = {0}, server = {0};
    struct inet_diag_msg found;
    if (getpeername(connection, &client.any, &(socklen_t){sizeof client}) != 0 ||
        getsockname(connection, &server.any, &(socklen_t){sizeof server}) != 0 ||
        !find_socket(&client, &server, &found) || found.idiag_state == TCP_LISTEN)
        return false;
    /* A socket that its process has closed has no inode, and may show root in place of its user. */
    return found.idiag_uid ? found.idiag_uid == geteuid() : found.idiag_inode != 0;
}

bool peer_check_lookup(int listener, GError **error) {
    Address own = {0};
    struct inet_diag_msg found;
    return (getsockname(listener, &own.any, &(socklen_t){sizeof own}) == 0 &&
            find_socket(&own, &(Address){.any.sa_family = own.any.sa_family}, &found)) ||
           fail_errno(error, "a personal server must know which user is calling, so start this one "
                             "with --team. The kernel's sock_diag does not say");
}
