// assimp opens files that a model names, and crashes or hangs on damaged input, which the sandbox contains.
#include "converter/model/assimp.h"

#include <assimp/cimport.h>
#include <assimp/config.h>
#include <assimp/material.h>
#include <assimp/scene.h>
#include <stdlib.h>

constexpr double DEFAULT_TICKS_PER_SECOND = 30;

// The parameters of an animated node.
typedef struct NodePose {
    double translation[3], rotation[4], scale[3]; // the rotation is a quaternion (x, y, z, w)
} NodePose;

typedef struct AssimpReader {
    const struct aiScene *input;
    SourceScene *scene;
    const ObjectDescription *objects;
    size_t object_count;
    SourceMesh **meshes; // by index; NULL until a node uses it
    MaterialBinding *bindings;
    Memo nodes_by_name;
} AssimpReader;

static const char *copy_string(const AssimpReader *reader, const struct aiString *string) {
    return bytes_copy_string(reader->scene->arena, bytes_of(string->data));
}

static SourceTexture read_texture(const AssimpReader *reader, const struct aiMaterial *material,
                                  enum aiTextureType type, uint8_t *uv_set) {
    SourceTexture texture = SOURCE_TEXTURE_DEFAULT;
    struct aiString path;
    unsigned set = 0;
    enum aiTextureMapMode modes[3] = {};
    if (aiGetMaterialTexture(material, type, 0, &path, NULL, &set, NULL, NULL, modes, NULL) !=
        aiReturn_SUCCESS)
        return texture;
    *uv_set = set;
    size_t index = path.data[0] == '*' ? strtoul(path.data + 1, NULL, 10) : SIZE_MAX;
    const struct aiTexture *embedded =
        index < reader->input->mNumTextures ? reader->input->mTextures[index] : NULL;
    Bytes content = embedded && !embedded->mHeight
                        ? (Bytes){(const uint8_t *)embedded->pcData, embedded->mWidth}
                        : (Bytes){};
    texture.image = scene_add_image(reader->scene, copy_string(reader, &path), content);

    // assimp translates, rotates about the centre of the image, and then scales.
    struct aiUVTransform transform = {.mScaling = {1, 1}};
    aiGetMaterialFloatArray(material, AI_MATKEY_UVTRANSFORM(type, 0), (float *)&transform, &(unsigned){5});
    double cosine = cos(transform.mRotation), sine = sin(transform.mRotation);
    double u = transform.mTranslation.x - 0.5, v = transform.mTranslation.y - 0.5;
    texture.rotation = transform.mRotation;
    texture.scale[0] = transform.mScaling.x, texture.scale[1] = transform.mScaling.y;
    texture.offset[0] = texture.scale[0] * (cosine * u - sine * v + 0.5);
    texture.offset[1] = texture.scale[1] * (sine * u + cosine * v + 0.5);
    for (int i = 0; i < 2; i++)
        texture.wrap[i] = modes[i] == aiTextureMapMode_Wrap     ? WRAP_REPEAT
                          : modes[i] == aiTextureMapMode_Mirror ? WRAP_MIRROR
                                                                : WRAP_CLAMP;
    return texture;
}

static double get_number(const struct aiMaterial *material, const char *key, unsigned type, unsigned index,
                         float fallback) {
    aiGetMaterialFloatArray(material, key, type, index, &fallback, NULL);
    return fallback;
}

static MaterialBinding read_material(const AssimpReader *reader, const struct aiMaterial *input) {
    static const enum aiTextureType types[ROLE_COUNT] = {[ROLE_COLOR] = aiTextureType_DIFFUSE,
                                                         [ROLE_OPACITY] = aiTextureType_OPACITY,
                                                         [ROLE_EMISSIVE] = aiTextureType_EMISSIVE,
                                                         [ROLE_NORMAL] = aiTextureType_NORMALS,
                                                         [ROLE_BUMP] = aiTextureType_HEIGHT};
    struct aiString name = {};
    aiGetMaterialString(input, AI_MATKEY_NAME, &name);
    // assimp invents these for faces without a material.
    if (strcmp(name.data, "%%%DEFAULT") == 0 || strcmp(name.data, AI_DEFAULT_MATERIAL_NAME) == 0)
        return (MaterialBinding){};
    SourceMaterial *material = scene_add_material(reader->scene, copy_string(reader, &name));
    MaterialBinding binding = {.material = material};
    struct aiColor4D diffuse = {}, emissive = {};
    material->has_color = aiGetMaterialColor(input, AI_MATKEY_COLOR_DIFFUSE, &diffuse) == aiReturn_SUCCESS;
    aiGetMaterialColor(input, AI_MATKEY_COLOR_EMISSIVE, &emissive);
    material->color = decode_color((double[]){diffuse.r, diffuse.g, diffuse.b}, false);
    material->emissive = decode_color((double[]){emissive.r, emissive.g, emissive.b}, false);
    material->opacity = get_number(input, AI_MATKEY_OPACITY, 1);
    material_set_shininess(material, get_number(input, AI_MATKEY_SHININESS, 0));
    for (TextureRole role = 0; role < ROLE_COUNT; role++) {
        uint8_t uv_set = 0;
        SourceTexture texture =
            types[role] ? read_texture(reader, input, types[role], &uv_set) : (SourceTexture){};
        TextureRole actual_role = texture.image && role == ROLE_BUMP ? guess_bump_role(texture.image) : role;
        if (texture.image)
            material->textures[actual_role] = texture, binding.uv_sets[actual_role] = uv_set;
    }
    return binding;
}

