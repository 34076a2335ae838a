#include "api/import/common/model_names.h"

#include "renderer/base/memo.h"

#include <string.h>

// `list` must have capacity for one more name. `name` may be NULL.
static void add_distinct_name(NameList *list, Memo *seen, const char *name) {
    const void **slot = name && *name ? memo_slot(seen, name, strlen(name)) : NULL;
    if (slot && !*slot)
        *slot = list->names[list->count++] = name;
}

bool model_list_part_names(const Model *model, Arena *arena, NameList *list) {
    *list = (NameList){.names = ARENA_ARRAY(arena, const char *, model->node_count + model->part_count)};
    bool *visited = ARENA_ZEROED(arena, bool, model->node_count);
    uint32_t *stack = ARENA_ARRAY(arena, uint32_t, model->node_count);
    if (!list->names || !visited || !stack)
        return false;
    Memo seen = {.arena = arena};
    for (const ModelPart *part = model->parts; part < model->parts + model->part_count; part++) {
        size_t depth = 0;
        for (uint32_t node = model->node_count ? part->node : NO_PARENT; node != NO_PARENT && !visited[node];
             node = model->nodes[node].parent) {
            visited[node] = true;
            stack[depth++] = node;
        }
        while (depth > 0)
            add_distinct_name(list, &seen, model->nodes[stack[--depth]].name);
        add_distinct_name(list, &seen, part->name);
    }
    return !arena_failed(arena);
}

bool model_list_material_names(const Model *model, Arena *arena, NameList *list) {
    *list = (NameList){.names = ARENA_ARRAY(arena, const char *, model->part_count)};
    Memo seen = {.arena = arena};
    for (size_t i = 0; list->names && i < model->part_count; i++)
        add_distinct_name(list, &seen, model->parts[i].material_name);
    return list->names && !arena_failed(arena);
}
