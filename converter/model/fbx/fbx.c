#include "converter/model/fbx/fbx.h"

#include "converter/model/fbx/animations.h"
#include "converter/model/fbx/geometry.h"
#include "converter/model/fbx/materials.h"
#include "converter/model/fbx/transform.h"

constexpr double MILLIMETERS_PER_INCH = 25.4;

// The values of a camera's property ApertureMode.
enum { APERTURE_BOTH, APERTURE_HORIZONTAL, APERTURE_VERTICAL, APERTURE_FOCAL_LENGTH };

// Returns the zero vector if the file does not state the axis.
static Vec3 read_axis(const FbxObject *settings, const char *axis_name, const char *sign_name) {
    double xyz[3] = {};
    uint32_t axis = to_index(fbx_get_property(settings, axis_name, -1));
    if (axis < 3)
        xyz[axis] = fbx_get_property(settings, sign_name, 1) < 0 ? -1 : 1;
    return vec3_from_doubles(xyz);
}

// Returns the transform from the file's axes to +X right, +Y up and +Z front.
static Affine read_axes(const FbxObject *settings) {
    Vec3 right = read_axis(settings, "CoordAxis", "CoordAxisSign"),
         up = read_axis(settings, "UpAxis", "UpAxisSign");
    Vec3 front = read_axis(settings, "FrontAxis", "FrontAxisSign");
    if (vec3_dot(vec3_cross(right, up), front) == 0) {
        up = vec3_length(up) > 0 ? up : (Vec3){0, 1, 0};
        right = up.x == 0 ? (Vec3){1, 0, 0} : (Vec3){0, -up.x, 0};
        front = vec3_cross(right, up);
    }
    Affine to_file = affine_from_columns(right, up, front, (Vec3){});
    return affine_inverse(&to_file);
}

// A LodGroup's children are one model at decreasing levels of detail. Blender's objects do not inherit
// visibility, and a hidden armature often has visible meshes.
static void add_child_nodes(FbxDocument *document, const FbxObject *parent, SourceNode *parent_node,
                            bool is_parent_invisible, bool is_coarse_level) {
    bool is_lod_group = fbx_is_class(parent, "Model", "LodGroup");
    size_t position = 0;
    for (FbxObject *model; (model = fbx_find_next_object(parent, "Model", NULL, &position));) {
        if (model->converted)
            continue;
        FbxTransform *transform = model->converted = ARENA_ARRAY(document->scene->arena, FbxTransform, 1);
        *transform = fbx_read_transform(model, parent->converted);
        SourceNode *node = transform->node =
            scene_add_node(document->scene, parent_node, model->name, fbx_evaluate_transform(transform));
        node->evaluate = fbx_evaluate_transform;
        node->parameters = transform;
        bool inherits =
            !document->is_from_blender && fbx_get_property(model, "Visibility Inheritance", 1) != 0;
        bool is_invisible =
            fbx_get_property(model, "Visibility", 1) == 0 || (inherits && is_parent_invisible);
        node->is_hidden = is_invisible || is_coarse_level || fbx_get_property(model, "Show", 1) == 0;
        add_child_nodes(document, model, node, is_invisible, is_coarse_level);
        is_coarse_level |= is_lod_group;
    }
}

static MaterialBinding bind_material(const SourceMaterial *material, const FbxMesh *mesh) {
    MaterialBinding binding = {.material = material};
    for (TextureRole role = 0; role < ROLE_COUNT; role++)
        for (int set = MAX_UV_SETS - 1; set >= 0; set--) {
            const char *name = material->textures[role].uv_name;
            if (name && *name && bytes_equal_string(mesh->uv_names[set], name))
                binding.uv_sets[role] = set;
        }
    return binding;
}

// A slot is an index among the materials that are connected to the model. One past them uses the first.
static void attach_mesh(FbxDocument *document, const FbxObject *model, FbxObject *geometry,
                        SourceNode *node) {
    FbxMesh *mesh = fbx_get_mesh(document, geometry);
    MaterialBinding *bindings = ARENA_ZEROED(document->scene->arena, MaterialBinding, mesh->mesh.slot_count);
    for (size_t slot = 0, position = 0; slot < mesh->mesh.slot_count; slot++) {
        FbxObject *material = fbx_find_next_object(model, "Material", NULL, &position);
        bindings[slot] = material ? bind_material(fbx_get_material(document, material), mesh) : bindings[0];
    }
    Affine geometric = fbx_read_geometric_transform(model);
    scene_attach_mesh(document->scene, node, geometric, &mesh->mesh, bindings)->skin =
        fbx_get_skin(document, mesh, node, geometric);
}

