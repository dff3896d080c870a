/* What counts towards a worker's time. The tests move a limit into the past rather than wait. */
#include <errno.h>
#include <sys/socket.h>

#include "decoder/base/fd.h"
#include "server/worker/channel.h"

#define HOUR (3600 * G_TIME_SPAN_SECOND)

/* A limit of half an hour that began an hour ago, and was last checked so long ago. */
static TimeLimit checked_ago(int64_t span) {
    TimeLimit limit = time_limit_start(1800);
    return (TimeLimit){limit.end - HOUR, limit.last_check - span};
}

/* 0, or the errno of the failure. */
static int receive_within(TimeLimit limit) {
    int ends[2];
    g_assert_cmpint(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), ==, 0);
    g_auto(Fd) worker = ends[0], supervisor = ends[1];
    g_assert_true(channel_send(worker, MESSAGE_PUSHED, NULL, 0, -1, NO_TIME_LIMIT));
    g_auto(Message) message = NO_MESSAGE;
    return channel_receive(supervisor, &message, &limit) ? 0 : errno;
}

static void test_time_that_was_watched_counts(void) {
    g_assert_cmpint(receive_within(checked_ago(0)), ==, ETIMEDOUT);
    g_assert_cmpint(receive_within(checked_ago(HOUR / 4)), ==, ETIMEDOUT);
    g_assert_cmpint(receive_within((TimeLimit){0}), ==, ETIMEDOUT);
}

static void test_time_of_a_stall_does_not_count(void) {
    g_assert_cmpint(receive_within(checked_ago(HOUR)), ==, 0);
}

static void test_wait_is_left_out_once(void) {
    TimeLimit limit = checked_ago(HOUR / 3);
    time_limit_leave_out(&limit, limit.last_check);
    g_assert_cmpint(receive_within(limit), ==, ETIMEDOUT);
    limit = checked_ago(0);
    time_limit_leave_out(&limit, limit.last_check - HOUR);
    g_assert_cmpint(receive_within(limit), ==, 0);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/time-limit/time-that-was-watched-counts", test_time_that_was_watched_counts);
    g_test_add_func("/time-limit/time-of-a-stall-does-not-count",
                    test_time_of_a_stall_does_not_count);
    g_test_add_func("/time-limit/wait-is-left-out-once", test_wait_is_left_out_once);
    return g_test_run();
}
