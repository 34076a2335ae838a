// A query from its JSON to its result.
#pragma once

#include "api/base/limits.h"
#include "api/fields/read.h"
#include "api/import/common/length_unit.h"
#include "api/json/writer.h"
#include "renderer/collide/collide.h"
#include "renderer/collide/measure.h"
#include "renderer/collide/pick.h"
#include "renderer/frame.h"

typedef enum QueryType { QUERY_PICK, QUERY_RAY, QUERY_COLLIDE, QUERY_SWEEP, QUERY_MEASURE } QueryType;

// What a collision compares: the meshes, or else the VolumeKind that is 1 less.
enum { USING_MESH, USING_COUNT = 1 + VOLUME_KIND_COUNT };

// Objects are named by their ids, which start at 1.
typedef struct Query {
    QueryType type;
    int object;
    int proxy;
    double pixel[2];
    double objects[2]; // NAN for all pairs
    Ray ray;
    Vec3 motion;

    union {
        Finding finding;
        bool hit;
        Impact impact;
    };
} Query;

static inline bool query_is_of_all_pairs(const Query *query) {
    return query->type == QUERY_COLLIDE && isnan(query->objects[0]);
}

typedef struct QueryDocument {
    const cJSON *scene, *queries;
} QueryDocument;

extern const Table query_document_table, query_table;

// The queries of one request, and the results that several of them may share.
typedef struct Inquiry {
    Query *queries;
    size_t count;
    Pairs pairs[USING_COUNT];
    // For each object, and set for those that a query needs.
    Volume *volumes[USING_COUNT];
    Measures *measures;
    const LengthUnit *units; // for each object; set by the caller before inquiry_report
} Inquiry;

// Each of these is false with the problem set.

// In the work's arena.
[[nodiscard]] bool inquiry_read(Inquiry *inquiry, const cJSON *list, const Limits *limits,
                                const TaskContext *work, Problem *problem);
// That the pixels and objects are the scene's.
[[nodiscard]] bool inquiry_check(const Inquiry *inquiry, const Scene *scene, Problem *problem);
[[nodiscard]] bool inquiry_answer(Inquiry *inquiry, const Scene *scene, const Frame *frame,
                                  const Limits *limits, const TaskContext *work, Problem *problem);
// The items of the array of results.
[[nodiscard]] bool inquiry_report(const Inquiry *inquiry, const TaskContext *work, Writer *writer,
                                  Problem *problem);