// An FBX light points along -Y. Its cone angles are full angles, and its intensity is a percentage.
static void attach_light(FbxDocument *document, const FbxObject *attribute, SourceNode *node) {
    if (fbx_get_property(attribute, "CastLightOnObject", 1) == 0)
        return;
    double color[3], type = fbx_get_property(attribute, "LightType", 0);
    fbx_get_vector_property(attribute, "Color", 1, color);
    SourceLight light = {.type = type == 1   ? LIGHT_DIRECTIONAL
                                 : type == 2 ? LIGHT_SPOT
                                             : LIGHT_POINT,
                         .color = rgb_scale(decode_color(color, document->is_from_blender),
                                            fbx_get_property(attribute, "Intensity", 100) / 100),
                         .inner_angle = radians(fbx_get_property(attribute, "InnerAngle", 0)) / 2,
                         .outer_angle = radians(fbx_get_property(attribute, "OuterAngle", 45)) / 2};
    scene_add_attachment(document->scene, node, affine_rotation((Vec3){-90, 0, 0}))->light =
        arena_copy(document->scene->arena, &light, 1, sizeof light);
}

static double read_vertical_fov(const FbxObject *attribute) {
    double mode = fbx_get_property(attribute, "ApertureMode", APERTURE_VERTICAL);
    double fov =
        radians(fbx_get_property(attribute, mode == APERTURE_BOTH ? "FieldOfViewY" : "FieldOfView", 0));
    if (mode != APERTURE_HORIZONTAL && mode != APERTURE_FOCAL_LENGTH)
        return fov;
    double film_width = fbx_get_property(attribute, "FilmWidth", 0.816);
    double half_width = mode == APERTURE_HORIZONTAL ? tan(fov / 2)
                                                    : film_width * MILLIMETERS_PER_INCH / 2 /
                                                          fbx_get_property(attribute, "FocalLength", 35);
    // With AspectRatioMode 0, the aspect is a window's size, and does not describe the film.
    double aspect = film_width / fbx_get_property(attribute, "FilmHeight", 0.612);
    if (fbx_get_property(attribute, "AspectRatioMode", 0) != 0)
        aspect = fbx_get_property(attribute, "AspectWidth", aspect) /
                 fbx_get_property(attribute, "AspectHeight", 1);
    return 2 * atan(half_width / aspect);
}

// An FBX camera looks along +X.
static void attach_camera(FbxDocument *document, const FbxObject *attribute, SourceNode *node) {
    SourceCamera camera = {.is_orthographic = fbx_get_property(attribute, "CameraProjectionType", 0) == 1,
                           .vertical_fov = read_vertical_fov(attribute),
                           .near = fbx_get_property(attribute, "NearPlane", 0),
                           .far = fbx_get_property(attribute, "FarPlane", 0)};
    scene_add_attachment(document->scene, node, affine_rotation((Vec3){0, -90, 0}))->camera =
        arena_copy(document->scene->arena, &camera, 1, sizeof camera);
}

static void attach_contents(FbxDocument *document, const FbxObject *model) {
    SourceNode *node = ((FbxTransform *)model->converted)->node;
    for (size_t i = 0; i < model->children.count; i++) {
        FbxObject *child = model->children.items[i].object;
        if (fbx_is_class(child, "Geometry", "Mesh") || fbx_is_class(child, "Geometry", "Line"))
            attach_mesh(document, model, child, node);
        else if (fbx_is_class(child, "NodeAttribute", "Light"))
            attach_light(document, child, node);
        else if (fbx_is_class(child, "NodeAttribute", "Camera"))
            attach_camera(document, child, node);
        // NURBS curves are the controls of rigs, which no renderer draws.
        else if (fbx_is_class(child, "Geometry", NULL) && !fbx_is_class(child, "Geometry", "NurbsCurve") &&
                 !node->is_hidden)
            scene_add_warning(
                document->scene, "unsupported-geometry",
                "the FBX object \"%.80s\" is a %.*s, which is not drawn; convert it to polygons", model->name,
                (int)MIN(child->subclass.size, 40), child->subclass.data);
    }
}

void fbx_read_scene(Bytes file, SourceScene *scene) {
    FbxDocument document;
    fbx_read_objects(file, scene, &document);
    scene->has_color_masks = true; // as game engines import FBX
    scene->meters = fbx_get_property(&document.settings, "UnitScaleFactor", 1) / 100;
    add_child_nodes(&document, &document.root,
                    scene_add_node(scene, NULL, NULL, read_axes(&document.settings)), false, false);
    fbx_add_embedded_images(&document);
    for (size_t i = 0; i < document.objects.count; i++)
        if (fbx_is_class(document.objects.items[i], "Model", NULL) && document.objects.items[i]->converted)
            attach_contents(&document, document.objects.items[i]);
    fbx_add_animations(&document);
}
