#include "api/scene/arrays.h"

enum { ROWS_BETWEEN_STOPS = 4096 };

bool rows_measure(const Loader *loader, const cJSON *json, const Path *path, unsigned width,
                  NumberRows *rows) {
    size_t items = (size_t)cJSON_GetArraySize(json);
    bool nested = json->child && !cJSON_IsNumber(json->child);
    *rows = (NumberRows){json, path, width, nested ? items : items / width, nested};
    return nested || items % width == 0 ||
           path_refuse(path, loader->reader.problem, "has %zu numbers, which is not a multiple of %u", items,
                       width);
}

bool rows_read(const Loader *loader, const NumberRows *rows, const cJSON **item, size_t index, Range range,
               double *row) {
    if (index % ROWS_BETWEEN_STOPS == 0 && is_cancelled(loader->work))
        return false;
    const Path *row_path = PATH_INDEX(rows->path, index);
    const cJSON *number = rows->nested ? (*item)->child : *item;
    if (rows->nested && (!cJSON_IsArray(*item) || (unsigned)cJSON_GetArraySize(*item) != rows->width))
        return path_refuse(row_path, loader->reader.problem, "must be an array of %u number%s", rows->width,
                           rows->width == 1 ? "" : "s");
    for (unsigned i = 0; i < rows->width && number; i++, number = number->next) {
        Path at = {rows->nested ? row_path : rows->path, NULL, rows->nested ? i : index * rows->width + i};
        if (!read_number(&loader->reader, range, number, &at, &row[i]))
            return false;
    }
    *item = rows->nested ? (*item)->next : number;
    return true;
}

// Floats keep the detail of a mesh that is far from the origin only if they count from a point near it.
// Other meshes stay as given, so that those that share vertices round alike.
static Vec3 origin_for(Box bounds) {
    enum { FAR = 64 }; // in multiples of the mesh's size
    Vec3 centre = box_centre(bounds);
    bool far = !box_is_empty(bounds) && vec3_length(centre) > FAR * vec3_length(box_size(bounds));
    return far ? centre : (Vec3){0, 0, 0};
}

Vec3 *rows_read_points(const Loader *loader, const NumberRows *rows, Vec3 *origin) {
    Vec3 *points = ARENA_ARRAY(loader->reader.arena, Vec3, rows->count);
    if (!points)
        return NULL;
    const cJSON *item = rows->json->child;
    for (size_t i = 0; i < rows->count; i++) {
        double xyz[3] = {};
        if (!rows_read(loader, rows, &item, i, COORDINATES, xyz))
            return NULL;
        points[i] = (Vec3){xyz[0], xyz[1], xyz[2]};
    }
    *origin = origin_for(box_of_points(points, rows->count));
    for (size_t i = 0; i < rows->count; i++)
        points[i] = vec3_sub(points[i], *origin);
    return points;
}

static bool refuse_index(const Loader *loader, const NumberRows *rows, size_t row, unsigned column,
                         double index, size_t point_count, const char *points_name) {
    const Path *row_path = PATH_INDEX(rows->path, rows->nested ? row : row * rows->width + column);
    return path_refuse(rows->nested ? PATH_INDEX(row_path, column) : row_path, loader->reader.problem,
                       "is %.15g, but must be a whole number from 0 and below the %zu vertices of %s", index,
                       point_count, points_name);
}

bool rows_read_indices(const Loader *loader, const NumberRows *rows, size_t point_count,
                       const char *points_name, uint32_t *indices) {
    double *row = ARENA_ZEROED(loader->reader.arena, double, rows->width);
    const cJSON *item = rows->json->child;
    for (size_t i = 0; row && i < rows->count; i++) {
        if (!rows_read(loader, rows, &item, i, COORDINATES, row))
            return false;
        for (unsigned k = 0; k < rows->width; k++) {
            if (row[k] < 0 || row[k] >= point_count || row[k] != floor(row[k]))
                return refuse_index(loader, rows, i, k, row[k], point_count, points_name);
            *indices++ = row[k];
        }
    }
    return row;
}
