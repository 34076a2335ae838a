#include "api/import/arrangement.h"

#include "api/import/common/parts.h"
#include "api/import/overlap.h"

#include <stdlib.h>

constexpr double GAP_FRACTION = 0.15; // of the mean of the solids' longer horizontal sides

// Returns the file's name without its directory and extension, in `arena`.
static const char *get_stem(const char *path, Arena *arena) {
    const char *name = path + strlen(path);
    while (name > path && name[-1] != '/' && name[-1] != '\\')
        name--;
    const char *extension = strrchr(name, '.');
    return arena_printf(arena, "%.*s",
                        (int)(extension && extension > name ? extension - name : (ptrdiff_t)strlen(name)),
                        name);
}

typedef struct Arrangement {
    PartList parts;
    ModelNodeList nodes;
    uint64_t primitive_count;
    bool is_neutral;
} Arrangement;

static bool add_model(const Import *import, Arrangement *arrangement, const Model *model, const char *path) {
    const char *name = get_stem(path, import->work->arena);
    if (!name)
        return problem_interrupted(import->problem);
    if (!nodes_append(import, &arrangement->nodes, (ModelNode){name, NO_PARENT}))
        return false;
    arrangement->is_neutral &= model->neutral;
    for (size_t i = 0; i < model->part_count; i++) {
        ModelPart part = model->parts[i];
        part.name = name;
        part.node = arrangement->nodes.count - 1;
        arrangement->primitive_count += part.mesh->primitive_count;
        if (!parts_append(import, &arrangement->parts, part))
            return false;
    }
    return primitives_allowed(import, arrangement->primitive_count);
}

// Its scratch memory is released before the next file is read, and its warnings name it.
static bool read_file(const Import *import, ModelReader *read, const NamedFile *file, Model *model) {
    SCOPED_ARENA scratch = arena_create_beside(import->scratch);
    Warnings warnings;
    warnings.count = 0;
    Problem problem = {};
    Import file_import = *import;
    file_import.file = file, file_import.scratch = scratch;
    file_import.warnings = &warnings, file_import.problem = &problem;
    if (!scratch)
        return problem_interrupted(import->problem);
    if (read(&file_import, model)) {
        for (size_t i = 0; i < warnings.count; i++)
            warnings_add(import->warnings, warnings.items[i].code, "%.80s: %s", file->name,
                         warnings.items[i].detail);
        return true;
    }
    if (problem.kind != PROBLEM_INVALID || file == import->file)
        return problem_set(import->problem, problem.kind, "%s", problem.detail);
    warnings_add(import->warnings, "unreadable-part", "%.80s is left out: %s", file->name, problem.detail);
    *model = (Model){};
    return true;
}

// Deepest first, and then in the order of the files.
static int compare_depths(const void *first, const void *second) {
    const Solid *a = first, *b = second;
    double depth_a = box_size(a->bounds).y, depth_b = box_size(b->bounds).y;
    return depth_a != depth_b ? (depth_a > depth_b ? -1 : 1) : (a->parts > b->parts) - (a->parts < b->parts);
}

// Packs the solids into rows on z = 0, from the back to the front, within an approximate square.
static void lay_out_solids(Solid *solids, size_t count) {
    double gap = 0, area = 0;
    for (size_t i = 0; i < count; i++)
        gap +=
            GAP_FRACTION * fmax(box_size(solids[i].bounds).x, box_size(solids[i].bounds).y) / (double)count;
    for (size_t i = 0; i < count; i++)
        area += (box_size(solids[i].bounds).x + gap) * (box_size(solids[i].bounds).y + gap);
    qsort(solids, count, sizeof *solids, compare_depths);
    double x = 0, row_back = 0, row_depth = box_size(solids[0].bounds).y;
    for (const Solid *solid = solids; solid < solids + count; solid++) {
        Vec3 size = box_size(solid->bounds);
        if (x > 0 && x + size.x / 4 > sqrt(area)) {
            row_back -= row_depth + gap;
            x = 0, row_depth = size.y;
        }
        Vec3 corner = {x, row_back - (row_depth + size.y) / 2, 0};
        Affine translation = affine_translation(vec3_sub(corner, solid->bounds.min));
        for (ModelPart *part = solid->parts; part < solid->parts + solid->part_count; part++)
            part->to_model = affine_multiply(&translation, &part->to_model);
        x += size.x + gap;
    }
}

static bool separate_overlapping_solids(const Import *import, const Model *model) {
    Solid *solids = ARENA_ARRAY(import->scratch, Solid, model->node_count);
    if (!solids)
        return problem_interrupted(import->problem);
    size_t count = 0;
    for (ModelPart *part = model->parts; part < model->parts + model->part_count; part++) {
        if (part == model->parts || part->node != part[-1].node)
            solids[count++] = (Solid){part, 0, BOX_EMPTY};
        Solid *solid = &solids[count - 1];
        solid->part_count++;
        solid->bounds = box_union(solid->bounds, box_transform(part->mesh->bounds, &part->to_model));
    }
    bool is_overlapping = false;
    TaskContext scratch = context_with_arena(import->work, import->scratch);
    if (count > 1 && !solids_detect_overlap(solids, count, &scratch, &is_overlapping))
        return problem_interrupted(import->problem);
    if (is_overlapping) {
        lay_out_solids(solids, count);
        warnings_add(import->warnings, "overlapping-parts",
                     "the %zu parts overlap in their files' coordinates, so they are laid out side by side",
                     count);
    }
    return true;
}

bool arrangement_read(const Import *import, ModelReader *read, const NamedFile *const *files, size_t count,
                      Model *model) {
    Arrangement arrangement = {.is_neutral = true};
    for (size_t i = 0; i < count; i++) {
        Model file_model = {};
        if (!read_file(import, read, files[i], &file_model) ||
            (file_model.part_count > 0 && !add_model(import, &arrangement, &file_model, files[i]->name)))
            return false;
        if (files[i] == import->file)
            model->format = file_model.format;
    }
    *model = (Model){.format = model->format,
                     .z_up = true,
                     .neutral = arrangement.is_neutral,
                     .parts = arrangement.parts.items,
                     .part_count = arrangement.parts.count,
                     .nodes = arrangement.nodes.items,
                     .node_count = arrangement.nodes.count};
    return model->part_count == 0 || separate_overlapping_solids(import, model);
}
