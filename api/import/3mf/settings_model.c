// The model configuration of PrusaSlicer 2 and of Bambu Studio, which extends it:
//
//   <object id>                   with <metadata key value> for name and extruder, as on the next two
//     <volume firstid lastid>     a range of the object's triangles
//     <part id subtype>           one of its components
//   <plate>                       with metadata for plater_id
//     <model_instance>            with metadata for object_id and instance_id
#include "api/import/3mf/settings.h"
#include "api/import/3mf/xml.h"
#include "renderer/base/memo.h"

#include <inttypes.h>
#include <stdlib.h>

// The build item that is number `ordinal`, from 0, among those of one object.
typedef struct InstanceKey {
    uint32_t object_id, ordinal;
} InstanceKey;

typedef struct ConfigParser {
    const SettingsContext *context;
    const NamedFile *file;
    Resource *object;        // of the current <object>; NULL outside one, or if the model lacks it
    PrintSettings *settings; // that <metadata> applies to; may be NULL
    List volumes, parts;     // MeshVolume, PartSettings: of the current <object>
    uint32_t plate;
    List instances; // InstanceKey: of the current <plate>
    Memo items;     // Reference by InstanceKey
} ConfigParser;

// Stores the items under their keys, and each object's last key under the ordinal NO_INDEX.
static bool index_build_items(ConfigParser *parser) {
    const List *build = &parser->context->root->build;
    InstanceKey *keys = ARENA_ARRAY(parser->items.arena, InstanceKey, build->count);
    for (size_t i = 0; keys && i < build->count; i++) {
        const Reference *item = LIST_AT(Reference, *build, i);
        const void **last = memo_slot(&parser->items, &(InstanceKey){item->id, NO_INDEX}, sizeof *keys);
        keys[i] = (InstanceKey){item->id, last && *last ? ((const InstanceKey *)*last)->ordinal + 1 : 0};
        const void **slot = memo_slot(&parser->items, &keys[i], sizeof *keys);
        if (!last || !slot)
            return false;
        *last = &keys[i], *slot = item;
    }
    return keys;
}

static void parse_metadata(ConfigParser *parser, const char **attributes) {
    Text key = xml_get_text(attributes, "key");
    uint32_t number = xml_get_index(attributes, "value");
    PrintSettings *settings = parser->settings;
    bool is_in_part = settings && parser->object && settings != &parser->object->object.settings;
    InstanceKey *instance =
        parser->instances.count ? LIST_AT(InstanceKey, parser->instances, parser->instances.count - 1) : NULL;
    if (settings && text_is(key, "name"))
        settings_merge(settings,
                       &(PrintSettings){.name = xml_copy_attribute(parser->context->import->work->arena,
                                                                   attributes, "value")});
    else if (settings && text_is(key, "extruder"))
        settings->filament = number == NO_INDEX ? 0 : number;
    else if (is_in_part && text_is(key, "volume_type"))
        settings->role = settings_parse_role(xml_get_attribute(attributes, "value"));
    else if (is_in_part && text_is(key, "modifier") && number == 1 && settings->role == ROLE_SOLID)
        settings->role = ROLE_AUXILIARY;
    else if (text_is(key, "plater_id") && number >= 1 && number <= MAX_PLATES)
        parser->plate = number;
    else if (instance && text_is(key, "object_id"))
        instance->object_id = number;
    else if (instance && text_is(key, "instance_id") && number != NO_INDEX)
        instance->ordinal = number;
}

// Appends `item`, and returns its copy; NULL on allocation failure.
static void *append_item(const ConfigParser *parser, List *list, const void *item, size_t size) {
    return list_append(list, item, 1, size, parser->context->import->scratch)
               ? (char *)list->items + (list->count - 1) * size
               : NULL;
}

