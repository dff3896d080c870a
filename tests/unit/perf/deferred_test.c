/* `--call-graph fp,defer`: a sample's user frames come later, in a record of their own. */
#include "tests/unit/support/decoding.h"

#define CONTEXT_DEFERRED ((uint64_t)-640)

static void start(Writer *w) {
    writer_start_app(w);
    write_ksymbol(w, "in_kernel", KERNEL, 0x100, false);
}

static void write_waiting(Writer *w, uint64_t cookie, uint64_t period) {
    write_sample(
        w, (SampleSpec){.ip = KERNEL,
                        .misc = PERF_RECORD_MISC_KERNEL,
                        .period = period,
                        .chain = WORDS(PERF_CONTEXT_KERNEL, KERNEL, CONTEXT_DEFERRED, cookie)});
}

static void write_user_frames(Writer *w, uint64_t cookie, uint64_t leaf) {
    write_words(w, 22, PERF_RECORD_MISC_USER, WORDS(cookie, 2, leaf, APP + 0x91));
}

static void test_samples_share_their_user_frames(Writer *w) {
    start(w);
    write_waiting(w, 7, 1);
    write_round(w);
    write_round(w);
    write_waiting(w, 7, 2);
    write_user_frames(w, 7, APP + 0x10);
    assert_folded(w, "app;app+90;app+10;in_kernel 3\n");
}

static void test_user_sample_has_one_leaf(Writer *w) {
    start(w);
    write_sample(w, (SampleSpec){.ip = APP + 0x10, .chain = WORDS(CONTEXT_DEFERRED, 7)});
    write_user_frames(w, 7, APP + 0x10);
    assert_folded(w, "app;app+90;app+10 1\n");
}

static void test_frames_go_only_to_their_thread_and_cookie(Writer *w) {
    start(w);
    write_waiting(w, 6, 1); /* its frames were lost */
    write_waiting(w, 7, 2);
    write_fork(w, APP_PID, 101);
    write_waiting(w, 7, 4);
    write_user_frames(w, 7, APP + 0x20);
    write_waiting(w, 8, 8); /* the recording ends first */
    w->tid = APP_PID;
    write_user_frames(w, 7, APP + 0x10);
    assert_folded(
        w, "app;app+90;app+10;in_kernel 2\napp;app+90;app+20;in_kernel 4\napp;in_kernel 9\n");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    add_writer_test("/deferred/samples-share-their-user-frames",
                    test_samples_share_their_user_frames);
    add_writer_test("/deferred/user-sample-has-one-leaf", test_user_sample_has_one_leaf);
    add_writer_test("/deferred/frames-go-only-to-their-thread-and-cookie",
                    test_frames_go_only_to_their_thread_and_cookie);
    return g_test_run();
}
