#include "converter/model/fbx/objects.h"

enum { MIN_VERSION = 7000 };

// Binary files write "name\0\1Class", and ASCII files "Class::name".
static const char *parse_object_name(const FbxDocument *document, Bytes text) {
    const uint8_t *separator = document->is_binary ? NULL : memmem(text.data, text.size, "::", 2);
    return bytes_copy_string(document->scene->arena,
                             separator ? bytes_from(text, separator + 2 - text.data) : text);
}

static const int64_t *find_id(const FbxRecord *record, size_t index) {
    return index < record->values.count ? &record->values.items[index].integer : NULL;
}

static void index_objects(FbxDocument *document, const FbxRecord *root, Memo *objects_by_id) {
    Arena *arena = document->scene->arena;
    Memo defaults = {.arena = arena};
    FBX_EACH_CHILD (type, fbx_find_child(root, "Definitions"), "ObjectType") {
        Bytes name = fbx_get_string(type, 0);
        memo_put(&defaults, name.data, name.size,
                 fbx_find_child(fbx_find_child(type, "PropertyTemplate"), "Properties70"));
    }
    const FbxRecord *objects = fbx_find_child(root, "Objects");
    for (const FbxRecord *record = objects ? objects->first_child : NULL; record; record = record->next) {
        if (!find_id(record, 0))
            continue;
        FbxObject *object = ARENA_ARRAY(arena, FbxObject, 1);
        *object = (FbxObject){.record = record,
                              .name = parse_object_name(document, fbx_get_string(record, 1)),
                              .subclass = fbx_get_string(record, 2),
                              .properties = fbx_find_child(record, "Properties70"),
                              .defaults = memo_get(&defaults, record->name.data, record->name.size)};
        memo_put(objects_by_id, find_id(record, 0), sizeof(int64_t), object);
        LIST_APPEND(arena, &document->objects, object);
    }
}

void fbx_read_objects(Bytes file, SourceScene *scene, FbxDocument *document) {
    const FbxRecord *root = fbx_parse_records(file, scene->arena);
    const FbxRecord *header = fbx_find_child(root, "FBXHeaderExtension");
    double version = fbx_get_number(fbx_find_child(header, "FBXVersion"), 0, MIN_VERSION);
    if (version < MIN_VERSION)
        reject_file("its version is %.1f, and only FBX 7 (2010 or later) is read; export it again",
                    version / 1000);
    Bytes creator = fbx_get_string(fbx_find_child(header, "Creator"), 0);
    *document = (FbxDocument){.scene = scene,
                              .is_binary = fbx_is_binary(file),
                              .is_from_blender = bytes_start_with(creator, "Blender"),
                              .settings.properties =
                                  fbx_find_child(fbx_find_child(root, "GlobalSettings"), "Properties70")};

    Memo objects_by_id = {.arena = scene->arena};
    memo_put(&objects_by_id, &(int64_t){0}, sizeof(int64_t), &document->root);
    index_objects(document, root, &objects_by_id);
    if (document->objects.count && !fbx_find_child(root, "Connections"))
        reject_file("it is truncated: its Connections section is missing");
    // "OO" joins two objects, and "OP" joins an object to a property of another.
    FBX_EACH_CHILD (record, fbx_find_child(root, "Connections"), "C") {
        if (!find_id(record, 2) || !bytes_start_with(fbx_get_string(record, 0), "O"))
            continue;
        FbxObject *child = memo_get(&objects_by_id, find_id(record, 1), sizeof(int64_t));
        FbxObject *parent = memo_get(&objects_by_id, find_id(record, 2), sizeof(int64_t));
        if (!child || !parent)
            continue;
        LIST_APPEND(scene->arena, &parent->children, (FbxConnection){child, fbx_get_string(record, 3)});
        LIST_APPEND(scene->arena, &child->parents, (FbxConnection){parent, fbx_get_string(record, 3)});
    }
}

bool fbx_is_class(const FbxObject *object, const char *class_name, const char *subclass) {
    return object->record && bytes_equal_string(object->record->name, class_name) &&
           (!subclass || bytes_equal_string(object->subclass, subclass));
}

FbxObject *fbx_find_next_object(const FbxObject *object, const char *class_name, const char *subclass,
                                size_t *position) {
    while (*position < object->children.count) {
        FbxObject *child = object->children.items[(*position)++].object;
        if (fbx_is_class(child, class_name, subclass))
            return child;
    }
    return NULL;
}

static const FbxRecord *find_in(const FbxRecord *properties, const char *name) {
    for (const FbxRecord *record = properties ? properties->first_child : NULL; record; record = record->next)
        if (bytes_equal_string(fbx_get_string(record, 0), name))
            return record;
    return NULL;
}

const FbxRecord *fbx_find_own_property(const FbxObject *object, const char *name) {
    return find_in(object->properties, name);
}

const FbxRecord *fbx_find_property(const FbxObject *object, const char *name) {
    const FbxRecord *record = find_in(object->properties, name);
    return record ? record : find_in(object->defaults, name);
}

double fbx_get_property(const FbxObject *object, const char *name, double fallback) {
    return fbx_get_number(fbx_find_property(object, name), FBX_PROPERTY_VALUE, fallback);
}

void fbx_get_vector_property(const FbxObject *object, const char *name, double fallback, double *xyz) {
    const FbxRecord *record = fbx_find_property(object, name);
    for (size_t i = 0; i < 3; i++)
        xyz[i] = fbx_get_number(record, FBX_PROPERTY_VALUE + i, fallback);
}
