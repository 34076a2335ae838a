#include "api/import/obj/polypaint.h"

enum { DIGITS_PER_COLOR = 8 };

// Returns -1 if `digit` is not hexadecimal.
static int parse_hex_digit(char digit) {
    int letter = (digit | 0x20) - 'a';
    return is_digit(digit) ? digit - '0' : letter >= 0 && letter < 6 ? 10 + letter : -1;
}

static bool parse_color(Text *text, Color *color) {
    if (!text_skip_blanks(text) || text_length(*text) < DIGITS_PER_COLOR)
        return false;
    uint32_t mrgb = 0;
    for (int i = 0; i < DIGITS_PER_COLOR; i++) {
        int value = parse_hex_digit(*text->at++);
        if (value < 0)
            return false;
        mrgb = mrgb << 4 | value;
    }
    *color = __builtin_bswap32(mrgb) >> 8 | COLOR_ALPHA;
    return true;
}

// Returns how many colours the polypaint directives in `block` hold, and stores up to `capacity` of them.
static size_t parse_block(const ObjData *obj, Span block, Color *colors, size_t capacity) {
    size_t count = 0;
    for (size_t i = block.begin; i < block.end; i++) {
        Text text = obj->directives[i].arguments;
        for (Color color; parse_color(&text, &color); count++)
            if (count < capacity)
                colors[count] = color;
    }
    return count;
}

// A block is consecutive directives with no vertex between them. It colours the vertices just before it, as
// an earlier subtool may have no polypaint. If those are too few, it continues from the previous block.
void obj_apply_polypaint(ObjData *obj) {
    if (obj->has_colors)
        return;
    size_t next_point = 0, point_count = obj->counts.points;
    for (Span block = {}; block.begin < obj->counts.directives; block.begin = block.end) {
        const Directive *first = &obj->directives[block.end++];
        if (first->kind != DIRECTIVE_POLYPAINT)
            continue;
        while (block.end < obj->counts.directives && obj->directives[block.end].kind == DIRECTIVE_POLYPAINT &&
               obj->directives[block.end].point_count == first->point_count)
            block.end++;
        size_t count = parse_block(obj, block, NULL, 0);
        if (first->point_count >= next_point + count)
            next_point = first->point_count - count;
        parse_block(obj, block, obj->colors + next_point, point_count - next_point);
        next_point = MIN(next_point + count, point_count);
        obj->has_colors |= count > 0;
    }
}
