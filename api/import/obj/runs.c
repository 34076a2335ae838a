#include "api/import/obj/runs.h"

#include "api/import/obj/materials.h"
#include "renderer/geometry/normals.h"

static const ObjMaterial NO_MATERIAL = {};

typedef struct RunBuilder {
    const Import *import;
    MtlLibrary library;
    Memo materials_by_name;
    Text material_name;
    FaceRun run; // the current state; its spans start at the end of the previous run
    bool has_faces_in_group;
    FaceRunList *runs;
    size_t run_capacity;
} RunBuilder;

// A library may be named after its materials are used, so all are loaded first.
static bool load_libraries(RunBuilder *builder, const ObjData *obj) {
    bool has_library = false, has_material = false;
    for (size_t i = 0; i < obj->counts.directives; i++) {
        const Directive *directive = &obj->directives[i];
        has_material |= directive->kind == DIRECTIVE_MATERIAL;
        has_library |= directive->kind == DIRECTIVE_LIBRARY;
        if (directive->kind == DIRECTIVE_LIBRARY && !mtl_load_files(&builder->library, directive->arguments))
            return false;
    }
    if (has_material)
        return has_library || mtl_load_files(&builder->library, text_of_string(""));

    // Some scanning programs write a texture and its coordinates, but no usemtl statement.
    const MtlProperties *properties = NULL;
    if (obj->uvs && builder->library.definition_count == 1 &&
        !mtl_find_material(&builder->library, builder->library.first_name, &properties))
        return false;
    if (properties && text_length(properties->maps[MTL_MAP_COLOR].path) > 0)
        builder->material_name = builder->library.first_name;
    return true;
}

static bool create_material(RunBuilder *builder, Text name, const void **entry) {
    const Import *import = builder->import;
    MtlLibrary *library = &builder->library;
    ObjMaterial material = {};
    if (!mtl_find_material(library, name, &material.properties))
        return false;
    // Blender writes "None" or "(null)" for faces that have no material.
    if (!material.properties &&
        (text_length(name) == 0 || text_is(name, "none") || text_is(name, "(null)"))) {
        *entry = &NO_MATERIAL;
        return true;
    }
    if (!material.properties && library->loaded_files.table && !library->has_missing_file)
        warnings_add(import->warnings, "missing-material",
                     "no MTL file defines the material \"%.*s\"; it is drawn plain",
                     (int)MIN(text_length(name), 160), name.at);
    material.name = text_copy(import->work->arena, name);
    material.is_tiled = material.properties && material_is_tiled(import, material.properties);
    *entry = arena_copy(import->scratch, &material, 1, sizeof material);
    return import_continues(import);
}

static bool resolve_material(RunBuilder *builder) {
    Text name = builder->material_name;
    const void **entry = memo_slot(&builder->materials_by_name, name.at, text_length(name));
    if (!entry)
        return problem_interrupted(builder->import->problem);
    if (!*entry && !create_material(builder, name, entry))
        return false;
    builder->run.material = *entry;
    return true;
}

// Ends the current run at `face_counts`, unless it has no faces.
static bool end_run(RunBuilder *builder, const uint32_t face_counts[MESH_MODE_COUNT]) {
    FaceRun *run = &builder->run;
    FaceRunList *runs = builder->runs;
    bool has_faces = false;
    for (int mode = 0; mode < MESH_MODE_COUNT; mode++) {
        run->faces[mode] = (Span){run->faces[mode].end, face_counts[mode]};
        has_faces |= run->faces[mode].begin < run->faces[mode].end;
    }
    if (!has_faces)
        return true;
    if (!run->material && !resolve_material(builder))
        return false;
    runs->items = arena_grow(builder->import->scratch, runs->items, &builder->run_capacity, runs->count + 1,
                             sizeof *run);
    if (!runs->items)
        return problem_interrupted(builder->import->problem);
    runs->items[runs->count++] = *run;
    builder->has_faces_in_group = true;
    return import_continues(builder->import);
}

static void apply_directive(RunBuilder *builder, const Directive *directive) {
    FaceRun *run = &builder->run;
    Text name = obj_parse_name(directive->arguments);
    switch (directive->kind) {
    case DIRECTIVE_MATERIAL:
        builder->material_name = name, run->material = NULL;
        break;
    case DIRECTIVE_OBJECT:
        // A group ends with its object, but some exporters write `g` just before `o`.
        run->object_name = name;
        run->group_names = builder->has_faces_in_group ? (Text){} : run->group_names;
        break;
    case DIRECTIVE_GROUP:
        run->group_names = text_is(name, "default") || text_is(name, "(null)") ? (Text){} : name;
        builder->has_faces_in_group = false;
        break;
    default:
        run->smoothing_group = text_word(&name);
    }
}

