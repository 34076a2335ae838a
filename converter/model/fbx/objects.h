// The objects of an FBX 7 file, with their properties and the connections between them.
#pragma once

#include "converter/model/fbx/records.h"
#include "converter/model/scene.h"

typedef struct FbxObject FbxObject;

typedef struct FbxConnection {
    FbxObject *object;
    Bytes property; // of the parent; empty for a connection to the object itself
} FbxConnection;

typedef LIST(FbxConnection) FbxConnectionList;

struct FbxObject {
    const FbxRecord *record; // its name is the object's class, such as "Model"
    const char *name;
    Bytes subclass;                         // such as "Mesh"
    const FbxRecord *properties, *defaults; // each may be NULL
    FbxConnectionList children, parents;    // in the file's order
    void *converted;                        // what it has become in the scene; NULL until then
};

typedef struct FbxDocument {
    SourceScene *scene;
    bool is_binary, is_from_blender;
    FbxObject root, settings;
    LIST(FbxObject *) objects;
} FbxDocument;

// Fills `document`, in the arena of `scene`.
void fbx_read_objects(Bytes file, SourceScene *scene, FbxDocument *document);

// `subclass` may be NULL, which matches any.
bool fbx_is_class(const FbxObject *object, const char *class_name, const char *subclass);
// Returns the first child of `object` for which fbx_is_class holds, from index *position on, and advances
// *position past it; NULL if there is none.
FbxObject *fbx_find_next_object(const FbxObject *object, const char *class_name, const char *subclass,
                                size_t *position);

static inline FbxObject *fbx_find_object(const FbxObject *object, const char *class_name,
                                         const char *subclass) {
    return fbx_find_next_object(object, class_name, subclass, &(size_t){});
}

// The index of a property record's first value, after its name, two type names and flags.
enum { FBX_PROPERTY_VALUE = 4 };

// Returns the record of a property that `object` itself sets, or NULL.
const FbxRecord *fbx_find_own_property(const FbxObject *object, const char *name);
// The same, but falls back to the file's defaults for the object's class, as the functions below do.
const FbxRecord *fbx_find_property(const FbxObject *object, const char *name);
double fbx_get_property(const FbxObject *object, const char *name, double fallback);
// Writes the three numbers of a property to `xyz`, or `fallback` for each that is absent.
void fbx_get_vector_property(const FbxObject *object, const char *name, double fallback, double *xyz);
