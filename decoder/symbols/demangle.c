#include "decoder/symbols/demangle.h"

#include <setjmp.h>

#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

#include "decoder/base/text.h"

typedef int Demangler(const char *mangled, int options, demangle_callbackref emit, void *context);

typedef struct {
    GString *text;
    jmp_buf full;
} Output;

/* A name of 200 bytes can expand to megabytes, and the library offers no other way to stop. */
static void emit(const char *text, size_t size, void *context) {
    Output *output = context;
    g_string_append_len(output->text, text, (gssize)size);
    if (output->text->len > TEXT_MAX_SIZE)
        longjmp(output->full, 1);
}

static bool try_demangler(Demangler *demangler, const char *mangled, GString *out) {
    Output output = {.text = g_string_truncate(out, 0)};
    if (setjmp(output.full))
        return true;
    return demangler(mangled, DMGL_NO_OPTS, emit, &output) != 0;
}

bool demangle(const char *symbol, GString *out) {
    size_t length = *symbol ? 1 + strcspn(symbol + 1, "@") : 0;
    g_autofree char *bare = g_strndup(symbol, length);
    /* Rust first: its older names are valid C++ names too. */
    bool demangled = try_demangler(rust_demangle_callback, bare, out) ||
                     try_demangler(cplus_demangle_v3_callback, bare, out);
    if (!demangled)
        g_string_assign(out, bare);
    if (g_str_has_suffix(symbol + length, "@plt"))
        g_string_append(out, "@plt");
    return demangled;
}
