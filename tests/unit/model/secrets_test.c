#include "decoder/model/secrets.h"

#include <glib.h>

static void test_secrets_are_masked(void) {
    static const char *const cases[][2] = {
        {"app --password=hunter2 -n 5", "app --password=*** -n 5"},
        {"app --db-password hunter2 --fast", "app --db-password *** --fast"},
        {"app -token abc --api-key=def --clientSecret ghi",
         "app -token *** --api-key=*** --clientSecret ***"},
        {"app '--password=two words; & more' x", "app '--password=***' x"},
        {"app --password 'it'\\''s here' x", "app --password '***' x"},
        {"app --password -dash1", "app --password ***"},
        {"env PGPASSWORD=x AWS_SECRET_ACCESS_KEY=a/b+c DB_PASS=y psql",
         "env PGPASSWORD=*** AWS_SECRET_ACCESS_KEY=*** DB_PASS=*** psql"},
        {"java -Dspring.datasource.password=x -Djavax.net.ssl.keyStorePassword=y App",
         "java -Dspring.datasource.password=*** -Djavax.net.ssl.keyStorePassword=*** App"},
        {"app --set=db.password=a;b", "app --set=db.password=***"},
        {"app postgres://u:p@ss/word@db:5432/x", "app postgres://u:***@db:5432/x"},
        {"app redis://:sesame@cache", "app redis://:***@cache"},
        {"git clone https://0123456789abcdef0123@example.com/r",
         "git clone https://***@example.com/r"},
        {"app 'root:sesame@tcp(db:3306)/x'", "app 'root:***@tcp(db:3306)/x'"},
        {"wrk 'http://h/x?a=1&access_token=abc&b=2&key=k'",
         "wrk 'http://h/x?a=1&access_token=***&b=2&key=***'"},
        {"app 'Server=db;User Id=u;Pwd=x;Port=1'", "app 'Server=db;User Id=u;Pwd=***;Port=1'"},
        {"psql 'host=db password=x dbname=y'", "psql 'host=db password=*** dbname=y'"},
        {"wrk -H 'Authorization: Bearer abc' -H 'Cookie: a=1; b=2' url",
         "wrk -H 'Authorization: Bearer ***' -H 'Cookie: ***' url"},
        {"wrk -H Authorization: Basic dTpw -H X-Api-Key: k url",
         "wrk -H Authorization: Basic *** -H X-Api-Key: *** url"},
        {"curl -d '{\"user\":\"u\",\"password\":\"a b\"}'",
         "curl -d '{\"user\":\"u\",\"password\":\"***\"}'"},
        {"curl -d {\"user\":\"u\",\"password\":\"ab\"}",
         "curl -d {\"user\":\"u\",\"password\":\"***\"}"},
        {"curl -u me:sesame --oauth2-bearer t url", "curl -u me:*** --oauth2-bearer *** url"},
        {"perf record -p 42 -a -- /usr/bin/mysql -uroot -psesame db",
         "perf record -p 42 -a -- /usr/bin/mysql -uroot -p*** db"},
        {"redis-benchmark -p 6379 -a sesame -n 9", "redis-benchmark -p 6379 -a *** -n 9"},
        {"psql -c \"alter role r password 'a b'\"", "psql -c \"alter role r password '***'\""},
        {"env STRIPE_KEY=a DB_PASSWORD_PROD=b GITHUB_TOKEN_CI=c PASSWORD_1=d app",
         "env STRIPE_KEY=*** DB_PASSWORD_PROD=*** GITHUB_TOKEN_CI=*** PASSWORD_1=*** app"},
        {"app --dsn me:sesame@db:3306/x --proxy=me:sesame@proxy",
         "app --dsn me:***@db:3306/x --proxy=me:***@proxy"},
        {"java -Durl=jdbc:oracle:thin:me/sesame@db:1521:x",
         "java -Durl=jdbc:oracle:thin:me/***@db:1521:x"},
        {"app --creds a --passcode=b --token-value c",
         "app --creds *** --passcode=*** --token-value ***"},
        {"curl -sSu me:sesame -kume:sesame url", "curl -sSu me:*** -kume:*** url"},
        {"docker login -u me -p sesame", "docker login -u me -p ***"},
        {"smbclient -U me%sesame //h/s", "smbclient -U *** //h/s"},
        /* The header of perf script's text has lost the shell's quotes. */
        {"wrk -H Authorization:Basic dTpw --header=Authorization: ApiKey k url",
         "wrk -H Authorization:*** *** --header=Authorization: ApiKey *** url"},
        {"wrk -H Cookie: a=1; sid=2 url", "wrk -H Cookie: *** *** url"},
        {"app --password=größe", "app --password=***"},
        {"redis-server --requirepass sesame", "redis-server --requirepass ***"},
        {"sh -c 'TOKEN=abc app --password x | wc -l'",
         "sh -c 'TOKEN=*** app --password *** | wc -l'"},
        {"ssh h 'sh -c \"mysql -psesame\"'", "ssh h 'sh -c \"mysql -p***\"'"},
        {"app sy_0123456789abcdef0123456789abcdef01234567 eyJhbGciOiJub25lIn0.e30.x",
         "app *** ***"},
        {"app q7Lm2XvB9tRz4KpW8nYc3HdJ", "app ***"},
        {"app '--password=cut in the mid", "app '--password=***"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *masked = mask_secrets(cases[i][0]), *again = mask_secrets(masked);
        g_assert_cmpstr(masked, ==, cases[i][1]);
        g_assert_cmpstr(again, ==, masked);
    }
}

static void test_ordinary_commands_stay(void) {
    static const char *const commands[] = {
        "",
        "perf record -e cycles:P,sched:sched_switch -F 999 -g -a -p 4242 -k mono -- sleep 30",
        "llm --max-tokens 100 --tokenizer=bpe --bypass 1 --passes=3 --author me",
        "app --password-file=/run/secrets/db --token-count 5 --no-password db --password --fast",
        "sort --key=2 -k 3 /etc/passwd out",
        "mysql -p db",
        "env TOKEN_FILE=/run/token MAX_TOKENS=5 TOKENIZERS_PARALLELISM=false app",
        "docker run nginx:1.27@sha256:0123456789abcdef",
        "rsync me@host:/srv/a@b .",
        "docker run --user 1000 -p 80:80 image@sha256:0123456789abcdef0123456789abcdef",
        "bench --benchmark_filter=BM_ParseLargeJsonDocument128Threads",
        "git show 4f2a9c1e4f2a9c1e4f2a9c1e4f2a9c1e4f2a9c1e",
        "app http://localhost:8080/users/a@example.com ssh://git@example.com/r",
        "sh -c 'echo \"größe\"  $HOME; it'\\''s'",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autofree char *masked = mask_secrets(commands[i]);
        g_assert_cmpstr(masked, ==, commands[i]);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/secrets/are-masked", test_secrets_are_masked);
    g_test_add_func("/secrets/ordinary-commands-stay", test_ordinary_commands_stay);
    return g_test_run();
}
