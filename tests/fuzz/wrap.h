// For functions that are replaced with ld's --wrap.
#pragma once

// Declares real_NAME, and begins the definition of the function that is called instead of NAME.
#define WRAP(ReturnType, name, ...)                                                                          \
    typeof(name) real_##name __asm__("__real_" #name), wrap_##name __asm__("__wrap_" #name);                 \
    ReturnType wrap_##name(__VA_ARGS__)
