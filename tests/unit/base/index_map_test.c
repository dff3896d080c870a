#include "decoder/base/index_map.h"

#include "tests/unit/support/bytes.h"

static void test_random_operations_match_an_array(void) {
    enum {
        SIDE = 24
    };
    static uint32_t model[SIDE][SIDE][SIDE];
    memset(model, 0xff, sizeof model);
    IndexMap map = {0};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (uint32_t step = 0; step < 30000; step++) {
        uint32_t high = random_below(random, SIDE), low = random_below(random, SIDE);
        uint32_t subkey = random_below(random, SIDE), *known = &model[high][low][subkey];
        g_assert_cmpuint(index_map_find(&map, pair_key(high, low), subkey), ==, *known);
        *known = *known == NO_INDEX ? step : *known;
        g_assert_cmpuint(index_map_intern(&map, pair_key(high, low), subkey, step), ==, *known);
    }
    index_map_clear(&map);
    g_assert_cmpuint(index_map_find(&map, 0, 0), ==, NO_INDEX);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/index-map/random-operations-match-an-array",
                    test_random_operations_match_an_array);
    return g_test_run();
}
