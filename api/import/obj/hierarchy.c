#include "api/import/obj/hierarchy.h"

#include "api/import/common/named_parts.h"

enum { MAX_GROUP_DEPTH = 64 };

typedef struct HierarchyBuilder {
    const Import *import;
    ModelNodeList *nodes;
    Memo names, node_indices, parts;
    size_t part_count;
    bool has_nested_groups; // a `g` statement lists the group and then its ancestors
} HierarchyBuilder;

// Replaces *node with its child of that `name`, which is created if necessary.
static bool descend_to_child(HierarchyBuilder *builder, Text name, uint32_t *node) {
    const Import *import = builder->import;
    const void **interned = text_length(name) ? memo_slot(&builder->names, name.at, text_length(name)) : NULL;
    if (interned && !*interned)
        *interned = text_copy(import->work->arena, name);
    const char *copy = interned ? *interned : NULL;
    if (*node != NO_PARENT && builder->nodes->items[*node].name == copy)
        return true;
    const void **entry =
        memo_slot(&builder->node_indices, (uint64_t[]){*node, (uintptr_t)copy}, 2 * sizeof(uint64_t));
    if (entry && !*entry) {
        if (!nodes_append(import, builder->nodes, (ModelNode){copy, *node}))
            return false;
        *entry = arena_copy(import->scratch, &(uint32_t){builder->nodes->count - 1}, 1, sizeof(uint32_t));
    }
    if (!entry || !*entry)
        return problem_interrupted(import->problem);
    *node = *(const uint32_t *)*entry;
    return true;
}

static bool find_node(HierarchyBuilder *builder, const FaceRun *run, uint32_t *node) {
    *node = NO_PARENT;
    if ((text_length(run->object_name) > 0 || text_length(run->group_names) == 0) &&
        !descend_to_child(builder, run->object_name, node))
        return false;
    Text names[MAX_GROUP_DEPTH], rest = run->group_names;
    size_t depth = 0;
    while (builder->has_nested_groups && depth < MAX_GROUP_DEPTH - 1 && text_skip_blanks(&rest))
        names[depth++] = text_word(&rest);
    if (text_skip_blanks(&rest))
        names[depth++] = rest;
    while (depth > 0)
        if (!descend_to_child(builder, names[--depth], node))
            return false;
    return true;
}

static void count_parts(HierarchyBuilder *builder, const FaceRun *run, uint32_t node) {
    for (int mode = 0; mode < MESH_MODE_COUNT; mode++) {
        uint64_t key[] = {node, (uintptr_t)run->material, mode};
        const void **entry = run->faces[mode].begin < run->faces[mode].end
                                 ? memo_slot(&builder->parts, key, sizeof key)
                                 : NULL;
        if (entry && !*entry)
            *entry = run, builder->part_count++;
    }
}

static bool is_same_text(Text a, Text b) { return a.at == b.at && a.end == b.end; }

static bool has_names(FaceRunList runs) {
    for (size_t i = 0; i < runs.count; i++)
        if (text_length(runs.items[i].object_name) > 0 || text_length(runs.items[i].group_names) > 0)
            return true;
    return false;
}

bool obj_build_hierarchy(const Import *import, FaceRunList runs, ModelNodeList *nodes,
                         const uint32_t **run_nodes) {
    *nodes = (ModelNodeList){}, *run_nodes = NULL;
    if (!has_names(runs))
        return true;
    Bytes file = import->file->bytes;
    HierarchyBuilder builder = {
        .import = import,
        .nodes = nodes,
        .names.arena = import->scratch,
        .node_indices.arena = import->scratch,
        .parts.arena = import->scratch,
        // Other exporters write one name with spaces. The second phrase is Maya's.
        .has_nested_groups = text_find_header_comment(file, "Exported from SketchUp", NULL) ||
                             text_find_header_comment(file, "units for non-parametric", NULL),
    };
    uint32_t *indices = ARENA_ARRAY(import->scratch, uint32_t, runs.count);
    size_t max_part_count = get_max_named_part_count(import);
    for (size_t i = 0; i < runs.count; i++) {
        const FaceRun *run = &runs.items[i];
        if (!import_continues(import))
            return false;
        if (i > 0 && is_same_text(run->object_name, run[-1].object_name) &&
            is_same_text(run->group_names, run[-1].group_names))
            indices[i] = indices[i - 1];
        else if (!find_node(&builder, run, &indices[i]))
            return false;
        count_parts(&builder, run, indices[i]);
        if (builder.part_count > max_part_count || nodes->count > 2 * max_part_count) {
            warn_parts_merged(import, "objects and groups of the OBJ");
            *nodes = (ModelNodeList){};
            return import_continues(import);
        }
    }
    *run_nodes = indices;
    return import_continues(import);
}
