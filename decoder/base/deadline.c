#include "decoder/base/deadline.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include "decoder/base/error.h"

enum {
    BETWEEN_LOOKS = G_USEC_PER_SEC / 4
};

Deadline deadline_for(int client) {
    return (Deadline){.client = client, .next_look = g_get_monotonic_time() + BETWEEN_LOOKS};
}

/* Not POLLRDHUP, which a stopping server causes itself by shutting down its input. */
static bool has_hung_up(int socket) {
    struct tcp_info info;
    return getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info}) == 0 &&
           info.tcpi_state != TCP_ESTABLISHED;
}

bool deadline_check(Deadline *deadline, GError **error) {
    if (!deadline)
        return true;
    int64_t now = g_get_monotonic_time();
    if (now >= deadline->next_look) {
        deadline->next_look = now + BETWEEN_LOOKS;
        deadline->abandoned = has_hung_up(deadline->client);
    }
    if (deadline->abandoned)
        return fail(error, ERROR_CANCELLED, "the query was stopped because its client had gone");
    return !deadline->end || now < deadline->end ||
           fail(error, ERROR_TOO_COSTLY,
                "the query ran past its time limit (--query-time); select fewer profiles, or use a "
                "simpler regular expression");
}
