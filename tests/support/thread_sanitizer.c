/* Linked into the build of `make test-threads`, because workers and client commands are started
 * with no environment to carry these settings. */

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the sanitizer's names */
const char *__tsan_default_options(void);
const char *__tsan_default_suppressions(void);

/* A race ends the program at once, so that it also fails the tests that kill their server. */
const char *__tsan_default_options(void) {
    return "halt_on_error=1";
}

/* The first GError allocates a lock, which GLib publishes by an atomic store that is not seen. */
const char *__tsan_default_suppressions(void) {
    return "race:^g_rw_lock_reader_lock$\n";
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
