#include "decoder/push/multipart.h"

#include "decoder/base/error.h"

#define FORM_TYPE "multipart/form-data"
#define DISPOSITION "content-disposition:"
#define LINE_END "\r\n"

enum {
    MAX_BOUNDARY = 70
};

static bool starts_in_any_case(Text text, const char *prefix) {
    return text_size(text) >= strlen(prefix) &&
           g_ascii_strncasecmp(text.at, prefix, strlen(prefix)) == 0;
}

bool is_multipart(const char *content_type) {
    return starts_in_any_case(text_of(content_type), FORM_TYPE);
}

/* Removes what comes before the separator, and the separator. All of it if there is none. */
static Text take_until(Text *text, const char *separator) {
    const char *found = text_find(*text, separator);
    Text taken = {text->at, found ? found : text->end};
    text->at = found ? found + strlen(separator) : text->end;
    return taken;
}

/* The value in a header such as `form-data; name="profile"`, or an empty text. `key` ends in '='.
 */
static Text parameter_of(Text header, const char *key) {
    while (text_size(header)) {
        Text parameter = text_trim(take_until(&header, ";"));
        if (!starts_in_any_case(parameter, key))
            continue;
        parameter.at += strlen(key);
        if (text_drop_prefix(&parameter, "\""))
            text_drop_suffix(&parameter, "\"");
        return parameter;
    }
    return header;
}

/* Removes a part's headers, and gives its name. */
static Text take_headers(Text *part) {
    Text name = text_of("");
    take_until(part, LINE_END); /* the rest of the boundary's line */
    for (Text line; line = take_until(part, LINE_END), text_size(line);)
        if (starts_in_any_case(line, DISPOSITION))
            name = parameter_of(line, "name=");
    return name;
}

bool multipart_read(Cursor body, const char *content_type, const char *const *names, Cursor *parts,
                    size_t count, GError **error) {
    Text boundary = parameter_of(text_of(content_type), "boundary=");
    if (!text_size(boundary) || text_size(boundary) > MAX_BOUNDARY)
        return fail(error, ERROR_BAD_PARAMETER,
                    "Content-Type: " FORM_TYPE " needs a boundary of 1 to %d characters",
                    MAX_BOUNDARY);
    g_autofree char *delimiter =
        g_strdup_printf(LINE_END "--%.*s", (int)text_size(boundary), boundary.at);
    memset(parts, 0, count * sizeof *parts);
    Text rest = {(const char *)body.at, (const char *)body.end};
    if (!text_drop_prefix(&rest, delimiter + strlen(LINE_END)))
        take_until(&rest, delimiter);
    while (!text_starts(rest, "--")) {
        if (!text_size(rest))
            return fail(error, ERROR_MALFORMED,
                        "the form is cut short, or lacks the boundary that Content-Type gives");
        Text part = take_until(&rest, delimiter), name = take_headers(&part);
        for (size_t i = 0; i < count; i++) {
            if (!text_is(name, names[i]))
                continue;
            if (parts[i].at)
                return fail(error, ERROR_MALFORMED, "the form has two parts called \"%s\"",
                            names[i]);
            parts[i] = cursor_over(part.at, text_size(part), false);
        }
    }
    return true;
}
