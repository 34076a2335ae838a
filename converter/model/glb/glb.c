#include "converter/model/glb/glb.h"

#include "converter/model/glb/animations.h"
#include "converter/model/glb/geometry.h"
#include "converter/model/glb/materials.h"

static void store_columns(const Affine *transform, double columns[16]) {
    for (int i = 0; i < 16; i++)
        columns[i] = i % 4 < 3 ? transform->m[i % 4][i / 4] : i == 15;
}

static void write_primitive(GlbOutput *output, const SourceMesh *mesh, const GlbPrimitive *primitive,
                            MaterialBinding binding) {
    Writer *writer = &output->arrays[GLB_MESHES];
    bool is_textured = binding.material && binding.material->textures[ROLE_COLOR].image;
    bool has_colors = primitive->has_colors && !(is_textured && output->scene->has_color_masks);
    write_text(writer, "{\"attributes\":{%s", primitive->attributes);
    if (has_colors)
        write_text(writer, ",\"COLOR_0\":%zu", primitive->color_accessor);
    write_text(writer, "},");
    write_bytes(writer, bytes_of(primitive->members));
    for (TextureRole role = 0; role < ROLE_COUNT; role++)
        if (binding.uv_sets[role] >= MAX_UV_SETS || !mesh->uvs[binding.uv_sets[role]])
            binding.uv_sets[role] = 0;
    if (binding.material)
        write_text(writer, ",\"material\":%zu", glb_add_material(output, &binding, has_colors));
    write_text(writer, "}");
}

// Nodes share a glTF mesh if they have the same SourceMesh and bindings.
static size_t add_mesh(GlbOutput *output, const SourceNode *node) {
    const SourceMesh *mesh = node->mesh;
    SCOPED_ARENA scratch = arena_create_infallible();
    Writer key = {.arena = scratch};
    write_bytes(&key, (Bytes){(const uint8_t *)&mesh, sizeof mesh});
    write_bytes(&key, (Bytes){(const uint8_t *)node->bindings, mesh->slot_count * sizeof(MaterialBinding)});
    size_t index;
    if (glb_find_entry(output, GLB_MESHES, key.text, key.size, &index))
        return index;
    const GlbGeometry *geometry = glb_add_geometry(output, mesh, node->skin ? node->skin->count - 1 : 0);
    Writer *writer = glb_begin_entry(output, GLB_MESHES);
    write_text(writer, "{\"primitives\":[");
    for (size_t p = 0; p < geometry->primitives.count; p++) {
        const GlbPrimitive *primitive = &geometry->primitives.items[p];
        write_text(writer, "%s", p ? "," : "");
        write_primitive(output, mesh, primitive, node->bindings[primitive->slot]);
    }
    write_text(writer, "],\"weights\":[");
    for (size_t m = 0; m < geometry->morphs.count; m++)
        glb_write_number(writer, m ? "," : "", *geometry->morphs.items[m]->weight);
    write_text(writer, "]}");
    return index;
}

static size_t add_skin(GlbOutput *output, const SourceSkin *skin) {
    SCOPED_ARENA scratch = arena_create_infallible();
    float *matrices = ARENA_ARRAY(scratch, float, 16 * skin->count);
    Writer *writer = glb_begin_entry(output, GLB_SKINS);
    write_text(writer, "{\"joints\":[");
    for (size_t j = 0; j < skin->count; j++) {
        double columns[16];
        store_columns(&skin->items[j].inverse_bind, columns);
        for (int i = 0; i < 16; i++)
            matrices[16 * j + i] = columns[i];
        write_text(writer, "%s%zu", j ? "," : "", skin->items[j].node->index);
    }
    write_text(writer, "],\"inverseBindMatrices\":%zu}", glb_add_floats(output, matrices, skin->count, 16));
    return output->counts[GLB_SKINS] - 1;
}

static size_t add_light(GlbOutput *output, const SourceLight *light) {
    static const char *const types[] = {
        [LIGHT_POINT] = "point", [LIGHT_DIRECTIONAL] = "directional", [LIGHT_SPOT] = "spot"};
    Writer *writer = glb_begin_entry(output, GLB_LIGHTS);
    double peak = rgb_peak(light->color);
    write_text(writer, "{\"type\":\"%s\"", types[light->type]);
    glb_write_number(writer, ",\"intensity\":", peak);
    glb_write_numbers(writer, ",\"color\":",
                      (double[]){light->color.r / peak, light->color.g / peak, light->color.b / peak}, 3);
    glb_write_number(writer, ",\"spot\":{\"innerConeAngle\":", light->inner_angle);
    glb_write_number(writer, ",\"outerConeAngle\":", light->outer_angle);
    write_text(writer, "}}");
    return output->counts[GLB_LIGHTS] - 1;
}

static size_t add_camera(GlbOutput *output, const SourceCamera *camera) {
    Writer *writer = glb_begin_entry(output, GLB_CAMERAS);
    if (camera->is_orthographic)
        glb_write_number(writer,
                         "{\"type\":\"orthographic\",\"orthographic\":{\"ymag\":", camera->half_height);
    else
        glb_write_number(writer,
                         "{\"type\":\"perspective\",\"perspective\":{\"yfov\":", camera->vertical_fov);
    glb_write_number(writer, ",\"znear\":", camera->near);
    glb_write_number(writer, ",\"zfar\":", camera->far);
    write_text(writer, "}}");
    return output->counts[GLB_CAMERAS] - 1;
}

static void add_node(GlbOutput *output, const SourceNode *node) {
    Writer *writer = glb_begin_entry(output, GLB_NODES);
    glb_open_object(writer, node->name);
    double columns[16];
    store_columns(&node->transform, columns);
    if (!affine_is_near(&node->transform, &AFFINE_IDENTITY, 0))
        glb_write_numbers(writer, ",\"matrix\":", columns, 16);
    for (const SourceNode *child = node->first_child; child; child = child->next_sibling)
        write_text(writer, "%s%zu%s", child == node->first_child ? ",\"children\":[" : ",", child->index,
                   child->next_sibling ? "" : "]");
    if (node->mesh && !node->is_hidden) {
        write_text(writer, ",\"mesh\":%zu", add_mesh(output, node));
        if (node->skin)
            write_text(writer, ",\"skin\":%zu", add_skin(output, node->skin));
    }
    if (node->camera)
        write_text(writer, ",\"camera\":%zu", add_camera(output, node->camera));
    if (node->light)
        write_text(writer, ",\"extensions\":{\"KHR_lights_punctual\":{\"light\":%zu}}",
                   add_light(output, node->light));
    write_text(writer, "}");
}

void glb_write_scene(SourceScene *scene) {
    GlbOutput output;
    glb_init_output(&output, scene);
    glb_mark_animated_targets(&output);
    for (size_t n = 0; n < scene->nodes.count; n++)
        add_node(&output, scene->nodes.items[n]);
    glb_add_animations(&output);
    glb_flush_output(&output);
}
