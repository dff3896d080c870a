#include "decoder/base/radix_sort.h"

#include "decoder/base/vec.h"

typedef struct {
    uint64_t key;
    uint64_t position;
} Item;

static uint64_t key_of(const void *item) {
    return ((const Item *)item)->key;
}

static int by_key_and_position(const void *left, const void *right) {
    const Item *a = left, *b = right;
    return a->key != b->key ? ORDER(a->key, b->key) : ORDER(a->position, b->position);
}

/* The masks give no pass, an odd number and an even one. */
static void test_it_sorts_and_keeps_the_order_of_equals(void) {
    const uint64_t masks[] = {0, 0x7, 0x8000000000000003, 0x030003000300, UINT64_MAX};
    const uint32_t counts[] = {0, 1, 2, 1000};
    for (size_t mask = 0; mask < G_N_ELEMENTS(masks); mask++)
        for (size_t count = 0; count < G_N_ELEMENTS(counts); count++) {
            Vec(Item) items = {0}, expected = {0};
            for (uint32_t i = 0; i < counts[count]; i++) {
                Item item = {(i + 1) * UINT64_C(0x9e3779b97f4a7c15) & masks[mask], i};
                vec_push(&items, item);
                vec_push(&expected, item);
            }
            vec_radix_sort(&items, key_of);
            vec_sort(&expected, by_key_and_position);
            g_assert_cmpmem(items.at, items.count * sizeof(Item), expected.at,
                            expected.count * sizeof(Item));
            vec_clear(&items);
            vec_clear(&expected);
        }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/radix-sort/sorts-and-keeps-the-order-of-equals",
                    test_it_sorts_and_keeps_the_order_of_equals);
    return g_test_run();
}