// Returns the first `width` of the `stride` floats of each corner's vertex; NULL if `values` is NULL.
static float *gather_corners(const SourceMesh *mesh, const void *values, size_t stride, size_t width,
                             Arena *arena) {
    size_t corner_count = mesh->face_starts[mesh->face_count];
    float *result = values ? ARENA_ARRAY(arena, float, corner_count *width) : NULL;
    for (size_t corner = 0; result && corner < corner_count; corner++)
        memcpy(result + corner * width, (const float *)values + mesh->corner_points[corner] * stride,
               width * sizeof(float));
    return result;
}

static SourceMesh *read_mesh(const struct aiMesh *input, Arena *arena) {
    Vec3 *points = ARENA_ARRAY(arena, Vec3, input->mNumVertices);
    for (size_t v = 0; v < input->mNumVertices; v++)
        points[v] = (Vec3){input->mVertices[v].x, input->mVertices[v].y, input->mVertices[v].z};
    uint32_t *starts = ARENA_ZEROED(arena, uint32_t, input->mNumFaces + (size_t)1);
    for (size_t face = 0; face < input->mNumFaces; face++)
        starts[face + 1] = starts[face] + input->mFaces[face].mNumIndices;
    uint32_t *corners = ARENA_ARRAY(arena, uint32_t, starts[input->mNumFaces]);
    for (size_t face = 0; face < input->mNumFaces; face++)
        memcpy(corners + starts[face], input->mFaces[face].mIndices,
               input->mFaces[face].mNumIndices * sizeof *corners);
    SourceMesh mesh = {.points = points,
                       .point_count = input->mNumVertices,
                       .face_count = input->mNumFaces,
                       .face_starts = starts,
                       .corner_points = corners,
                       .slot_count = 1};
    mesh.normals = gather_corners(&mesh, input->mNormals, 3, 3, arena);
    mesh.colors = gather_corners(&mesh, input->mColors[0], 4, 3, arena);
    for (int set = 0; set < MAX_UV_SETS; set++)
        mesh.uvs[set] = gather_corners(&mesh, input->mTextureCoords[set], 3, 2, arena);
    return arena_copy(arena, &mesh, 1, sizeof mesh);
}

static void attach_mesh(AssimpReader *reader, SourceNode *node, size_t index) {
    const struct aiMesh *input = reader->input->mMeshes[index];
    if (!reader->meshes[index])
        reader->meshes[index] = read_mesh(input, reader->scene->arena);
    size_t object = strtoul(input->mName.data, NULL, 10);
    if (object < reader->object_count) {
        node->is_hidden = reader->objects[object].is_hidden;
        if (!node->name || strncmp(node->name, "3DSMesh_", strlen("3DSMesh_")) == 0)
            node->name = reader->objects[object].name;
    }
    scene_attach_mesh(reader->scene, node, AFFINE_IDENTITY, reader->meshes[index],
                      &reader->bindings[input->mMaterialIndex]);
}

static Affine read_matrix(const struct aiMatrix4x4 *m) {
    return (Affine){
        {{m->a1, m->a2, m->a3, m->a4}, {m->b1, m->b2, m->b3, m->b4}, {m->c1, m->c2, m->c3, m->c4}}};
}

static void add_node(AssimpReader *reader, const struct aiNode *input, SourceNode *parent) {
    // assimp's own names are in angle brackets, and a 3DS file calls its groups "$$$DUMMY".
    bool has_name = input->mName.data[0] != '<' && input->mName.data[0] != '$';
    SourceNode *node =
        scene_add_node(reader->scene, parent, has_name ? copy_string(reader, &input->mName) : NULL,
                       read_matrix(&input->mTransformation));
    memo_put(&reader->nodes_by_name, input->mName.data, input->mName.length, node);
    for (size_t i = 0; i < input->mNumMeshes; i++)
        attach_mesh(reader, node, input->mMeshes[i]);
    for (size_t i = 0; i < input->mNumChildren; i++)
        add_node(reader, input->mChildren[i], node);
}

