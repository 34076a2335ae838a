#include "api/import/3mf/plates.h"

#include <stdio.h>

// Model.rig.
typedef struct PlateLayout {
    ModelPart *parts; // of all build items
    uint16_t *plates; // by part, from 1; 0 for a part that only PLATE_ALL shows
    size_t part_count;
    int default_plate;
} PlateLayout;

static bool select_plate(const PlateLayout *layout, int plate, Arena *arena, Model *model) {
    size_t part_count = 0;
    for (size_t i = 0; i < layout->part_count; i++)
        part_count += plate == PLATE_ALL || layout->plates[i] == plate;
    model->parts = layout->parts, model->part_count = part_count;
    if (part_count == layout->part_count)
        return true;
    model->parts = ARENA_ARRAY(arena, ModelPart, part_count);
    for (size_t i = 0, next = 0; model->parts && next < part_count; i++)
        if (layout->plates[i] == plate)
            model->parts[next++] = layout->parts[i];
    return model->parts;
}

static bool reject_field(Problem *problem, const char *field) {
    snprintf(problem->pointer, sizeof problem->pointer, "/%s", field);
    return false;
}

static bool pose_plate(const Model *model, const Pose *pose, const Limits *, const TaskContext *work,
                       Model *posed, Problem *problem) {
    const PlateLayout *layout = model->rig;
    const char *field = pose->scene       ? "scene"
                        : pose->variant   ? "variant"
                        : pose->animation ? "animation"
                                          : NULL;
    if (field) {
        problem_set(problem, PROBLEM_INVALID, "a 3MF has no %s to choose", field);
        return reject_field(problem, field);
    }
    *posed = *model;
    int plate = pose->plate == PLATE_DEFAULT ? layout->default_plate : pose->plate;
    if (!select_plate(layout, plate, work->arena, posed))
        return problem_interrupted(problem);
    if (posed->part_count > 0 || plate == PLATE_ALL || plate == layout->default_plate)
        return true;
    if ((size_t)plate > model->plate_count)
        problem_set(problem, PROBLEM_INVALID, "the 3MF has no plate %d; it has %zu", plate,
                    model->plate_count);
    else
        problem_set(problem, PROBLEM_INVALID, "plate %d of the 3MF is empty; the first that is not is %d",
                    plate, layout->default_plate);
    return reject_field(problem, "plate");
}

// Returns the plate that the settings list for `item`, else the first whose bed it overlaps, else 0.
static uint32_t find_plate(const Project *project, const PlacedItem *item, const ModelPart *parts) {
    if (item->reference->plate)
        return item->reference->plate;
    if (project->beds.count == 0)
        return project->listed_plate_count <= 1;
    Box bounds = BOX_EMPTY;
    for (size_t i = item->parts.begin; i < item->parts.end; i++)
        bounds = box_union(bounds, box_transform(parts[i].mesh->bounds, &parts[i].to_model));
    for (size_t i = 0; i < project->beds.count; i++)
        if (!box_is_empty(box_overlap(bounds, *LIST_AT(Box, project->beds, i))))
            return i + 1;
    return 0;
}

// Fills in `layout->plates` and `layout->default_plate`, which stays 0 if no item is on a plate.
static void assign_parts(const Project *project, const PlacedItem *items, size_t item_count,
                         bool includes_unprintable, PlateLayout *layout) {
    for (const PlacedItem *item = items; item < items + item_count; item++) {
        bool is_shown =
            item->parts.begin < item->parts.end && (includes_unprintable || !item->reference->is_unprintable);
        int plate = is_shown ? find_plate(project, item, layout->parts) : 0;
        for (size_t i = item->parts.begin; i < item->parts.end; i++)
            layout->plates[i] = plate;
        if (plate > 0 && (layout->default_plate == 0 || plate < layout->default_plate))
            layout->default_plate = plate;
    }
}

bool plates_assign(const Import *import, const Project *project, const PlacedItem *items, size_t item_count,
                   Model *model) {
    Arena *arena = import->work->arena;
    PlateLayout layout = {.parts = model->parts,
                          .plates = ARENA_ARRAY(arena, uint16_t, model->part_count),
                          .part_count = model->part_count};
    if (!layout.plates)
        return problem_interrupted(import->problem);
    // Rather than draw nothing, this falls back on the unprintable items, and then on all items.
    assign_parts(project, items, item_count, false, &layout);
    if (layout.default_plate == 0)
        assign_parts(project, items, item_count, true, &layout);
    if (layout.default_plate == 0)
        for (size_t i = 0; i < layout.part_count; i++)
            layout.plates[i] = 1;
    layout.default_plate = MAX(layout.default_plate, 1);

    model->plate_count = MAX(project->listed_plate_count, 1);
    for (size_t i = 0; i < layout.part_count; i++)
        model->plate_count = MAX(model->plate_count, layout.plates[i]);
    for (const PlacedItem *item = items; item < items + item_count; item++)
        model->omitted_item_count +=
            item->parts.begin < item->parts.end && layout.plates[item->parts.begin] != layout.default_plate;
    model->pose = pose_plate;
    model->rig = arena_copy(arena, &layout, 1, sizeof layout);
    return (model->rig && select_plate(&layout, layout.default_plate, arena, model)) ||
           problem_interrupted(import->problem);
}