bool obj_list_runs(const Import *import, const ObjData *obj, FaceRunList *runs) {
    *runs = (FaceRunList){};
    RunBuilder builder = {.import = import,
                          .library.import = import,
                          .materials_by_name.arena = import->scratch,
                          .material_name = text_of_string(""),
                          .runs = runs};
    if (!load_libraries(&builder, obj))
        return false;
    for (size_t i = 0; i < obj->counts.directives; i++) {
        const Directive *directive = &obj->directives[i];
        if (directive->kind != DIRECTIVE_MATERIAL && directive->kind != DIRECTIVE_OBJECT &&
            directive->kind != DIRECTIVE_GROUP && directive->kind != DIRECTIVE_SMOOTHING)
            continue;
        if (!end_run(&builder, directive->face_counts))
            return false;
        apply_directive(&builder, directive);
    }
    const size_t *face_counts = obj->counts.faces;
    return end_run(&builder, (uint32_t[]){face_counts[0], face_counts[1], face_counts[2]});
}

static bool needs_smoothing_groups(const ObjData *obj, FaceRunList runs) {
    const uint32_t *normals = obj->corners[MESH_TRIANGLES].normals;
    bool has_groups = false, lacks_normal = !normals;
    for (size_t i = 0; i < runs.count; i++)
        has_groups |= text_length(runs.items[i].smoothing_group) > 0;
    for (size_t i = 0; has_groups && normals && i < obj->counts.corners[MESH_TRIANGLES]; i++)
        lacks_normal |= normals[i] == NO_INDEX;
    return has_groups && lacks_normal;
}

// Returns the range of the point indices that the polygons of `run` use.
static Span get_point_span(const ObjData *obj, const FaceRun *run) {
    Span corners = obj_get_corner_span(obj, MESH_TRIANGLES, run->faces[MESH_TRIANGLES]);
    uint32_t min_point = UINT32_MAX, max_point = 0;
    for (size_t i = corners.begin; i < corners.end; i++) {
        min_point = MIN(min_point, obj->corners[MESH_TRIANGLES].points[i]);
        max_point = MAX(max_point, obj->corners[MESH_TRIANGLES].points[i]);
    }
    return (Span){min_point, (size_t)max_point + 1};
}

// Normals are blended by position, so two meshes that touch would be smoothed together if both say "s 1". To
// prevent that, the numbers start anew at each object or group that uses only new vertices.
bool obj_list_smoothing_groups(const Import *import, const ObjData *obj, FaceRunList runs,
                               const uint32_t **groups) {
    *groups = NULL;
    if (!needs_smoothing_groups(obj, runs))
        return true;
    uint32_t *face_groups = ARENA_ARRAY(import->scratch, uint32_t, obj->counts.faces[MESH_TRIANGLES]);
    Memo first_faces = {.arena = import->scratch}; // by mesh and number: the group's first element
    uint32_t next_group = SMOOTHING_FIRST_GROUP;
    size_t used_point_end = 0;
    int64_t mesh_index = 0;
    for (const FaceRun *run = runs.items, *previous = run; run < runs.items + runs.count; previous = run++) {
        if (!import_continues(import))
            return false;
        Span faces = run->faces[MESH_TRIANGLES], points = get_point_span(obj, run);
        if (faces.begin == faces.end)
            continue;
        mesh_index += points.begin >= used_point_end && (run->object_name.at != previous->object_name.at ||
                                                         run->group_names.at != previous->group_names.at);
        used_point_end = MAX(used_point_end, points.end);

        Text argument = run->smoothing_group;
        int64_t number = text_is(argument, "on");
        uint32_t group = text_length(argument) == 0 ? SMOOTHING_BY_ANGLE : SMOOTHING_FLAT;
        if (group == SMOOTHING_FLAT && (number != 0 || text_integer(&argument, &number)) && number != 0) {
            const void **entry =
                memo_slot(&first_faces, (int64_t[]){mesh_index, number}, 2 * sizeof(int64_t));
            if (!entry)
                return problem_interrupted(import->problem);
            group = *entry ? *(const uint32_t *)*entry : next_group++;
            *entry = &face_groups[faces.begin];
        }
        for (size_t face = faces.begin; face < faces.end; face++)
            face_groups[face] = group;
    }
    *groups = face_groups;
    return true;
}
