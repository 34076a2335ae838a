#include "converter/model/collada/collada.h"

#include "converter/model/collada/animations.h"
#include "converter/model/collada/controllers.h"
#include "converter/model/collada/materials.h"
#include "converter/model/collada/transform.h"

// An <instance_controller>, whose joints are looked up once all nodes exist.
typedef struct PendingSkin {
    SourceNode *holder;
    const XmlElement *instance, *controller;
} PendingSkin;

typedef struct SceneBuilder {
    ColladaDocument document;
    LIST(PendingSkin) skins;
} SceneBuilder;

static double get_number(const XmlElement *parent, const char *name, double fallback) {
    return xml_parse_number(element_get_text(xml_find_descendant(parent, name)), fallback);
}

static void warn_of_missing_target(ColladaDocument *document, const XmlElement *instance) {
    Bytes url = element_get_attribute(instance, "url");
    scene_add_warning(document->scene, "missing-geometry",
                      "the COLLADA file refers to \"%.*s\", which it does not contain",
                      (int)MIN(url.size, 120), url.data);
}

static void attach_mesh(SceneBuilder *builder, XmlElement *instance, SourceNode *node) {
    ColladaDocument *document = &builder->document;
    XmlElement *geometry = collada_resolve_attribute(document, instance, "url", "geometry");
    XmlElement *controller = collada_resolve_attribute(document, instance, "url", "controller");
    if (geometry && xml_has_name(instance, "instance_geometry"))
        controller = NULL;
    ColladaMesh *mesh = controller ? collada_get_controlled_mesh(document, controller)
                        : geometry ? collada_get_mesh(document, geometry)
                                   : NULL;
    if (!mesh && (controller || !geometry))
        warn_of_missing_target(document, instance);
    if (!mesh)
        return;
    if (!instance->converted)
        instance->converted = (void *)collada_bind_materials(document, instance, mesh);
    SourceNode *holder =
        scene_attach_mesh(document->scene, node, AFFINE_IDENTITY, &mesh->mesh, instance->converted);
    if (mesh->mesh.weights.count)
        LIST_APPEND(document->scene->arena, &builder->skins, (PendingSkin){holder, instance, controller});
}

// An ambient light is left out, as the studio provides one. The cone angle is a full angle.
static void attach_light(ColladaDocument *document, const XmlElement *instance, SourceNode *node) {
    const XmlElement *element = collada_resolve_attribute(document, instance, "url", "light");
    const XmlElement *common = xml_find_child(element, "technique_common");
    if (!common || xml_find_child(common, "ambient"))
        return;
    const double *rgb = collada_read_numbers(document, xml_find_descendant(common, "color"), 3, 1);
    double peak = fmax(1, fmax(rgb[0], fmax(rgb[1], rgb[2])));
    double angle = radians(get_number(common, "falloff_angle", 180)) / 2;
    Rgb color = decode_color((double[]){rgb[0] / peak, rgb[1] / peak, rgb[2] / peak},
                             collada_has_linear_colors(document));
    SourceLight light = {.type = xml_find_child(common, "directional") ? LIGHT_DIRECTIONAL
                                 : xml_find_child(common, "spot")      ? LIGHT_SPOT
                                                                       : LIGHT_POINT,
                         .color = rgb_scale(color, peak * get_number(element, "intensity", 1)),
                         .inner_angle = angle,
                         .outer_angle = angle};
    scene_add_attachment(document->scene, node, AFFINE_IDENTITY)->light =
        arena_copy(document->scene->arena, &light, 1, sizeof light);
}

