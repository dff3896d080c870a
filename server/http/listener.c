#include "server/http/listener.h"

#include <errno.h>
#include <netdb.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"

typedef struct addrinfo AddressList;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AddressList, freeaddrinfo)

bool listen_address_parse(const char *text, ListenAddress *address) {
    g_autofree char *url = g_strconcat("http://", text, NULL);
    return !strpbrk(text, "/@?#") &&
           g_uri_split_network(url, G_URI_FLAGS_NONE, NULL, &address->host, &address->port, NULL) &&
           address->port >= 0 && *address->host;
}

int listener_open(ListenAddress *address, GError **error) {
    char port[NI_MAXSERV];
    g_snprintf(port, sizeof port, "%d", address->port);
    g_autoptr(AddressList) found = NULL;
    int failure =
        getaddrinfo(address->host, port, &(AddressList){.ai_socktype = SOCK_STREAM}, &found);
    if (failure) {
        error_set(error, ERROR_INTERNAL, "cannot listen on %s: %s", address->host,
                  gai_strerror(failure));
        return -1;
    }
    g_auto(Fd) fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(fd, found->ai_addr, found->ai_addrlen) != 0 || listen(fd, SOMAXCONN) != 0 ||
        getsockname(fd, found->ai_addr, &found->ai_addrlen) != 0) {
        error_set_errno(error, "cannot listen on %s port %s (--listen picks another)",
                        address->host, port);
        return -1;
    }
    getnameinfo(found->ai_addr, found->ai_addrlen, NULL, 0, port, sizeof port, NI_NUMERICSERV);
    address->port = (int)g_ascii_strtoll(port, NULL, 10);
    return g_steal_fd(&fd);
}