static const char *begin_element(void *context, const char *name, const char **attributes) {
    ConfigParser *parser = context;
    if (strcmp(name, "metadata") == 0) {
        parse_metadata(parser, attributes);
    } else if (strcmp(name, "object") == 0) {
        parser->object = document_find_object(parser->context->root, xml_get_index(attributes, "id"));
        parser->settings = parser->object ? &parser->object->object.settings : NULL;
        parser->volumes = (List){}, parser->parts.count = 0;
    } else if (strcmp(name, "volume") == 0) {
        Span triangles = {xml_get_index(attributes, "firstid"),
                          (size_t)xml_get_index(attributes, "lastid") + 1};
        MeshVolume *volume =
            append_item(parser, &parser->volumes, &(MeshVolume){.triangles = triangles}, sizeof *volume);
        parser->settings = volume ? &volume->settings : NULL;
    } else if (strcmp(name, "part") == 0) {
        PartSettings given = {xml_get_index(attributes, "id"),
                              {.role = settings_parse_role(xml_get_attribute(attributes, "subtype"))}};
        PartSettings *part = append_item(parser, &parser->parts, &given, sizeof given);
        parser->settings = part ? &part->settings : NULL;
    } else if (strcmp(name, "plate") == 0) {
        parser->plate = MIN(parser->context->project->listed_plate_count + 1, MAX_PLATES);
        parser->instances.count = 0;
    } else if (strcmp(name, "model_instance") == 0) {
        append_item(parser, &parser->instances, &(InstanceKey){NO_INDEX, 0}, sizeof(InstanceKey));
    }
    return import_continues(parser->context->import) ? NULL : XML_INTERRUPTED;
}

static int compare_volumes(const void *first, const void *second) {
    const MeshVolume *a = first, *b = second;
    return (a->triangles.begin > b->triangles.begin) - (a->triangles.begin < b->triangles.begin);
}

// The ranges are stale if another program has changed the mesh and kept the settings.
static void apply_volumes(ConfigParser *parser) {
    Object *object = &parser->object->object;
    MeshVolume *volumes = parser->volumes.items;
    if (parser->volumes.count == 0 || object->corners.count == 0)
        return;
    qsort(volumes, parser->volumes.count, sizeof *volumes, compare_volumes);
    for (size_t i = 0; i < parser->volumes.count; i++) {
        Span range = volumes[i].triangles;
        if (range.begin < (i ? volumes[i - 1].triangles.end : 0) || range.begin > range.end ||
            range.end > object->corners.count / 3) {
            warnings_add(parser->context->import->warnings, "unreadable-settings",
                         "the volumes of object %" PRIu32
                         " in %.100s do not match its triangles; it is drawn whole",
                         parser->object->id, parser->file->name);
            return;
        }
    }
    object->volumes = parser->volumes;
}

static void apply_plate(ConfigParser *parser) {
    Project *project = parser->context->project;
    project->listed_plate_count = MAX(project->listed_plate_count, parser->plate);
    for (size_t i = 0; i < parser->instances.count; i++) {
        const void **item =
            memo_slot(&parser->items, LIST_AT(InstanceKey, parser->instances, i), sizeof(InstanceKey));
        if (item && *item)
            ((Reference *)*item)->plate = parser->plate;
    }
    parser->instances.count = 0;
}

// xml_read reports an allocation failure in here.
static void end_element(void *context, const char *name) {
    ConfigParser *parser = context;
    if (strcmp(name, "volume") == 0 || strcmp(name, "part") == 0) {
        parser->settings = parser->object ? &parser->object->object.settings : NULL;
    } else if (strcmp(name, "plate") == 0) {
        apply_plate(parser);
    } else if (strcmp(name, "object") == 0) {
        if (parser->object && settings_apply_parts(parser->context, parser->object, &parser->parts))
            apply_volumes(parser);
        parser->object = NULL, parser->settings = NULL, parser->volumes = (List){};
    }
}

bool settings_read_model_config(const SettingsContext *context, const NamedFile *file) {
    ConfigParser parser = {.context = context, .file = file, .items.arena = context->import->scratch};
    return (index_build_items(&parser) || problem_interrupted(context->import->problem)) &&
           xml_read(
               context->import, file,
               (XmlHandlers){.context = &parser, .begin_element = begin_element, .end_element = end_element});
}
