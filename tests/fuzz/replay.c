/* Stands in for libFuzzer, so that any compiler can run a target on the files that it is given. */
#include <stdio.h>

#include "tests/fuzz/fuzz.h"

int main(int count, char **paths) {
    for (int i = 1; i < count; i++) {
        g_autofree char *text = NULL;
        size_t size = 0;
        g_autoptr(GError) error = NULL;
        g_file_get_contents(paths[i], &text, &size, &error);
        g_assert_no_error(error);
        g_autofree uint8_t *data = g_memdup2(text, MAX(size, 1)); /* no NUL hides an overrun */
        fprintf(stderr, "%s\n", paths[i]);
        LLVMFuzzerTestOneInput(data, size);
    }
    return count > 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
