#include "converter/model/collada/transform.h"

static Affine make_translation(const double *values) { return affine_translation(vec3_from_doubles(values)); }
static Affine make_scaling(const double *values) { return affine_scaling(vec3_from_doubles(values)); }

// From an axis, and an angle in degrees.
static Affine make_rotation(const double *values) {
    Vec3 axis = vec3_unit(vec3_from_doubles(values)), columns[3];
    double angle = vec3_length(axis) > 0 ? radians(values[3]) : 0;
    for (int i = 0; i < 3; i++) {
        Vec3 basis = affine_column(&AFFINE_IDENTITY, i), parallel = vec3_scale(axis, vec3_dot(axis, basis));
        columns[i] = vec3_add(parallel, vec3_add(vec3_scale(vec3_sub(basis, parallel), cos(angle)),
                                                 vec3_scale(vec3_cross(axis, basis), sin(angle))));
    }
    return affine_from_columns(columns[0], columns[1], columns[2], (Vec3){});
}

// From an eye position, a target and an up vector.
static Affine make_look_at(const double *values) {
    Vec3 eye = vec3_from_doubles(values), back = vec3_unit(vec3_sub(eye, vec3_from_doubles(values + 3)));
    Vec3 right = vec3_unit(vec3_cross(vec3_from_doubles(values + 6), back));
    return affine_from_columns(right, vec3_cross(back, right), back, eye);
}

typedef struct TransformKind {
    const char *name;
    size_t size;
    Affine (*make)(const double *values);
} TransformKind;

static const TransformKind *find_kind(const XmlElement *element) {
    static const TransformKind kinds[] = {{"matrix", 16, collada_make_affine},
                                          {"rotate", 4, make_rotation},
                                          {"translate", 3, make_translation},
                                          {"scale", 3, make_scaling},
                                          {"lookat", 9, make_look_at}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (xml_has_name(element, kinds[i].name))
            return &kinds[i];
    return NULL;
}

size_t collada_get_transform_size(const XmlElement *element) {
    const TransformKind *kind = find_kind(element);
    return kind ? kind->size : 0;
}

void collada_read_transform(ColladaDocument *document, const XmlElement *node) {
    for (XmlElement *element = node->first_child; element; element = element->next)
        if (find_kind(element) && !element->converted && element_get_text(element).size)
            element->converted = collada_read_numbers(document, element, find_kind(element)->size, 0);
}

Affine collada_evaluate_transform(const void *parameters) {
    Affine transform = AFFINE_IDENTITY;
    for (const XmlElement *element = ((const XmlElement *)parameters)->first_child; element;
         element = element->next) {
        const TransformKind *kind = find_kind(element);
        if (kind && element->converted)
            transform = affine_compose(transform, kind->make(element->converted));
    }
    return transform;
}
