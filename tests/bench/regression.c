/* A fixed amount of work, shaped like a service that answers requests.
 *
 *   regression [encode|escape|index|everything PERCENT]
 *
 * gives that part PERCENT more work. The amount is an argument because another build would move the
 * code, which changes other functions' speed. No part's input depends on another's amount. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    REQUESTS = 100,
    TEXT_SIZE = 1 << 20,
    LINKS = 1 << 20,
    PAGE = 4096,
    KEYS = 4096,
    TERM_SIZE = 48,
};

typedef const unsigned char *Text;
typedef struct Node {
    struct Node *next;
    unsigned char bytes[];
} Node;

static struct { size_t encode, escape, index, everything; } extra;

static unsigned char corpus[TEXT_SIZE], output[TEXT_SIZE];
static uint32_t links[LINKS], keys[KEYS];
static volatile uint64_t sink;

static size_t plus_percent(size_t amount, size_t percent) {
    return amount * (100 + percent) / 100;
}

static uint32_t next_random(uint64_t *state) {
    *state = *state * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)(*state >> 33);
}

static void *allocate(size_t size) {
    void *memory = malloc(size);
    if (!memory)
        abort();
    return memory;
}

/* Helpers, most of which have several callers. */

static uint64_t hash_bytes(Text text, size_t size) {
    uint64_t hash = size;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ text[i]) * UINT64_C(0x9e3779b97f4a7c15);
    return hash;
}

static void fold_case(Text text, size_t size) {
    for (size_t i = 0; i < size; i++)
        output[i] = text[i] >= 'A' && text[i] <= 'Z' ? text[i] + 'a' - 'A' : text[i];
}

static void split_words(Text text, size_t size) {
    for (size_t i = 0; i < size; i++)
        if (text[i] == ' ')
            sink = i;
}

