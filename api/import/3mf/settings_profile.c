// The print profiles of PrusaSlicer 2 and Bambu Studio, of which this reads the filament colours and the
// bed's shape. Neither stores where its plates are: each slicer computes a grid from that shape.
#include "api/import/3mf/settings.h"

// Extends `shape` by a point written as "250x210".
static void add_shape_point(Box *shape, Text text) {
    Vec3 point = {};
    text = text_trim(text);
    const char *separator = decimal_read(text.at, text.end, '.', &point.x);
    if (separator && separator < text.end && *separator == 'x' &&
        decimal_read(separator + 1, text.end, '.', &point.y) && isfinite(point.x + point.y))
        *shape = box_with_point(*shape, point);
}

// Returns the text before the next `separator`, and consumes both.
static Text consume_field(Text *text, char separator) {
    const char *found = memchr(text->at, separator, text_length(*text));
    Text field = {text->at, found ? found : text->end};
    text->at = found ? found + 1 : text->end;
    return field;
}

// Returns the value of the line "; KEY = VALUE", or empty text.
static Text find_profile_value(const NamedFile *file, const char *key) {
    Text text = text_of(bytes_without_bom(file->bytes));
    for (Text line; text_line(&text, &line);) {
        line.at += *line.at == ';';
        if (text_is(text_trim(consume_field(&line, '=')), key))
            return line;
    }
    return text_of_string("");
}

// PrusaSlicer has had several beds since version 2.9. Older versions and their forks have one.
static bool has_prusa_beds(const char *application) {
    return !application ||
           (strncmp(application, "PrusaSlicer-", 12) == 0 && strverscmp(application, "PrusaSlicer-2.9") >= 0);
}

static bool add_prusa_beds(const SettingsContext *context, Box shape) {
    static const int CELLS[][2] = {{0, 0}, {1, 0}, {0, 1}, {1, 1}, {2, 0}, {2, 1}, {0, 2}, {1, 2}, {2, 2}};
    Vec3 size = box_size(shape);
    double gap = fmin(100, 0.3 * vec3_length(size));
    for (size_t i = 0; i < COUNT_OF(CELLS); i++)
        if (!settings_add_bed(context, shape, CELLS[i][0] * (size.x + gap), CELLS[i][1] * (size.y + gap)))
            return false;
    return true;
}

bool settings_read_prusa_profile(const SettingsContext *context, const NamedFile *file) {
    // In order of precedence. Resin printers have only the last.
    static const char *const COLOR_KEYS[] = {"extruder_colour", "filament_colour", "material_colour"};
    Project *project = context->project;
    for (size_t i = 0; i < COUNT_OF(COLOR_KEYS); i++) {
        Text colors = find_profile_value(file, COLOR_KEYS[i]);
        for (size_t filament = 0; text_length(colors) > 0; filament++)
            settings_set_filament_color(project, filament, consume_field(&colors, ';'));
    }
    Box shape = BOX_EMPTY;
    for (Text points = find_profile_value(file, "bed_shape"); text_length(points) > 0;)
        add_shape_point(&shape, consume_field(&points, ','));
    return project->listed_plate_count > 0 || !has_prusa_beds(context->root->application) ||
           add_prusa_beds(context, shape);
}

// Plates fill a square grid row by row, toward -y, with a gap of a fifth of their size.
static bool add_bambu_beds(const SettingsContext *context, Box shape) {
    size_t plate_count = context->project->listed_plate_count, column_count = ceil(sqrt(plate_count));
    Vec3 size = box_size(shape);
    for (size_t plate = 0; plate < plate_count; plate++) {
        size_t column = plate % column_count, row = plate / column_count;
        if (!settings_add_bed(context, shape, 1.2 * floor(size.x) * column, -1.2 * floor(size.y) * row))
            return false;
    }
    return true;
}

bool settings_read_bambu_profile(const SettingsContext *context, const NamedFile *file) {
    const cJSON *profile = settings_parse_json(context, file), *point;
    if (!profile)
        return false;
    settings_set_filament_colors(context->project,
                                 cJSON_GetObjectItemCaseSensitive(profile, "filament_colour"));
    Box shape = BOX_EMPTY;
    cJSON_ArrayForEach(point, cJSON_GetObjectItemCaseSensitive(profile, "printable_area")) {
        if (cJSON_IsString(point))
            add_shape_point(&shape, text_of_string(point->valuestring));
    }
    return add_bambu_beds(context, shape);
}
