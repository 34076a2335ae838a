// A file is read in three steps. Its JSON is checked and turned into a Rig, which only notes what there is to
// decode, so that a damaged or oversized file is refused before it costs anything. Then all that is decoded,
// in parallel. Last the rig is arranged into parts, by the same code that later poses it.
#include "api/import/gltf/gltf.h"

#include "api/import/gltf/animations.h"
#include "api/import/gltf/arrange.h"
#include "api/import/gltf/container.h"
#include "api/import/gltf/draco.h"
#include "api/import/gltf/materials.h"
#include "api/import/gltf/meshes.h"
#include "api/import/gltf/nodes.h"
#include "api/import/gltf/totals.h"

#include <stdatomic.h>

static const char *const known_extensions[] = {
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_iridescence",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_variants",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_node_visibility",
    "KHR_texture_transform",
    "MSFT_texture_dds",
    "KHR_xmp_json_ld", // only metadata
    "KHR_xmp",         // its forerunner
    NULL,
};

static bool check_version(Document *document) {
    Item root = gltf_root(document);
    const char *version = gltf_string(gltf_object(root, "asset"), "version", NULL);
    if (!version)
        return gltf_fail(root, "asset.version is missing");
    return (version[0] == '2' && (version[1] == '.' || !version[1])) ||
           problem_set(document->import->problem, PROBLEM_UNSUPPORTED,
                       "this is glTF %.20s; only glTF 2.0 is read", version);
}

static bool check_extensions(Document *document) {
    Item root = gltf_root(document);
    GLTF_EACH (name, gltf_array(root, "extensionsRequired"))
        if (gltf_choice(name, NULL, known_extensions, 0) < 0)
            gltf_fail(root, "the file requires the extension %.100s, which is not read; export it without",
                      gltf_string(name, NULL, ""));
    GLTF_EACH (name, gltf_array(root, "extensionsUsed"))
        if (gltf_choice(name, NULL, known_extensions, 0) < 0)
            warnings_add(document->import->warnings, "unsupported-extension",
                         "the glTF extension %.100s is not read; the model is drawn without it",
                         gltf_string(name, NULL, ""));
    return gltf_ok(document);
}

static NameList read_names(Document *document, Collection collection) {
    size_t count = gltf_count(document, collection);
    NameList list = {GLTF_KEPT(gltf_root(document), const char *, count), 0};
    for (; list.names && list.count < count; list.count++) {
        const char *name = gltf_name(gltf_entry(document, collection, list.count));
        list.names[list.count] = name ? name : "";
    }
    return list;
}

static void copy_hierarchy(Document *document, const Rig *rig, Model *model) {
    ModelNode *nodes = GLTF_KEPT(gltf_root(document), ModelNode, rig->node_count);
    for (size_t n = 0; nodes && n < rig->node_count; n++)
        nodes[n] = (ModelNode){rig->nodes[n].name, rig->nodes[n].parent};
    model->nodes = nodes;
    model->node_count = rig->node_count;
}

static void read_converter_extras(Document *document, Model *model) {
    Item extras = gltf_object(gltf_root(document), "extras");
    model->unit = length_unit_from_meters(gltf_number(extras, "meters", 0));
    GLTF_EACH (warning, gltf_array(extras, "warnings"))
        warnings_add(document->import->warnings, gltf_string(warning, "code", ""), "%s",
                     gltf_string(warning, "detail", ""));
}

static bool read_structure(Document *document, Rig *rig, Model *model) {
    if (!gltf_open(document) || !check_version(document) || !check_extensions(document) ||
        !gltf_index_document(document) || !gltf_read_nodes(document, rig) ||
        !gltf_read_animations(document, rig))
        return false;
    copy_hierarchy(document, rig, model);
    if (document->is_converted)
        read_converter_extras(document, model);
    model->scenes = read_names(document, GLTF_SCENES);
    model->variants = read_names(document, GLTF_VARIANTS);
    model->animations = read_names(document, GLTF_ANIMATIONS);
    const Import *import = document->import;
    Totals totals;
    return gltf_ok(document) && gltf_count_totals(rig, rig->default_scene, import->limits, import->scratch,
                                                  &totals, import->problem);
}

// Geometry and images are decoded side by side, since one large image is work for one thread only.
typedef struct Decoding {
    Document *document;
    Rig *rig;
    Model *model;
    atomic_bool failed;
} Decoding;

static bool decode_geometry(Document *document, Rig *rig, Model *model) {
    const Import *import = document->import;
    return gltf_unpack_views(document) && gltf_decode_draco(document) && gltf_decode_streams(document) &&
           gltf_build_meshes(document) &&
           gltf_arrange_default(rig, import->limits, import->work, model, import->problem);
}

// Images can fail only by an interruption, which they must not write to the problem that the geometry reads.
static bool decode_images(TextureSet textures) {
    Import import = *textures.import;
    import.problem = &(Problem){};
    textures.import = &import;
    return texture_set_decode(&textures);
}

static void decode_half(void *context, size_t index, unsigned) {
    Decoding *decoding = context;
    bool done = index == 0 ? decode_geometry(decoding->document, decoding->rig, decoding->model)
                           : !decoding->failed && decode_images(decoding->document->textures);
    if (!done)
        decoding->failed = true;
}

static bool read_model(const Import *import, bool is_converted, Model *model) {
    Rig *rig = ARENA_ZEROED(import->work->arena, Rig, 1);
    if (!rig)
        return problem_interrupted(import->problem);
    for (size_t i = 0; i < import->files->count; i++)
        rig->file_bytes += import->files->items[i].bytes.size;
    rig->is_converted = is_converted;
    Document document = {
        .import = import,
        .is_converted = is_converted,
        .budget = budget_for(rig->file_bytes, import->limits, (ErrorSink){import->problem, is_converted}),
        .textures = {.import = import}};
    model->format = "gltf";
    model->unit = UNIT_METER;
    model->pose = gltf_pose;
    model->rig = rig;
    Decoding decoding = {&document, rig, model, false};
    if (!read_structure(&document, rig, model) || !import_run(import, 2, decode_half, &decoding))
        return false;
    if (decoding.failed)
        return problem_interrupted(import->problem);
    gltf_finish_materials(&document);
    return true;
}

bool gltf_read(const Import *import, Model *model) { return read_model(import, false, model); }

bool gltf_read_converted(const Import *import, Model *model) { return read_model(import, true, model); }
