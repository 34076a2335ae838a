#include "api/import/gltf/draco.h"

#include "api/import/gltf/draco_shim.h"

// What libdraco may allocate: its entropy tables, and a generous share for each element that is promised.
enum { ALLOWANCE = 24 << 20, ALLOWANCE_PER_ELEMENT = 256 };

struct DracoMesh {
    Item item, ids;
    Bytes data;
    Accessor indices;
    DracoAttribute attributes[ATTRIBUTE_COUNT + 2 * INFLUENCE_SETS];
    size_t attribute_count, promised_elements;
    DracoResult result;
};

DracoMesh *gltf_plan_draco(Item primitive) {
    Item item = gltf_extension(primitive, "KHR_draco_mesh_compression");
    DracoMesh *draco = item.json ? GLTF_SCRATCH(item, DracoMesh, 1) : NULL;
    if (!draco || !gltf_embedded_file(item, &draco->data) || !gltf_charge(item, (double)draco->data.size))
        return NULL;
    const Accessor *indices = gltf_resolve(primitive, "indices", GLTF_ACCESSORS, gltf_read_accessor);
    draco->item = draco->indices.item = item;
    draco->ids = gltf_object(item, "attributes");
    draco->promised_elements = indices ? indices->dense.elements.count : 0;
    draco->indices.dense.elements =
        (Elements){.count = draco->promised_elements, .component = COMPONENT_UINT32, .width = 1};
    return gltf_enqueue(item.document, &item.document->draco_meshes, draco) ? draco : NULL;
}

Accessor *gltf_draco_attribute(DracoMesh *draco, Item attributes, const char *name) {
    Accessor *declared = gltf_resolve(attributes, name, GLTF_ACCESSORS, gltf_read_accessor);
    if (!declared || !draco || !gltf_has(draco->ids, name))
        return declared;
    Accessor *accessor = GLTF_SCRATCH(attributes, Accessor, 1);
    if (!accessor)
        return NULL;
    *accessor = (Accessor){.item = declared->item, .dense.elements = declared->dense.elements};
    draco->attributes[draco->attribute_count++] =
        (DracoAttribute){(uint32_t)gltf_size(draco->ids, name, 0), &accessor->dense.elements};
    draco->promised_elements += accessor->dense.elements.count;
    return accessor;
}

Accessor *gltf_draco_indices(DracoMesh *draco) { return &draco->indices; }

static void decode_mesh(void *context, size_t index, unsigned) {
    const Document *document = context;
    const Import *import = document->import;
    DracoMesh *draco = document->draco_meshes.items[index];
    TaskContext work = context_with_arena(import->work, import->scratch);
    size_t allowance =
        ALLOWANCE + MIN(draco->promised_elements * ALLOWANCE_PER_ELEMENT, import->limits->inflated_mib << 20);
    draco->result = draco_decode(draco->data, allowance, &work, draco->attributes, draco->attribute_count,
                                 &draco->indices.dense.elements);
}

bool gltf_decode_draco(Document *document) {
    static const char *const causes[] = {
        [DRACO_DAMAGED] = "is damaged",
        [DRACO_TOO_LARGE] = "grows far past what its accessors promise, or past --max-inflated",
        [DRACO_LACKS_ATTRIBUTE] = "lacks an attribute that the primitive names",
    };
    if (!import_run(document->import, document->draco_meshes.count, decode_mesh, document))
        return false;
    for (size_t i = 0; i < document->draco_meshes.count; i++) {
        const DracoMesh *draco = document->draco_meshes.items[i];
        if (draco->result == DRACO_INTERRUPTED)
            return problem_interrupted(document->import->problem);
        if (draco->result != DRACO_DECODED)
            return gltf_fail(draco->item, "its Draco data %s", causes[draco->result]);
    }
    return gltf_ok(document);
}