static Affine evaluate_pose(const void *parameters) {
    const NodePose *pose = parameters;
    const double *q = pose->rotation, *s = pose->scale, *t = pose->translation;
    struct aiQuaternion rotation = {q[3], q[0], q[1], q[2]};
    struct aiMatrix4x4 matrix;
    aiQuaternionNormalize(&rotation);
    aiMatrix4FromScalingQuaternionPosition(&matrix, &(struct aiVector3D){s[0], s[1], s[2]}, &rotation,
                                           &(struct aiVector3D){t[0], t[1], t[2]});
    return read_matrix(&matrix);
}

// Each of the `key_count` keys is a time in ticks, followed by `width` floats, and has `key_size` bytes.
typedef struct KeyArray {
    const void *keys;
    size_t key_count, key_size, width;
} KeyArray;

// A quaternion key is stored as (w, x, y, z), and takes the sign that is nearer to the key before it.
static void add_curves(KeyArray array, double ticks_per_second, SourceChannel channel, Arena *arena,
                       SourceAnimation *animation) {
    size_t width = array.width;
    double *times = ARENA_ARRAY(arena, double, array.key_count);
    double *values = ARENA_ARRAY(arena, double, array.key_count *width);
    for (size_t k = 0; k < array.key_count; k++) {
        const struct aiVectorKey *key = (const void *)((const char *)array.keys + k * array.key_size);
        const float *stored = (const float *)((const char *)key + offsetof(struct aiVectorKey, mValue));
        double *value = values + k * width, dot = 0;
        times[k] = key->mTime / ticks_per_second;
        for (size_t i = 0; i < width; i++) {
            value[i] = stored[width == 4 ? (i + 1) % 4 : i];
            dot += k > 0 && width == 4 ? value[i] * values[(k - 1) * width + i] : 0;
        }
        for (size_t i = 0; dot < 0 && i < width; i++)
            value[i] = -value[i];
    }
    for (size_t i = 0; array.key_count && i < width; i++, channel.target++) {
        *channel.target = values[i];
        channel.curve = (Curve){array.key_count, width, times, values + i, .is_matrix_entry = true};
        LIST_APPEND(arena, &animation->channels, channel);
    }
}

static void add_animation(AssimpReader *reader, const struct aiAnimation *input) {
    Arena *arena = reader->scene->arena;
    SourceAnimation animation = {};
    double rate = input->mTicksPerSecond > 0 ? input->mTicksPerSecond : DEFAULT_TICKS_PER_SECOND;
    for (size_t c = 0; c < input->mNumChannels; c++) {
        const struct aiNodeAnim *keys = input->mChannels[c];
        SourceNode *node = memo_get(&reader->nodes_by_name, keys->mNodeName.data, keys->mNodeName.length);
        if (!node || node->evaluate)
            continue;
        NodePose *pose =
            arena_copy(arena, &(NodePose){.rotation[3] = 1, .scale = {1, 1, 1}}, 1, sizeof *pose);
        node->evaluate = evaluate_pose;
        node->parameters = pose;
        add_curves((KeyArray){keys->mPositionKeys, keys->mNumPositionKeys, sizeof(struct aiVectorKey), 3},
                   rate, (SourceChannel){.owner = pose, .target = pose->translation}, arena, &animation);
        add_curves((KeyArray){keys->mRotationKeys, keys->mNumRotationKeys, sizeof(struct aiQuatKey), 4}, rate,
                   (SourceChannel){.owner = pose, .target = pose->rotation}, arena, &animation);
        add_curves((KeyArray){keys->mScalingKeys, keys->mNumScalingKeys, sizeof(struct aiVectorKey), 3}, rate,
                   (SourceChannel){.owner = pose, .target = pose->scale}, arena, &animation);
    }
    LIST_APPEND(arena, &reader->scene->animations, animation);
}

void assimp_read_scene(Bytes file, const char *format, const ObjectDescription *objects, size_t object_count,
                       SourceScene *scene) {
    struct aiPropertyStore *settings = aiCreatePropertyStore();
    aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_NO_SKELETON_MESHES, 1);

    const struct aiScene *input =
        aiImportFileFromMemoryWithProperties((const char *)file.data, file.size, 0, format, settings);
    if (!input)
        reject_file("%s", aiGetErrorString());
    AssimpReader reader = {input,
                           scene,
                           objects,
                           object_count,
                           ARENA_ZEROED(scene->arena, SourceMesh *, input->mNumMeshes),
                           ARENA_ARRAY(scene->arena, MaterialBinding, input->mNumMaterials),
                           {.arena = scene->arena}};
    for (size_t i = 0; i < input->mNumMaterials; i++)
        reader.bindings[i] = read_material(&reader, input->mMaterials[i]);
    add_node(&reader, input->mRootNode, NULL);
    // A 3DS object without a keyframe node is in no node of assimp's, and has world coordinates.
    for (size_t i = 0; i < input->mNumMeshes; i++)
        if (!reader.meshes[i])
            attach_mesh(&reader, scene_add_node(scene, scene->nodes.items[0], NULL, AFFINE_IDENTITY), i);
    if (input->mNumAnimations)
        add_animation(&reader, input->mAnimations[0]);
}
