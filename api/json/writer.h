// Writes JSON text. cJSON's printer will not do: it rounds doubles that differ from their 15 digits in the
// last bit, and passes bad UTF-8 through.
#pragma once

#include "api/base/problem.h"
#include "renderer/base/arena.h"
#include "renderer/base/bytes.h"
#include "renderer/base/vec.h"

// Start with {.arena = arena} to grow there, or with {.text, .capacity} to fill a buffer.
typedef struct Writer {
    Arena *arena;
    char *text; // always ends in a NUL
    size_t size, capacity;
    bool failed; // out of room
} Writer;

// Like printf, for text that is the program's own.
[[gnu::format(printf, 2, 3)]]
void write_text(Writer *writer, const char *format, ...);
// As they are.
void write_bytes(Writer *writer, Bytes bytes);
// A JSON string in valid UTF-8 from any bytes; null for NULL.
void write_string(Writer *writer, const char *string);
// Reads back as the same double; null if it is not finite.
void write_number(Writer *writer, double number);
void write_vec3(Writer *writer, Vec3 v);
// These write `before`, and then the value, in which -0 becomes 0.
void write_number_after(Writer *writer, const char *before, double number);
void write_vec3_after(Writer *writer, const char *before, Vec3 v);

// The members of those names that several documents have, each on one line.
void write_bounds(Writer *writer, Box bounds);
void write_warnings(Writer *writer, const Warnings *warnings);

static inline Bytes writer_bytes(const Writer *writer) {
    return (Bytes){(const uint8_t *)writer->text, writer->size};
}
