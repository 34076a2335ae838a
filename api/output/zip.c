// The records are those of PKWARE's APPNOTE 6.3, section 4.3. libzip would build the archive on the heap,
// outside the memory budget.
#include "api/output/zip.h"

#include "renderer/base/vec.h"
#include "renderer/image/deflate.h"
#include "renderer/image/mark.h"

#include <isa-l/crc.h>

enum { LOCAL_SIZE = 30, CENTRAL_SIZE = 46, FAR_OFFSET_SIZE = 12, ENDS_SIZE = 56 + 20 + 22 + MARK_ZIP_SIZE };
enum { VERSION_PLAIN = 20, VERSION_ZIP64 = 45, METHOD_DEFLATE = 8, FIRST_OF_1980 = 1 << 5 | 1 };

static bool deflate_file(Bytes *file, const TaskContext *work) {
    Deflater *deflater = ARENA_ARRAY(work->arena, Deflater, 1);
    uint8_t *deflated = ARENA_ARRAY(work->arena, uint8_t, deflated_bound(file->size));
    *file =
        (Bytes){deflated, deflater && deflated ? deflate_piece(deflater, *file, true, work, deflated) : 0};
    return file->size;
}

bool zip_pack(Bytes *file, bool deflate, const TaskContext *work, ZipFacts *facts) {
    *facts = (ZipFacts){crc32_gzip_refl(0, file->data, file->size), file->size, deflate};
    return !deflate || deflate_file(file, work);
}

static void put(uint8_t **at, uint64_t number, int bytes) {
    for (int i = 0; i < bytes; i++)
        *(*at)++ = number >> 8 * i;
}

// All ones send the reader to the 64-bit record.
static void put_capped(uint8_t **at, uint64_t number, int bytes) {
    put(at, number >> 8 * bytes ? UINT64_MAX : number, bytes);
}

// The run of fields that an entry's two headers share.
static void put_description(uint8_t **at, const ZipEntry *entry, bool far) {
    put(at, far ? VERSION_ZIP64 : VERSION_PLAIN, 2);
    put(at, 0, 2); // flags
    put(at, entry->facts.deflated ? METHOD_DEFLATE : 0, 2);
    put(at, 0, 2); // time
    put(at, FIRST_OF_1980, 2);
    put(at, entry->facts.crc, 4);
    put(at, entry->packed.size, 4);
    put(at, entry->facts.size, 4);
    put(at, strlen(entry->name), 2);
    put(at, far ? FAR_OFFSET_SIZE : 0, 2);
}

size_t zip_entry_size(const ZipEntry *entry) { return LOCAL_SIZE + strlen(entry->name) + entry->packed.size; }

uint8_t *zip_put_entry(uint8_t *at, const ZipEntry *entry) {
    put(&at, 0x04034B50, 4);
    put_description(&at, entry, false);
    return mempcpy(mempcpy(at, entry->name, strlen(entry->name)), entry->packed.data, entry->packed.size);
}

static void put_central(uint8_t **at, const ZipEntry *entry, uint64_t offset) {
    bool far = offset >= UINT32_MAX;
    put(at, 0x02014B50, 4);
    put(at, VERSION_ZIP64, 2);
    put_description(at, entry, far);
    put(at, 0, 6); // comment, disk and internal attributes
    put(at, 0, 4); // external attributes
    put_capped(at, offset, 4);
    *at = mempcpy(*at, entry->name, strlen(entry->name));
    if (far)
        put(at, 1, 2), put(at, 8, 2), put(at, offset, 8);
}

static void put_ends(uint8_t **at, size_t count, uint64_t directory, uint64_t end) {
    if (count >= UINT16_MAX || end >= UINT32_MAX) {
        put(at, 0x06064B50, 4), put(at, 44, 8), put(at, VERSION_ZIP64, 2), put(at, VERSION_ZIP64, 2);
        put(at, 0, 8), put(at, count, 8), put(at, count, 8), put(at, end - directory, 8),
            put(at, directory, 8);
        put(at, 0x07064B50, 4), put(at, 0, 4), put(at, end, 8), put(at, 1, 4);
    }
    put(at, 0x06054B50, 4), put(at, 0, 4), put_capped(at, count, 2), put_capped(at, count, 2);
    put_capped(at, end - directory, 4), put_capped(at, directory, 4), put(at, MARK_ZIP_SIZE, 2);
}

bool zip_write(const ZipEntry *entries, size_t count, size_t written, const TaskContext *work, Bytes *rest) {
    size_t bound = ENDS_SIZE;
    for (size_t i = 0; i < count; i++)
        bound += (i < written ? 0 : zip_entry_size(&entries[i])) + CENTRAL_SIZE + strlen(entries[i].name) +
                 FAR_OFFSET_SIZE;
    uint8_t *start = ARENA_ARRAY(work->arena, uint8_t, bound), *at = start;
    if (!start)
        return false;
    for (size_t i = written; i < count && !is_cancelled(work); i++)
        at = zip_put_entry(at, &entries[i]);
    const uint8_t *directory = at;
    uint64_t offset = 0;
    for (size_t i = 0; i < count; offset += zip_entry_size(&entries[i++]))
        put_central(&at, &entries[i], offset);
    put_ends(&at, count, offset, offset + (at - directory));
    *rest = (Bytes){start, at + MARK_ZIP_SIZE - start};
    mark_write(MARK_ZIP, start, rest->size);
    return !is_cancelled(work);
}
