// The interface between main.c and the conversions, which run inside the sandbox.
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// Writes `reason` to standard error, where rasterd reads its first 199 bytes, and exits with failure.
[[noreturn]] void exit_with_error(const char *reason);
// Appends to standard output. Exits with an error if that exceeds the output limit.
void write_output(const void *data, size_t size);

// Writes the model in `input` as GLB, or exits with an error. `format` is its usual file extension.
void convert_model(const char *format, const char *input, size_t input_size);

#ifdef __cplusplus
}
#endif