static void attach_camera(ColladaDocument *document, const XmlElement *instance, SourceNode *node) {
    const XmlElement *optics =
        xml_find_child(collada_resolve_attribute(document, instance, "url", "camera"), "optics");
    if (!optics)
        return;
    double aspect = get_number(optics, "aspect_ratio", 1);
    aspect = aspect > 0 ? aspect : 1;
    double derived_fov = 2 * atan(tan(radians(get_number(optics, "xfov", 0)) / 2) / aspect);
    SourceCamera camera = {.is_orthographic = xml_find_descendant(optics, "orthographic"),
                           .vertical_fov = radians(get_number(optics, "yfov", degrees(derived_fov))),
                           .half_height = get_number(optics, "ymag", get_number(optics, "xmag", 0) / aspect),
                           .near = get_number(optics, "znear", 0),
                           .far = get_number(optics, "zfar", 0)};
    scene_add_attachment(document->scene, node, AFFINE_IDENTITY)->camera =
        arena_copy(document->scene->arena, &camera, 1, sizeof camera);
}

// The format has no visibility, so exporters write theirs in an <extra>.
static bool is_marked_invisible(const XmlElement *node) {
    XML_EACH_CHILD (extra, node, "extra") {
        Bytes text = element_get_text(xml_find_descendant(extra, "visibility"));
        if (xml_parse_number(text, 1) == 0 || bytes_equal_string(text, "false"))
            return true;
    }
    return false;
}

static void add_node(SceneBuilder *builder, XmlElement *element, SourceNode *parent);

static void add_node_contents(SceneBuilder *builder, const XmlElement *element, SourceNode *node) {
    ColladaDocument *document = &builder->document;
    for (XmlElement *child = element->first_child; child; child = child->next) {
        if (xml_has_name(child, "node")) {
            add_node(builder, child, node);
        } else if (xml_has_name(child, "instance_node")) {
            XmlElement *target = collada_resolve_attribute(document, child, "url", "node");
            if (target)
                add_node(builder, target, node);
            else
                warn_of_missing_target(document, child);
        } else if (xml_has_name(child, "instance_geometry") || xml_has_name(child, "instance_controller")) {
            attach_mesh(builder, child, node);
        } else if (xml_has_name(child, "instance_light")) {
            attach_light(document, child, node);
        } else if (xml_has_name(child, "instance_camera")) {
            attach_camera(document, child, node);
        }
    }
}

static void add_node(SceneBuilder *builder, XmlElement *element, SourceNode *parent) {
    ColladaDocument *document = &builder->document;
    collada_read_transform(document, element);
    SourceNode *node = element->converted = scene_add_node(
        document->scene, parent, collada_get_name(document, element), collada_evaluate_transform(element));
    node->evaluate = collada_evaluate_transform;
    node->parameters = element;
    node->is_hidden = parent->is_hidden || is_marked_invisible(element);
    add_node_contents(builder, element, node);
}

static Affine read_up_axis(const XmlElement *asset) {
    Bytes axis = element_get_text(xml_find_child(asset, "up_axis"));
    return affine_rotation(
        (Vec3){bytes_equal_string(axis, "Z_UP") ? -90 : 0, 0, bytes_equal_string(axis, "X_UP") ? 90 : 0});
}

void collada_read_scene(Bytes file, SourceScene *scene) {
    SceneBuilder builder = {};
    ColladaDocument *document = &builder.document;
    collada_open_document(file, scene, document);
    const XmlElement *asset = xml_find_child(document->root, "asset");
    scene->meters = xml_parse_number(element_get_attribute(xml_find_child(asset, "unit"), "meter"), 1);

    const XmlElement *instance =
        xml_find_child(xml_find_child(document->root, "scene"), "instance_visual_scene");
    const XmlElement *visual_scene = collada_resolve_attribute(document, instance, "url", "visual_scene");
    visual_scene = visual_scene ? visual_scene : xml_find_descendant(document->root, "visual_scene");
    if (!visual_scene)
        reject_file("it has no <visual_scene>");
    add_node_contents(&builder, visual_scene, scene_add_node(scene, NULL, NULL, read_up_axis(asset)));
    for (size_t i = 0; i < builder.skins.count; i++) {
        PendingSkin pending = builder.skins.items[i];
        pending.holder->skin =
            collada_get_skin(document, pending.instance, pending.controller, pending.holder);
    }
    collada_add_animations(document);
}
