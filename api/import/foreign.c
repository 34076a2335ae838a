#include "api/import/foreign.h"

#include "api/import/common/text.h"
#include "api/import/image/images.h"

enum { ANYWHERE = -1, SNIFFED_BYTES = 2048, MAX_XML_PROLOG_BYTES = 1 << 20 };

typedef struct Signature {
    int offset; // after any byte order mark and blanks
    const char *mark;
    Foreign format;
} Signature;

// The first match counts.
static const Signature SIGNATURES[] = {
    {0, "ISO-10303-21", {"a STEP file", true, NULL}},
    {72, "S      1", {"an IGES file", true, NULL}},
    {72, "S0000001", {"an IGES file", true, NULL}},
    {0, "Kaydara FBX", {"an FBX file", true, "fbx"}},
    {0, "; FBX", {"an FBX file", true, "fbx"}},
    {0, "BLENDER", {"a Blender file", true, NULL}},
    {0, "PXR-USDC", {"a USD file", true, NULL}},
    {0, "#usda", {"a USD file", true, NULL}},
    {0, "Ogawa", {"an Alembic file", true, NULL}},
    {0, "#VRML", {"a VRML file", true, NULL}},
    {0, "3D Geometry File Format", {"a Rhino 3DM file", true, NULL}},
    {0, "# vtk DataFile", {"a VTK file", true, NULL}},
    {0, "# .PCD", {"a PCD point cloud", true, NULL}},
    {0, "LASF", {"a LAS point cloud", true, NULL}},
    {0, "ASTM-E57", {"an E57 point cloud", true, NULL}},
    {0, "DRACO", {"a bare Draco mesh", true, NULL}},
    {0, "AC10", {"a DWG drawing", true, NULL}},
    {0, "\xFF\xFE\xFF\x0ES", {"a SketchUp file", true, NULL}},
    {0, "\xD0\xCF\x11\xE0", {"a 3ds Max, SolidWorks or Office file", false, NULL}},
    {4, "ftyp", {"a video", false, NULL}},
    {0, "%PDF", {"a PDF document", false, NULL}},
    {0, "PK\3\4", {"a zip within a zip", false, NULL}},
    {0, "\x1F\x8B", {"a gzip within a gzip", false, NULL}},
    {0, "7z\xBC\xAF", {"a 7z archive", false, NULL}},
    {0, "Rar!", {"a RAR archive", false, NULL}},
    {257, "ustar", {"a tar archive", false, NULL}},
    {0, "BZh", {"a bzip2 file", false, NULL}},
    {1, "7zXZ", {"an xz file", false, NULL}},
    {0, "\x28\xB5\x2F\xFD", {"a Zstandard file, such as a compressed Blender file", false, NULL}},
    {0, "\xFF\xFE", {"UTF-16 text (save it as UTF-8)", false, NULL}},
    {0, "\xFE\xFF", {"UTF-16 text (save it as UTF-8)", false, NULL}},
    {0, "{", {"JSON that is not glTF", false, NULL}},
    {0, "[", {"JSON that is not glTF", false, NULL}},
    {ANYWHERE, "<COLLADA", {"a COLLADA file", true, "dae"}},
    {ANYWHERE, "FBXHeaderExtension:", {"an FBX file", true, "fbx"}},
    {ANYWHERE, "<X3D", {"an X3D file", true, NULL}},
    {ANYWHERE, "<amf", {"an AMF file", true, NULL}},
    {ANYWHERE, "$ACADVER", {"a DXF drawing", true, NULL}},
    {ANYWHERE, "newmtl ", {"an MTL file without its OBJ", false, NULL}},
    {ANYWHERE, "<html", {"an HTML page", false, NULL}},
    {ANYWHERE, "<HTML", {"an HTML page", false, NULL}},
    {0, "<!DOCTYPE html", {"an HTML page", false, NULL}},
    {0, "<!doctype html", {"an HTML page", false, NULL}},
    {ANYWHERE, "<svg", {"an SVG image", false, NULL}},
    {0, "<", {"XML", false, NULL}},
};

static bool matches(const Signature *signature, Bytes head) {
    if (signature->offset == ANYWHERE)
        return memmem(head.data, head.size, signature->mark, strlen(signature->mark));
    Text text = text_of(head);
    if (signature->offset == 0)
        text_skip_blanks(&text);
    return bytes_start_with(bytes_from(head, head.size - text_length(text) + signature->offset),
                            signature->mark);
}

// Two letters are too weak a sign, but 3DS follows them with the size of the file.
static bool starts_with_size(Bytes file, const char *letters) {
    uint32_t size = 0;
    if (file.size >= 6)
        memcpy(&size, file.data + 2, sizeof size);
    return bytes_start_with(file, letters) && size == file.size;
}

// A 3DS file whose length is wrong is recognized by its first inner chunk, which holds the version.
static bool is_3ds(Bytes file) {
    return starts_with_size(file, "MM") ||
           (bytes_start_with(file, "MM") && file.size >= 12 && memcmp(file.data + 6, "\2\0\x0A\0\0", 6) == 0);
}

// In either byte order, the letters of UTF-16 text alternate with zeros.
static bool is_utf16_collada(Bytes head) {
    static const char tag[] = "<\0C\0O\0L\0L\0A\0D\0A";
    return (bytes_start_with(head, "\xFF\xFE") || bytes_start_with(head, "\xFE\xFF")) &&
           memmem(head.data, head.size, tag, sizeof tag - 1);
}

Foreign foreign_format(Bytes file) {
    if (file.size == 0)
        return (Foreign){"an empty file", false, NULL};
    if (is_3ds(file))
        return (Foreign){"a 3DS file", true, "3ds"};
    const char *image = image_describe_format(file);
    if (image)
        return (Foreign){image, false, NULL};
    Bytes head = bytes_without_bom((Bytes){file.data, MIN(file.size, SNIFFED_BYTES)});
    // Long comments, such as a licence, may precede the root element.
    bool is_xml = bytes_start_with(head, "<?xml") || bytes_start_with(head, "<!--");
    if (is_utf16_collada(head) ||
        (is_xml && memmem(file.data, MIN(file.size, MAX_XML_PROLOG_BYTES), "<COLLADA", strlen("<COLLADA"))))
        return (Foreign){"a COLLADA file", true, "dae"};
    for (size_t i = 0; i < COUNT_OF(SIGNATURES); i++)
        if (matches(&SIGNATURES[i], head))
            return SIGNATURES[i].format;
    for (size_t i = 0; i < head.size; i++)
        if (head.data[i] < '\t' || (head.data[i] > '\r' && head.data[i] < ' '))
            return (Foreign){"binary data of an unknown kind", false, NULL};
    return (Foreign){"plain text", false, NULL};
}
