#include "server/cli/record/given.h"

#include <string.h>

/* Letters that take the rest of their word or else the next word, and those that take only the
 * rest. */
#define LETTERS_WITH_VALUE "cCDeFGjkmoprtu"
#define LETTERS_WITH_OPTIONAL_VALUE "ISz"

enum {
    SHORTEST_ABBREVIATION = 4
};

static const struct {
    const char *name;
    char letter;
    unsigned topics;
} known_options[] = {
    {"event", 'e', GIVEN_EVENT},
    {"pfm-events", 0, GIVEN_EVENT},
    {"freq", 'F', GIVEN_RATE},
    {"count", 'c', GIVEN_RATE},
    {"call-graph", 'g', GIVEN_CALL_GRAPH},
    {"clockid", 'k', GIVEN_CLOCK},
    {"mmap-pages", 'm', GIVEN_BUFFERS},
    {"per-thread", 0, GIVEN_BUFFERS},
    {"compression-level", 'z', GIVEN_COMPRESSION},
    {"aio", 0, GIVEN_COMPRESSION},       /* together they write damaged files */
    {"overwrite", 0, GIVEN_COMPRESSION}, /* nothing is written until the end */
    {"snapshot", 'S', GIVEN_COMPRESSION},
    /* A compressed piece cannot be read without the one before it. */
    {"switch-output", 0, GIVEN_COMPRESSION | GIVEN_RENAMES},
    {"switch-output-event", 0, GIVEN_COMPRESSION | GIVEN_RENAMES},
    {"timestamp", 0, 0}, /* an option of its own, and no abbreviation of the next */
    {"timestamp-filename", 0, GIVEN_RENAMES},
    {"no-buildid", 'B', GIVEN_BUILD_IDS},
    {"buildid-all", 0, GIVEN_BUILD_IDS},
    {"buildid-mmap", 0, GIVEN_BUILD_IDS},
    {"no-bpf-event", 0, GIVEN_BPF_EVENTS},
    {"all-cpus", 'a', GIVEN_TARGET | GIVEN_CPUS},
    {"cpu", 'C', GIVEN_TARGET | GIVEN_CPUS},
    {"pid", 'p', GIVEN_TARGET | GIVEN_PROCESS},
    {"tid", 't', GIVEN_TARGET | GIVEN_PROCESS},
    {"uid", 'u', GIVEN_TARGET},
    {"cgroup", 'G', GIVEN_TARGET | GIVEN_CPUS},
    {"control", 0, GIVEN_CONTROL},
    {"delay", 'D', GIVEN_CONTROL},
    {"output", 'o', GIVEN_OUTPUT},
};

static const char *without_negation(const char *name) {
    return g_str_has_prefix(name, "no-") ? name + strlen("no-") : name;
}

static unsigned topics_of_name(const char *typed) {
    typed = without_negation(typed);
    size_t size = strcspn(typed, "=");
    for (size_t i = 0; i < G_N_ELEMENTS(known_options); i++) {
        const char *name = without_negation(known_options[i].name);
        if (strncmp(name, typed, size) == 0 && (!name[size] || size >= SHORTEST_ABBREVIATION))
            return known_options[i].topics;
    }
    return 0;
}

static unsigned topics_of_letter(char letter) {
    for (size_t i = 0; i < G_N_ELEMENTS(known_options); i++)
        if (known_options[i].letter == letter)
            return known_options[i].topics;
    return 0;
}

/* Where the value of an option with these topics is kept, or NULL. */
static const char **value_of(Given *given, unsigned topics) {
    return topics & GIVEN_OUTPUT ? &given->output : topics & GIVEN_PROCESS ? &given->tasks : NULL;
}

/* Each of these reads `*word`, and gives the last word that belongs to it. */
static char **read_long(Given *given, char **word) {
    unsigned topics = topics_of_name(*word + strlen("--"));
    given->topics |= topics;
    const char **value = value_of(given, topics);
    if (!value)
        return word;
    const char *equals = strchr(*word, '=');
    *value = equals ? equals + 1 : word[1];
    return equals || !word[1] ? word : word + 1;
}

static char **read_bundle(Given *given, char **word) {
    for (const char *letter = *word + 1; *letter; letter++) {
        given->topics |= topics_of_letter(*letter);
        const char **value = value_of(given, topics_of_letter(*letter));
        if (value)
            *value = letter[1] ? letter + 1 : word[1];
        if (strchr(LETTERS_WITH_VALUE, *letter))
            return letter[1] || !word[1] ? word : word + 1;
        if (strchr(LETTERS_WITH_OPTIONAL_VALUE, *letter))
            break;
    }
    return word;
}

Given given_read(char **words) {
    Given given = {0};
    for (char **word = words; *word; word++)
        if (**word == '-')
            word = ((*word)[1] == '-' ? read_long : read_bundle)(&given, word);
    return given;
}
