/* Which options make a server ask for tokens. No test may listen on such addresses for real. */
#include "server/cli/serve_options.h"

static bool is_team(const char *options) {
    g_autofree char *line = g_strconcat("serve ", options, NULL);
    g_auto(GStrv) arguments = g_strsplit(line, " ", -1);
    g_auto(Settings) settings = {0};
    g_assert_true(settings_read(arguments, &settings));
    return settings.team;
}

static void test_only_plain_loopback_is_personal(void) {
    g_unsetenv("STACKYARD_ADMIN_TOKEN");
    g_assert_false(is_team("--listen localhost:1"));
    g_assert_false(is_team("--listen [::1]:1"));
    g_assert_true(is_team("--listen 0.0.0.0:1"));
    g_assert_true(is_team("--listen [::]:1"));
    g_assert_true(is_team("--listen localhost.example.test:1"));
    g_assert_true(is_team("--public-url http://localhost"));
    g_setenv("STACKYARD_ADMIN_TOKEN", "", TRUE);
    g_assert_true(is_team("--listen localhost:1"));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/mode/only-plain-loopback-is-personal", test_only_plain_loopback_is_personal);
    return g_test_run();
}