static void find_key(uint32_t key) {
    size_t low = 0, high = KEYS;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (keys[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    sink = low;
}

static void look_up_terms(Text text, size_t terms) {
    for (size_t i = 0; i < terms; i++)
        find_key((uint32_t)(hash_bytes(text + i * TERM_SIZE, TERM_SIZE) >> 32));
}

static int compare_keys(const void *left, const void *right) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static void sort_keys(Text text, size_t count) {
    uint32_t *copy = allocate(count * sizeof *copy);
    memcpy(copy, text, count * sizeof *copy);
    qsort(copy, count, sizeof *copy, compare_keys);
    sink = copy[0];
    free(copy);
}

static Node *build_list(Text text, size_t count) {
    Node *list = NULL;
    for (size_t i = 0; i < count; i++) {
        size_t size = (size_t)text[i] * 2;
        Node *node = allocate(sizeof *node + size);
        memcpy(node->bytes, text + i, size);
        node->next = list;
        list = node;
    }
    return list;
}

static void free_list(Node *list) {
    while (list) {
        Node *next = list->next;
        free(list);
        list = next;
    }
}

/* Each load needs the last one's result, and misses the nearer caches. */
static void follow_links(uint32_t link, size_t steps) {
    for (size_t i = 0; i < steps; i++)
        link = links[link % LINKS];
    sink = link;
}

static void format_numbers(Text text, size_t count) {
    for (size_t i = 0; i < count; i++)
        sink = (uint64_t)snprintf((char *)output, 64, "%zu: %d", i, text[i] * 1009);
}

static void checksum(Text text, size_t size) {
    uint32_t sum = 1, sums = 0;
    for (size_t i = 0; i < size; i++) {
        sum = (sum + text[i]) % 65521;
        sums = (sums + sum) % 65521;
    }
    sink = sums;
}

/* Reading a request. */

static void validate_text(Text text, size_t size) {
    size_t controls = 0;
    for (size_t i = 0; i < size; i++)
        controls += text[i] < ' ' || text[i] > '~';
    sink = controls;
}

static void parse_numbers(Text text, size_t size) {
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++)
        if (text[i] >= '0' && text[i] <= '9')
            number = number * 10 + text[i] - '0';
    sink = number;
}

static void parse_headers(Text text) {
    fold_case(text, 12000);
    split_words(text, 4000);
    look_up_terms(text, 200);
}

static void parse_body(Text text) {
    validate_text(text, 50000);
    parse_numbers(text, 20000);
    free_list(build_list(text, 1200));
}

static void authenticate(Text text) {
    sink = hash_bytes(text, 20000);
    follow_links(text[0], 60);
}

static void read_request(Text text) {
    parse_headers(text);
    authenticate(text);
    parse_body(text + 12000);
}

/* Indexing, whose work is all in helpers that others call too. */

static void index_document(Text text) {
    fold_case(text, 2000);
    split_words(text, 2000);
    look_up_terms(text, 80);
    sort_keys(text, 100);
    checksum(text, 1000);
}

static void update_index(Text text) {
    size_t documents = plus_percent(10, extra.index);
    for (size_t i = 0; i < documents; i++)
        index_document(text + i * 4000);
}

/* Querying. */

static void scan_column(size_t first) {
    uint64_t sum = 0;
    for (size_t i = first; i < LINKS; i += 64)
        sum += links[i];
    sink = sum;
}

static void score_rows(Text text, size_t count) {
    double score = 1;
    for (size_t i = 0; i < count; i++)
        score = text[i] / (score + 1);
    sink = (uint64_t)score;
}

static void group_rows(Text text, size_t count) {
    uint32_t groups[256] = {0};
    for (size_t i = 0; i < count; i++)
        groups[text[i]]++;
    sink = groups[text[0]];
}

static void join_tables(Text text) {
    follow_links((uint32_t)hash_bytes(text, 16), 1000);
    look_up_terms(text, 300);
}

static void rank_rows(Text text) {
    score_rows(text, 16000);
    sort_keys(text, 600);
}

static void run_query(Text text) {
    scan_column(text[0]);
    join_tables(text);
    group_rows(text, 40000);
    rank_rows(text);
}

/* Replying. */

static void escape_html(Text text, size_t size) {
    unsigned char *end = output;
    for (size_t i = 0; i < size; i++)
        if (text[i] == '<' || text[i] == '&') {
            *end++ = '&';
            *end++ = '#';
            *end++ = '0' + text[i] / 10;
            *end++ = '0' + text[i] % 10;
            *end++ = ';';
        } else {
            *end++ = text[i];
        }
}

static void encode(Text text, size_t size) {
    static uint16_t last_seen[1 << 12];
    uint32_t context = 0;
    for (size_t i = 0; i < size; i++) {
        context = (context + text[i]) * 2654435761U >> 20;
        output[i] = (unsigned char)(i - last_seen[context]);
        last_seen[context] = (uint16_t)i;
    }
}

static void render_page(Text text) {
    format_numbers(text, 500);
    escape_html(text, plus_percent(22000, extra.escape));
    free_list(build_list(text, 600));
}

/* The buffer is new each time, so that every page of it faults. */
static void send_buffer(Text text, size_t size) {
    void *buffer = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (buffer == MAP_FAILED)
        abort();
    memcpy(buffer, text, size);
    checksum(buffer, 8000);
    munmap(buffer, size);
}

static void write_log(Text text) {
    format_numbers(text, 40);
    checksum(text, 300);
}

static void write_reply(Text text) {
    render_page(text);
    encode(text, plus_percent(100000, extra.encode));
    send_buffer(text, 32 * PAGE);
    write_log(text);
}

static void serve_request(uint64_t *state) {
    read_request(corpus + next_random(state) % (TEXT_SIZE / 2));
    update_index(corpus + next_random(state) % (TEXT_SIZE / 2));
    run_query(corpus + next_random(state) % (TEXT_SIZE / 2));
    write_reply(corpus + next_random(state) % (TEXT_SIZE / 2));
}

static void load_data(uint64_t *state) {
    static const char letters[64] =
        "etaoinshrdlucmfwypvbgk etaoin etaoin  ETAOINSHR 0123456789 <&.,";
    for (size_t i = 0; i < TEXT_SIZE; i++)
        corpus[i] = letters[next_random(state) % (sizeof letters - 1)];
    for (uint32_t i = 0; i < LINKS; i++)
        links[i] = (i * 1664525 + 12345) % LINKS; /* one cycle through them all */
    for (uint32_t i = 0; i < KEYS; i++)
        keys[i] = i * (UINT32_MAX / KEYS);
}

static size_t *extra_of(const char *part) {
    return !strcmp(part, "encode")       ? &extra.encode
           : !strcmp(part, "escape")     ? &extra.escape
           : !strcmp(part, "index")      ? &extra.index
           : !strcmp(part, "everything") ? &extra.everything
                                         : NULL;
}

int main(int argc, char **argv) {
    size_t *percent = argc == 3 ? extra_of(argv[1]) : NULL;
    if (percent) {
        *percent = strtoul(argv[2], NULL, 10);
    } else if (argc != 1) {
        fputs("usage: regression [encode|escape|index|everything PERCENT]\n", stderr);
        return 2;
    }
    uint64_t state = 1;
    load_data(&state);
    for (size_t left = plus_percent(REQUESTS, extra.everything); left; left--)
        serve_request(&state);
    return 0;
}
