// What Swift's stack protector needs, and wasi-libc lacks.
unsigned long __stack_chk_guard = 0xff0a0d00;

void __stack_chk_fail(void) { __builtin_trap(); }
