/* Never run. It has PLT stubs of each kind, and needs no library. */
void lazy(void), taken(void), chosen(void);

static void fast(void) {
}

__attribute__((used)) static void (*choose(void))(void) {
    return fast;
}

__asm__(".globl chosen; .hidden chosen; .type chosen, %gnu_indirect_function; .set chosen, choose");

void *calls(void) {
    lazy();
    taken();
    chosen();
    return taken;
}
