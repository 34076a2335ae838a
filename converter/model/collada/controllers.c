#include "converter/model/collada/controllers.h"

static void read_weights(ColladaDocument *document, const XmlElement *skin, SourceMesh *mesh) {
    SCOPED_ARENA scratch = arena_create_infallible();
    const XmlElement *table = xml_find_child(skin, "vertex_weights");
    const XmlElement *weight_input = collada_find_input(table, "WEIGHT");
    const ColladaSource *weights = collada_get_source(document, weight_input);
    size_t point_count, index_count, stride = collada_get_index_stride(table), next = 0;
    size_t joint_offset = collada_get_offset(collada_find_input(table, "JOINT"));
    size_t weight_offset = collada_get_offset(weight_input);
    const double *counts =
        parse_numbers(scratch, element_get_text(xml_find_child(table, "vcount")), ' ', &point_count);
    const double *indices =
        parse_numbers(scratch, element_get_text(xml_find_child(table, "v")), ' ', &index_count);
    for (size_t point = 0; weights->numbers && point < point_count; point++)
        for (size_t i = 0; i < to_index(counts[point]) && next + stride <= index_count; i++, next += stride) {
            // The joint -1 is the bind shape itself, which is the skin's last joint.
            size_t weight = to_index(indices[next + weight_offset]);
            if (weight < weights->count)
                LIST_APPEND(document->scene->arena, &mesh->weights,
                            (SkinWeight){point, to_index(indices[next + joint_offset]),
                                         weights->numbers[weight * weights->stride]});
        }
}

static void read_morphs(ColladaDocument *document, const XmlElement *morph, SourceMesh *mesh) {
    const XmlElement *targets = xml_find_child(morph, "targets");
    const ColladaSource *ids = collada_get_source(document, collada_find_input(targets, "MORPH_TARGET"));
    const ColladaSource *weights = collada_get_source(document, collada_find_input(targets, "MORPH_WEIGHT"));
    bool is_relative = bytes_equal_string(element_get_attribute(morph, "method"), "RELATIVE");
    for (size_t t = 0; ids->names && weights->numbers && t < MIN(ids->count, weights->count); t++) {
        size_t count;
        const Vec3 *points =
            collada_read_points(document, collada_find_element(document, "geometry", ids->names[t]), &count);
        count = MIN(count, mesh->point_count);
        Vec3 *offsets = ARENA_ARRAY(document->scene->arena, Vec3, count);
        for (size_t i = 0; i < count; i++)
            offsets[i] = is_relative ? points[i] : vec3_sub(points[i], mesh->points[i]);
        LIST_APPEND(document->scene->arena, &mesh->morphs,
                    (SourceMorph){offsets, NULL, count, &weights->numbers[t * weights->stride]});
    }
}

// The source of a skin is a geometry or a morph controller, and that of a morph is a geometry.
ColladaMesh *collada_get_controlled_mesh(ColladaDocument *document, XmlElement *controller) {
    if (controller->converted)
        return controller->converted;
    const XmlElement *skin = xml_find_child(controller, "skin");
    const XmlElement *inner =
        skin ? collada_resolve_attribute(document, skin, "source", "controller") : controller;
    XmlElement *morph = xml_find_child(inner, "morph");
    XmlElement *geometry = collada_resolve_attribute(document, morph ? morph : skin, "source", "geometry");
    const ColladaMesh *base = geometry ? collada_get_mesh(document, geometry) : NULL;
    if (!base)
        return NULL;
    ColladaMesh *result = controller->converted = arena_copy(document->scene->arena, base, 1, sizeof *base);
    result->mesh.is_measured = false;
    read_weights(document, skin, &result->mesh);
    if (morph) {
        read_morphs(document, morph, &result->mesh);
        morph->converted = &result->mesh;
    }
    return result;
}

// Adds the nodes under `root` to `nodes`, under their attribute `attribute`.
static void index_nodes(const XmlElement *root, const char *attribute, Memo *nodes) {
    for (const XmlElement *element = root; element; element = xml_get_next_descendant(element, root)) {
        if (!xml_has_name(element, "node") || !element->converted)
            continue;
        Bytes key = element_get_attribute(element, attribute);
        memo_put(nodes, key.data, key.size, element->converted);
    }
}

// A joint is named by its sid under a <skeleton>. Exporters also use its id or name, and omit the skeleton.
static const SourceNode *find_joint(ColladaDocument *document, Memo *skeleton_nodes, Bytes name) {
    const SourceNode *node = memo_get(skeleton_nodes, name.data, name.size);
    const XmlElement *element = node ? NULL : collada_find_element(document, "node", name);
    if (node || (element && element->converted))
        return node ? node : element->converted;
    if (!document->nodes_by_name.table) {
        index_nodes(document->root, "sid", &document->nodes_by_name);
        index_nodes(document->root, "name", &document->nodes_by_name);
    }
    return memo_get(&document->nodes_by_name, name.data, name.size);
}

// The matrix leads to the scene's space. Blender from 2.80 on writes it relative to the mesh's parent.
static Affine read_bind_shape(ColladaDocument *document, const XmlElement *skin, const SourceNode *holder) {
    const XmlElement *element = xml_find_child(skin, "bind_shape_matrix");
    Affine matrix = element_get_text(element).size
                        ? collada_make_affine(collada_read_numbers(document, element, 16, 0))
                        : AFFINE_IDENTITY;
    bool is_relative = collada_get_tool_version(document, "Blender ") >= 2.8;
    return is_relative ? affine_compose(scene_get_file_transform(document->scene, holder), matrix) : matrix;
}

const SourceSkin *collada_get_skin(ColladaDocument *document, const XmlElement *instance,
                                   const XmlElement *controller, const SourceNode *holder) {
    const XmlElement *element = xml_find_child(controller, "skin"),
                     *joints = xml_find_child(element, "joints");
    if (!element)
        return NULL;
    SCOPED_ARENA scratch = arena_create_infallible();
    Memo skeleton_nodes = {.arena = scratch};
    XML_EACH_CHILD (skeleton, instance, "skeleton")
        index_nodes(collada_find_element(document, "node", element_get_text(skeleton)), "sid",
                    &skeleton_nodes);
    SourceJoint bind_shape = {document->scene->nodes.items[0], read_bind_shape(document, element, holder)};
    const ColladaSource *names = collada_get_source(document, collada_find_input(joints, "JOINT"));
    const ColladaSource *matrices =
        collada_get_source(document, collada_find_input(joints, "INV_BIND_MATRIX"));
    SourceSkin *skin = ARENA_ZEROED(document->scene->arena, SourceSkin, 1);
    for (size_t j = 0; names->names && j < names->count; j++) {
        SourceJoint joint = {find_joint(document, &skeleton_nodes, names->names[j]), bind_shape.inverse_bind};
        if (matrices->numbers && 16 * (j + 1) <= matrices->count * matrices->stride)
            joint.inverse_bind =
                affine_compose(collada_make_affine(matrices->numbers + 16 * j), joint.inverse_bind);
        if (!joint.node)
            scene_add_warning(
                document->scene, "missing-joint",
                "the COLLADA controller \"%.80s\" names joints that the scene lacks; their vertices "
                "stay in the bind pose",
                collada_get_name(document, controller));
        LIST_APPEND(document->scene->arena, skin, joint.node ? joint : bind_shape);
    }
    LIST_APPEND(document->scene->arena, skin, bind_shape);
    return skin;
}
