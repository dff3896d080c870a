#include "decoder/base/deadline.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include "decoder/base/error.h"

enum {
    CHECK_INTERVAL = G_USEC_PER_SEC / 4
};

Deadline deadline_for(int client) {
    return (Deadline){.client = client, .next_check = g_get_monotonic_time() + CHECK_INTERVAL};
}

/* POLLRDHUP cannot be used, because a stopping server raises it by shutting down its own input. */
static bool has_hung_up(int socket) {
    struct tcp_info info;
    return getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info}) == 0 &&
           info.tcpi_state != TCP_ESTABLISHED;
}

bool deadline_check(Deadline *deadline, GError **error) {
    if (!deadline)
        return true;
    int64_t now = g_get_monotonic_time();
    if (now >= deadline->next_check) {
        deadline->next_check = now + CHECK_INTERVAL;
        deadline->abandoned = has_hung_up(deadline->client);
    }
    if (deadline->abandoned)
        return fail(error, ERROR_CANCELLED, "the query was stopped because its client had gone");
    return !deadline->end || now < deadline->end ||
           fail(error, ERROR_TOO_COSTLY,
                "the query ran past its time limit (--query-time); select fewer profiles, or use a "
                "simpler regular expression");
}
