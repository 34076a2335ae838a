// libpng with its memory in an arena, so that its structs need no destroying.
#pragma once

#include "renderer/base/arena.h"

#include <png.h>

static inline png_voidp png_memory_take(png_structp png, png_alloc_size_t size) {
    return arena_alloc(png_get_mem_ptr(png), size, 1);
}

static inline void png_memory_leave(png_structp png, png_voidp memory) { (void)png, (void)memory; }

// libpng would print it to the standard error.
static inline void png_warning_ignore(png_structp png, png_const_charp message) { (void)png, (void)message; }

// The last arguments of png_create_read_struct_2 and png_create_write_struct_2.
#define PNG_MEMORY_FROM(arena) arena, png_memory_take, png_memory_leave
