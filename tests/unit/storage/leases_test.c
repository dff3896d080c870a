#include "storage/catalog/leases.h"

#include "decoder/base/error.h"
#include "tests/unit/support/store.h"

static Lease claim(Store *store, const char *subject) {
    Lease lease;
    g_assert_true(store_claim_job(store, "fetch", subject, &lease, NULL));
    return lease;
}

static void test_a_job_has_one_holder(void) {
    g_autoptr(Store) store = open_store();
    Lease first = claim(store, "a");
    g_assert_cmpstr(first.job, ==, "fetch a");
    g_assert_cmpstr(claim(store, "a").job, ==, "");
    g_assert_cmpstr(claim(store, "b").job, ==, "fetch b");
    store_release_lease(store, &first);
    g_assert_cmpstr(claim(store, "a").job, ==, "fetch a");
}

static void test_a_lapsed_lease_is_taken_over(void) {
    g_autoptr(Store) store = open_store();
    Lease dead = claim(store, "a");
    g_assert_true(store_renew_lease(store, &dead, 0, NULL));
    Lease next = claim(store, "a");
    g_assert_cmpstr(next.job, ==, "fetch a");

    g_autoptr(GError) error = NULL;
    g_assert_false(store_renew_lease(store, &dead, LEASE_SECONDS, &error));
    g_assert_error(error, STACKYARD_ERROR, ERROR_CONFLICT);
    store_release_lease(store, &dead);
    g_assert_cmpstr(claim(store, "a").job, ==, "");
}

static void test_a_server_alone_does_not_wait_for_the_last_one(void) {
    Store *first = open_store();
    claim(first, "a");
    store_close(first);
    g_autoptr(Store) store = open_store();
    g_assert_cmpstr(claim(store, "a").job, ==, "fetch a");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/leases/a-job-has-one-holder", test_a_job_has_one_holder);
    g_test_add_func("/leases/a-lapsed-lease-is-taken-over", test_a_lapsed_lease_is_taken_over);
    g_test_add_func("/leases/a-server-alone-does-not-wait",
                    test_a_server_alone_does_not_wait_for_the_last_one);
    return g_test_run();
}
