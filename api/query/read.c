// The format of queries. To add a field, add a row and its struct member, then run `make schema`.
#include "api/query/query.h"

#include "api/scene/tables/rows.h"

#include <inttypes.h>

// clang-format off
#define QUERY(member) MEMBER(Query, member)
#define IDS RANGE(1, 1e9)
static const Field query_fields[] = {
    {"type", FIELD_CHOICE, QUERY(type), "What is asked.",
     .choices = WORDS("pick", "ray", "collide", "sweep", "measure"), .required = true, UNSTATED},
    {"pixel", FIELD_VECTOR, QUERY(pixel), "The column and the row, from the top left. Fractions are dropped.",
     RANGE(0, SCENE_MAX_SIDE), UNSTATED, .only_with = 1 << QUERY_PICK},
    {"origin", FIELD_VECTOR, QUERY(ray.origin), "Where the ray starts.", ANY, UNSTATED,
     .only_with = 1 << QUERY_RAY},
    {"direction", FIELD_DIRECTION, QUERY(ray.direction), "The way it goes.", ANY, UNSTATED,
     .only_with = 1 << QUERY_RAY},
    {"near", FIELD_NUMBER, QUERY(ray.near), "The least distance at which a hit counts.",
     RANGE(0, LARGEST_NUMBER), .only_with = 1 << QUERY_RAY},
    {"far", FIELD_NUMBER, QUERY(ray.far), "The greatest distance at which a hit counts.", POSITIVE,
     .initial = INFINITY, .only_with = 1 << QUERY_RAY},
    {"objects", FIELD_VECTOR, QUERY(objects), "The ids of two objects. Left out, all pairs are tried.", IDS,
     UNSTATED, .only_with = 1 << QUERY_COLLIDE},
    {"using", FIELD_CHOICE, QUERY(proxy), "What stands for each object.",
     .choices = WORDS("mesh", "aabb", "sphere", "obb", "k-dop", "capsule"), .only_with = 1 << QUERY_COLLIDE},
    {"object", FIELD_INTEGER, QUERY(object), "An object's id: its place in objects plus 1.", IDS, UNSTATED,
     .only_with = 1 << QUERY_SWEEP | 1 << QUERY_MEASURE},
    {"motion", FIELD_VECTOR, QUERY(motion), "How far the object moves from time 0 to time 1.", ANY, UNSTATED,
     .only_with = 1 << QUERY_SWEEP},
};
const Table query_table = {"Query", "One question about the scene.", ROWS(query_fields), .size = sizeof(Query)};

static const Field document_fields[] = {
    {"scene", FIELD_LATER, MEMBER(QueryDocument, scene), "As for a picture.", .table = &scene_table,
     .required = true},
    {"queries", FIELD_LIST, MEMBER(QueryDocument, queries), "Answered in order.", .table = &query_table,
     .required = true},
};
const Table query_document_table = {"Queries", "A scene, and questions about it.", ROWS(document_fields),
                                    .size = sizeof(QueryDocument)};

static const char *const needed_keys[][3] = {
    [QUERY_PICK] = {"pixel"},
    [QUERY_RAY] = {"origin", "direction"},
    [QUERY_SWEEP] = {"object", "motion"},
    [QUERY_MEASURE] = {"object"},
};
// clang-format on

static bool read_query(const Reader *reader, const cJSON *json, const Path *path, Query *query) {
    table_start(&query_table, query);
    if (!read_object(reader, &query_table, json, path, query))
        return false;
    for (Words key = needed_keys[query->type]; *key; key++)
        if (!json_has(json, *key))
            return path_refuse(PATH_KEY(path, *key), reader->problem, "is missing; a %s needs %s",
                               query_fields->choices[query->type],
                               field_expectation(table_find(&query_table, *key)).text);
    query->ray.direction = vec3_unit(query->ray.direction);
    return query->ray.near <= query->ray.far ||
           path_refuse(PATH_KEY(path, "near"), reader->problem, "must not be above far, which is %g",
                       query->ray.far);
}

bool inquiry_read(Inquiry *inquiry, const cJSON *list, const Limits *limits, const TaskContext *work,
                  Problem *problem) {
    const Path *path = PATH_KEY(NULL, "queries");
    size_t count = (size_t)cJSON_GetArraySize(list);
    if (count > limits->queries)
        return path_refuse(path, problem, "has %zu queries, but --max-queries allows %" PRIu64, count,
                           limits->queries);
    *inquiry = (Inquiry){.queries = ARENA_ARRAY(work->arena, Query, count)};
    for (const cJSON *item = list->child; item; item = item->next, inquiry->count++) {
        if (!inquiry->queries || is_cancelled(work))
            return problem_interrupted(problem);
        if (!read_query(&(Reader){work->arena, problem}, item, PATH_INDEX(path, inquiry->count),
                        &inquiry->queries[inquiry->count]))
            return false;
    }
    return true;
}

static bool check_id(double id, const Scene *scene, const Path *path, Problem *problem) {
    return (id <= scene->object_count && id == floor(id)) ||
           path_refuse(path, problem,
                       "is %.15g, but the scene has %zu objects, whose ids are whole numbers from 1", id,
                       scene->object_count);
}

static bool check_query(const Query *query, const Scene *scene, const Path *path, Problem *problem) {
    if (query->type == QUERY_PICK && (query->pixel[0] >= scene->width || query->pixel[1] >= scene->height))
        return path_refuse(PATH_KEY(path, "pixel"), problem,
                           "is outside the picture, which is %d by %d; give the scene the picture's output",
                           scene->width, scene->height);
    if (query->type != QUERY_COLLIDE || query_is_of_all_pairs(query))
        return check_id(query->object, scene, PATH_KEY(path, "object"), problem);
    const Path *pair = PATH_KEY(path, "objects");
    return check_id(query->objects[0], scene, PATH_INDEX(pair, 0), problem) &&
           check_id(query->objects[1], scene, PATH_INDEX(pair, 1), problem) &&
           (query->objects[0] != query->objects[1] ||
            path_refuse(pair, problem, "names one object twice; give two, or leave it out for all pairs"));
}

bool inquiry_check(const Inquiry *inquiry, const Scene *scene, Problem *problem) {
    for (size_t i = 0; i < inquiry->count; i++)
        if (!check_query(&inquiry->queries[i], scene, PATH_INDEX(PATH_KEY(NULL, "queries"), i), problem))
            return false;
    return true;
}
