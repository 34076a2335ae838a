// What reshaped geometry is cached by. A mesh that is in the cache goes by its MeshKey, as for its BVH. Any
// other lasts only for the request, and so goes by its content.
#include "api/scene/loader.h"

bool loader_key_digest(Loader *loader, Digest *digest) {
    *digest = digest_of(loader->key.bytes, loader->key.size);
    loader->key.size = 0;
    return !arena_failed(loader->reader.arena) || loader_interrupted(loader);
}

static Digest digest_of_array(const void *items, size_t size) {
    return items ? digest_of(items, size) : (Digest){};
}

static Digest digest_of_content(const Mesh *mesh) {
    size_t floats = mesh->vertex_count * sizeof(float);
    const Digest arrays[] = {
        digest_of(&mesh->mode, sizeof mesh->mode),
        digest_of_array(mesh->given_indices,
                        sizeof(uint32_t) * mesh->primitive_count * mesh_corners(mesh->mode)),
        digest_of_array(mesh->same_polygon, mesh->primitive_count),
        digest_of_array(mesh->positions, 3 * floats),
        digest_of_array(mesh->normals, 3 * floats),
        digest_of_array(mesh->uvs[0], 2 * floats),
        digest_of_array(mesh->uvs[1], 2 * floats),
        digest_of_array(mesh->colors, 4 * floats),
    };
    return digest_of(arrays, sizeof arrays);
}

static bool spell_mesh(Loader *loader, const Mesh *mesh) {
    MeshKey key = mesh_key(mesh);
    loader_key_add(loader, (bool[]){key.stamp != 0, mesh->details != NULL}, 2 * sizeof(bool));
    if (key.stamp) {
        loader_key_add(loader, &key, sizeof key);
        return true;
    }
    const void **slot = memo_slot(&loader->digests, &mesh, sizeof(const Mesh *));
    if (slot && !*slot) {
        Digest digest = digest_of_content(mesh);
        *slot = arena_copy(loader->reader.arena, &digest, 1, sizeof digest);
    }
    if (!slot || !*slot)
        return false;
    loader_key_add(loader, *slot, sizeof(Digest));
    return true;
}

bool model_identify(Loader *loader, const Model *model, Digest *identity) {
    const void **slot = memo_slot(&loader->digests, &model, sizeof(const Model *));
    if (!slot)
        return loader_interrupted(loader);
    if (*slot) {
        *identity = *(const Digest *)*slot;
        return true;
    }
    loader_key_add(loader, "parts", sizeof "parts");
    for (size_t i = 0; i < model->part_count; i++) {
        if (is_cancelled(loader->work) || !spell_mesh(loader, model->parts[i].mesh))
            return loader_interrupted(loader);
        loader_key_add(loader, &model->parts[i].to_model, sizeof(Affine));
    }
    if (!loader_key_digest(loader, identity))
        return false;
    *slot = arena_copy(loader->reader.arena, identity, 1, sizeof *identity);
    return true;
}
