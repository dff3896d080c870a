/* The tutorial's web server. GET /orders/NUMBER answers with that order's invoice, more slowly
 * than it should: docs/tutorial.md finds out why. */
#include <arpa/inet.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    PRODUCTS = 20000,
    ITEMS = 1000,
    NAME_SIZE = 48,
    PAGE_SIZE = ITEMS * 512
};

typedef struct {
    unsigned id;
    unsigned cents;
    char name[NAME_SIZE];
} Product;

typedef struct {
    size_t length;
    char text[PAGE_SIZE];
} Page;

static Product products[PRODUCTS];

static void load_products(void) {
    for (unsigned i = 0; i < PRODUCTS; i++) {
        products[i].id = i;
        products[i].cents = 100 + i * 37 % 9900;
        snprintf(products[i].name, NAME_SIZE, "Nuts & bolts, size %u", i);
    }
}

static const Product *find_product(unsigned id) {
    const Product *product = products;
    while (product->id != id)
        product++;
    return product;
}

static void add_text(Page *page, const char *text) {
    for (; *text; text++)
        page->text[page->length++] = *text;
}

static void add_escaped(Page *page, const char *text) {
    for (; *text; text++) {
        if (*text == '&')
            add_text(page, "&amp;");
        else if (*text == '<')
            add_text(page, "&lt;");
        else
            page->text[page->length++] = *text;
    }
}

static void add_price(Page *page, unsigned cents) {
    char price[16];
    snprintf(price, sizeof price, "%u.%02u", cents / 100, cents % 100);
    add_text(page, price);
}

static void render_row(Page *page, const char *name, unsigned cents) {
    add_text(page, "<tr><td class=\"name\">");
    add_escaped(page, name);
    add_text(page, "</td><td class=\"price\">");
    add_price(page, cents);
    add_text(page, "</td></tr>\n");
}

static void render_invoice(Page *page, unsigned order) {
    unsigned total = 0;
    add_text(page, "<!doctype html><title>Invoice</title><table>\n");
    for (unsigned item = 0; item < ITEMS; item++) {
        const Product *product = find_product((order + item * 7919) % PRODUCTS);
        render_row(page, product->name, product->cents);
        total += product->cents;
    }
    render_row(page, "Total", total);
    add_text(page, "</table>\n");
}

static uint32_t compute_etag(const Page *page) {
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < page->length; i++) {
        crc ^= (unsigned char)page->text[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
    }
    return ~crc;
}

static void send_reply(int client, const char *status, const Page *page) {
    char head[256];
    int length = snprintf(head, sizeof head,
                          "HTTP/1.0 %s\r\nContent-Type: text/html\r\nETag: \"%08x\"\r\n\r\n",
                          status, compute_etag(page));
    if (send(client, head, (size_t)length, MSG_NOSIGNAL | MSG_MORE) < 0 ||
        send(client, page->text, page->length, MSG_NOSIGNAL) < 0)
        perror("send");
}

static void handle_request(int client) {
    static const char route[] = "GET /orders/";
    static Page page;
    char request[4096] = "";
    if (read(client, request, sizeof request - 1) <= 0)
        return;
    page.length = 0;
    if (strncmp(request, route, strlen(route)) != 0) {
        send_reply(client, "404 Not Found", &page);
        return;
    }
    render_invoice(&page, (unsigned)strtoul(request + strlen(route), NULL, 10));
    send_reply(client, "200 OK", &page);
}

/* The one argument is the port, which is 8080 by default. Port 0 picks a free one. */
int main(int argc, char **argv) {
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons(argc > 1 ? (uint16_t)strtoul(argv[1], NULL, 10) : 8080),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) ||
        bind(listener, (struct sockaddr *)&address, size) || listen(listener, 16) ||
        getsockname(listener, (struct sockaddr *)&address, &size)) {
        perror("shop");
        return 1;
    }
    load_products();
    fprintf(stderr, "shop listening on http://127.0.0.1:%u\n", ntohs(address.sin_port));
    for (;;) {
        int client = accept(listener, NULL, NULL);
        if (client >= 0) {
            handle_request(client);
            close(client);
        }
    }
}
