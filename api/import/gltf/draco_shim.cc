// libdraco takes no allocator, and sizes its arrays by counts in the data. So this file replaces operator
// new: while a thread decodes, its memory comes from an arena, up to an allowance, and each allocation is a
// chance to stop. At all other times it is malloc.
#include <draco/compression/decode.h>

#include <cstdlib>
#include <new>

extern "C" {
#include "api/import/gltf/draco_shim.h"
}

namespace {

struct Heap {
    const TaskContext *work;
    Arena *arena;
    size_t allowance;
    bool exceeded;
};

thread_local Heap *thread_heap;

void *allocate(size_t size) noexcept {
    Heap *heap = thread_heap;
    if (!heap)
        return std::malloc(size ? size : 1);
    heap->exceeded |= size > heap->allowance;
    if (heap->exceeded || is_cancelled(heap->work))
        return nullptr;
    heap->allowance -= size;
    return arena_alloc(heap->arena, size, 1);
}

void *allocate_or_throw(size_t size) {
    void *memory = allocate(size);
    return memory ? memory : throw std::bad_alloc();
}

void release(void *memory) noexcept {
    if (!thread_heap)
        std::free(memory);
}

bool component_of(draco::DataType type, Component *component) {
    static const std::pair<draco::DataType, Component> pairs[] = {
        {draco::DT_INT8, COMPONENT_INT8},     {draco::DT_UINT8, COMPONENT_UINT8},
        {draco::DT_INT16, COMPONENT_INT16},   {draco::DT_UINT16, COMPONENT_UINT16},
        {draco::DT_UINT32, COMPONENT_UINT32}, {draco::DT_FLOAT32, COMPONENT_FLOAT}};
    for (const auto &pair : pairs)
        if (pair.first == type) {
            *component = pair.second;
            return true;
        }
    return false;
}

bool copy_attribute(const draco::PointAttribute &attribute, uint32_t count, Arena *arena, Elements *out) {
    if (!component_of(attribute.data_type(), &out->component) || !attribute.buffer() ||
        (!attribute.is_mapping_identity() && attribute.indices_map_size() < count))
        return false;
    size_t size = attribute.num_components() * component_size(out->component);
    auto *data = static_cast<uint8_t *>(arena_alloc(arena, count, size));
    if (!data || !size)
        return false;
    size_t value_count = attribute.buffer()->data_size() / size;
    for (uint32_t i = 0; i < count; i++) {
        size_t value = attribute.mapped_index(draco::PointIndex(i)).value();
        if (value >= value_count)
            return false;
        memcpy(data + i * size, attribute.buffer()->data() + value * size, size);
    }
    *out = Elements{data, count, size, out->component, attribute.num_components(), out->normalized};
    return true;
}

bool copy_faces(const draco::Mesh &mesh, Arena *arena, Elements *out) {
    size_t count = size_t{3} * mesh.num_faces();
    const void *first = count ? &mesh.face(draco::FaceIndex(0)) : nullptr;
    static_assert(sizeof(draco::Mesh::Face) == 3 * sizeof(uint32_t));
    auto *data = static_cast<const uint8_t *>(arena_copy(arena, first, count, sizeof(uint32_t)));
    *out = Elements{data, count, sizeof(uint32_t), COMPONENT_UINT32, 1, false};
    return data != nullptr;
}

DracoResult decode(Bytes data, Arena *arena, const DracoAttribute *attributes, size_t attribute_count,
                   Elements *indices) {
    draco::DecoderBuffer buffer;
    buffer.Init(reinterpret_cast<const char *>(data.data), data.size);
    draco::Mesh mesh;
    if (!draco::Decoder().DecodeBufferToGeometry(&buffer, &mesh).ok() || !copy_faces(mesh, arena, indices))
        return DRACO_DAMAGED;
    for (size_t i = 0; i < attribute_count; i++) {
        const draco::PointAttribute *attribute = mesh.GetAttributeByUniqueId(attributes[i].id);
        if (!attribute)
            return DRACO_LACKS_ATTRIBUTE;
        if (!copy_attribute(*attribute, mesh.num_points(), arena, attributes[i].elements))
            return DRACO_DAMAGED;
    }
    return DRACO_DECODED;
}

} // namespace

void *operator new(size_t size) { return allocate_or_throw(size); }
void *operator new[](size_t size) { return allocate_or_throw(size); }
void *operator new(size_t size, const std::nothrow_t &) noexcept { return allocate(size); }
void *operator new[](size_t size, const std::nothrow_t &) noexcept { return allocate(size); }
void operator delete(void *memory) noexcept { release(memory); }
void operator delete[](void *memory) noexcept { release(memory); }
void operator delete(void *memory, size_t) noexcept { release(memory); }
void operator delete[](void *memory, size_t) noexcept { release(memory); }

DracoResult draco_decode(Bytes data, size_t allowance, const TaskContext *work,
                         const DracoAttribute *attributes, size_t attribute_count, Elements *indices) {
    Heap heap = {work, arena_create_beside(work->arena), allowance, false};
    if (!heap.arena)
        return DRACO_INTERRUPTED;
    DracoResult result;
    thread_heap = &heap;
    try {
        result = decode(data, work->arena, attributes, attribute_count, indices);
    } catch (const std::exception &) {
        result = heap.exceeded ? DRACO_TOO_LARGE : DRACO_DAMAGED;
    }
    thread_heap = nullptr;
    bool interrupted = arena_failed(heap.arena) || arena_failed(work->arena) || is_cancelled(work);
    arena_destroy(heap.arena);
    return interrupted ? DRACO_INTERRUPTED : result;
}
