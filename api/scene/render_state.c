// The parts of render state that take more than a table's row: queues, blends and section planes.
#include "api/scene/loader.h"

#include <stdlib.h>
#include <strings.h>

// A name, a number, or a name and a signed number. 0 if it is none of these.
static long parse_queue(const char *text) {
    static const struct {
        const char *name;
        int queue;
    } named[] = {{"background", QUEUE_BACKGROUND},
                 {"geometry", QUEUE_GEOMETRY},
                 {"alpha-test", QUEUE_ALPHA_TEST},
                 {"transparent", QUEUE_TRANSPARENT},
                 {"overlay", QUEUE_OVERLAY}};
    long base = 0;
    for (size_t i = 0; i < COUNT_OF(named) && !base; i++)
        if (strncasecmp(text, named[i].name, strlen(named[i].name)) == 0)
            base = named[i].queue, text += strlen(named[i].name);
    // In a query string, a plus sign arrives as a space.
    if (base && *text && !strchr("+- ", *text))
        return 0;
    text += strspn(text, " ");
    int sign = *text == '-' ? -1 : 1;
    char *end;
    long offset = strtol(text + (*text == '+' || *text == '-'), &end, 10);
    return *end || offset < 0 || offset > QUEUE_LAST ? 0 : base + sign * offset;
}

bool render_state_settle(const Loader *loader, MaterialSpec *spec, const cJSON *json, const Path *path) {
    RenderState *state = &spec->material.state;
    const cJSON *blend = cJSON_GetObjectItemCaseSensitive(json, "blend");
    if (cJSON_IsObject(blend) && blend->child && !json_has(blend, "mode"))
        state->blend.mode = BLEND_FACTORS;
    if (!spec->queue)
        return true;
    long queue = parse_queue(spec->queue);
    state->queue = (int)queue;
    return (queue >= 1 && queue <= QUEUE_LAST) ||
           path_refuse(PATH_KEY(path, "queue"), loader->reader.problem,
                       "is %s, but must come to a number from 1 to %d, or be background, geometry, "
                       "alpha-test, transparent or overlay, with an offset if wanted, as in \"geometry+100\"",
                       phrase_quote(spec->queue).text, QUEUE_LAST);
}

bool sections_load(const Loader *loader, const cJSON *list, Scene *scene) {
    const Path *path = PATH_KEY(NULL, "sections");
    int count = cJSON_GetArraySize(list);
    if (count > SCENE_MAX_SECTIONS)
        return path_refuse(path, loader->reader.problem, "has %d planes, but may have %d", count,
                           SCENE_MAX_SECTIONS);
    Section *sections = ARENA_ARRAY(loader->work->arena, Section, count);
    if (!sections)
        return loader_interrupted(loader);
    scene->sections = sections;
    for (const cJSON *item = list ? list->child : NULL; item; item = item->next, scene->section_count++) {
        Section *section = &sections[scene->section_count];
        table_start(&section_table, section);
        if (!read_object(&loader->reader, &section_table, item, PATH_INDEX(path, scene->section_count),
                         section))
            return false;
    }
    return true;
}
