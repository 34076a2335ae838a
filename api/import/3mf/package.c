#include "api/import/3mf/package.h"

#include "api/import/3mf/part_name.h"
#include "api/import/3mf/slices.h"
#include "api/import/3mf/xml.h"

#include <inttypes.h>

typedef struct RootSearch {
    const Import *import;
    const NamedFile *root;
    bool is_done;
} RootSearch;

static const char *parse_relationship(void *context, const char *name, const char **attributes) {
    RootSearch *search = context;
    const char *type = xml_get_attribute(attributes, "Type"),
               *target = xml_get_attribute(attributes, "Target");
    const char *last_segment = type ? strrchr(type, '/') : NULL;
    if (!search->is_done && strcmp(name, "Relationship") == 0 && target && last_segment &&
        strcmp(last_segment, "/3dmodel") == 0)
        search->root = threemf_find_part(search->import, "", target), search->is_done = true;
    return NULL;
}

// Returns the part that the relationships name, else the one with the conventional name, else the import's.
static const NamedFile *find_root(const Import *import) {
    RootSearch search = {.import = import};
    const NamedFile *relationships = files_find(import->files, "", "_rels/.rels");
    if (relationships && !xml_read(import, relationships,
                                   (XmlHandlers){.context = &search, .begin_element = parse_relationship}))
        return NULL;
    const NamedFile *root = search.root ? search.root : files_find(import->files, "", "3D/3dmodel.model");
    return root ? root : import->file;
}

static Document *load_document(Package *package, const NamedFile *file) {
    const void **document = memo_slot(&package->documents, &file, sizeof file);
    if (!document) {
        problem_interrupted(package->import->problem);
        return NULL;
    }
    if (!*document)
        *document = threemf_read_document(package->import, file, &package->triangle_count);
    return (Document *)*document;
}

bool package_open(const Import *import, Package *package) {
    *package = (Package){.import = import, .documents.arena = import->scratch};
    const NamedFile *root = find_root(import);
    package->root = root ? load_document(package, root) : NULL;
    return package->root || problem_interrupted(import->problem);
}

// Returns the model part at `path`, or `from` if `path` is NULL. On failure, returns NULL.
static const Document *resolve_path(Package *package, const Document *from, const char *path) {
    const Import *import = package->import;
    if (!path)
        return from;
    const NamedFile *file = threemf_find_part(import, from->file->name, path);
    if (!file && import_continues(import))
        problem_set(import->problem, PROBLEM_INVALID,
                    "%.200s in the 3MF refers to the part %.200s, which is missing", document_get_name(from),
                    path);
    return file ? load_document(package, file) : NULL;
}

static bool resolve_reference(Package *package, const Document *from, Reference *reference) {
    const Document *document = resolve_path(package, from, reference->path);
    if (!document)
        return false;
    reference->target = document_find_object(document, reference->id);
    if (!reference->target)
        return problem_set(package->import->problem, PROBLEM_INVALID,
                           "the 3MF refers to object %" PRIu32 ", but %.200s has no such object",
                           reference->id, document_get_name(document));
    if (from->meters_per_unit > 0 && document->meters_per_unit > 0)
        for (int i = 0; i < 9; i++)
            reference->transform.m[i / 3][i % 3] *= document->meters_per_unit / from->meters_per_unit;
    return import_continues(package->import);
}

static const Resource *resolve_slice_stack(Package *package, const Document *from, const char *path,
                                           uint32_t id) {
    const Document *document = resolve_path(package, from, path);
    const Resource *stack = document ? document_find_resource(document, id) : NULL;
    if (stack && stack->kind == RESOURCE_SLICE_STACK)
        return stack;
    if (document)
        problem_set(package->import->problem, PROBLEM_INVALID,
                    "the 3MF refers to slice stack %" PRIu32 ", but %.200s has no such stack", id,
                    document_get_name(document));
    return NULL;
}

static bool replace_mesh_with_slices(Package *package, const Document *document, Object *object) {
    const Import *import = package->import;
    const Resource *stack =
        resolve_slice_stack(package, document, object->slice_path, object->slice_stack_id);
    if (!stack)
        return false;
    *object = (Object){
        .settings = object->settings, .properties = object->properties, .is_support = object->is_support};
    double height = stack->slice_stack->bottom;
    if (!slices_extrude(import, stack, object, &height, &package->triangle_count))
        return false;
    for (size_t i = 0; i < stack->slice_stack->references.count; i++) {
        const Reference *reference = LIST_AT(Reference, stack->slice_stack->references, i);
        const Resource *next = resolve_slice_stack(package, stack->document, reference->path, reference->id);
        if (!next)
            return false;
        if (next->slice_stack->references.count > 0)
            return problem_set(import->problem, PROBLEM_INVALID,
                               "slice stack %" PRIu32 " of %.200s in the 3MF is the target of a sliceref, so "
                               "it cannot have one",
                               next->id, document_get_name(next->document));
        height = i == 0 ? fmax(height, next->slice_stack->bottom) : height;
        if (!slices_extrude(import, next, object, &height, &package->triangle_count))
            return false;
    }
    return true;
}

static bool reject_depth(const Import *import, const Document *document) {
    return problem_set(import->problem, PROBLEM_INVALID,
                       "the components of %.200s in the 3MF are nested more than %" PRIu64
                       " deep; --max-nesting raises the limit",
                       document_get_name(document), import->limits->nesting);
}

// Resolves the components of `object`, which has `level` ancestors, and sums their counts.
static bool resolve_object(Package *package, const Document *document, Object *object, uint64_t level) {
    const Import *import = package->import;
    if (level > import->limits->nesting)
        return reject_depth(import, document);
    if (slices_replace_mesh(object) && !replace_mesh_with_slices(package, document, object))
        return false;
    object->state = OBJECT_VISITING;
    object->triangle_count = object->corners.count / 3;
    for (size_t i = 0; i < object->components.count; i++) {
        Reference *reference = LIST_AT(Reference, object->components, i);
        if (!resolve_reference(package, document, reference))
            return false;
        Object *child = &reference->target->object;
        const Document *child_document = reference->target->document;
        if (child->state == OBJECT_VISITING)
            return problem_set(import->problem, PROBLEM_INVALID,
                               "object %" PRIu32 " of %.200s in the 3MF contains itself", reference->id,
                               document_get_name(child_document));
        if (child->state == OBJECT_UNVISITED && !resolve_object(package, child_document, child, level + 1))
            return false;
        object->triangle_count += child->triangle_count;
        object->instance_count += child->instance_count + 1;
        object->depth = MAX(object->depth, child->depth + 1);
        if (object->instance_count > import->limits->objects)
            return problem_set(import->problem, PROBLEM_INVALID,
                               "the components of %.200s in the 3MF multiply to more than %" PRIu64
                               " objects; --max-objects raises the limit",
                               document_get_name(document), import->limits->objects);
        if (!primitives_allowed(import, object->triangle_count))
            return false;
    }
    object->state = OBJECT_RESOLVED;
    return object->depth <= import->limits->nesting || reject_depth(import, document);
}

bool package_resolve_build(Package *package) {
    Object build = {.components = package->root->build, .slice_stack_id = NO_INDEX};
    return resolve_object(package, package->root, &build, 0);
}
