// The output: what its fields leave open, and which of them go together.
#include "api/scene/loader.h"

#include "renderer/image/jpeg_encode.h"
#include "renderer/image/webp_encode.h"

static const Path OUTPUT = {.key = "output"};

static bool refuse(const Loader *loader, const char *key, const char *why) {
    return path_refuse(PATH_KEY(&OUTPUT, key), loader->reader.problem, "%s", why);
}

static ViewsKind kind_of_views(const cJSON *views) {
    return !views                                                                   ? VIEWS_ONE
           : cJSON_IsNumber(views)                                                  ? VIEWS_TURNTABLE
           : cJSON_IsString(views) && strcasecmp(views->valuestring, "frames") == 0 ? VIEWS_FRAMES
                                                                                    : VIEWS_LISTED;
}

static bool check_layout(const Loader *loader, const cJSON *json, const Output *output) {
    bool animated = output->layout == LAYOUT_ANIMATION;
    if (output_pass_count(output) > 1 && output->layout != LAYOUT_ZIP)
        return refuse(loader, "layout", "must be \"zip\" or left out for more than one pass");
    if (json_has(json, "columns") && output->layout != LAYOUT_SHEET)
        return refuse(loader, "columns", "is only for layout \"sheet\"");
    if (json_has(json, "fps") && !animated && loader->loaded->views != VIEWS_FRAMES)
        return refuse(loader, "fps", "is only for layout \"animation\" or views \"frames\"");
    if (animated && output_pass(output, 0)->coding == CODING_MEASURE)
        return refuse(loader, "layout",
                      "must be \"zip\" or \"sheet\" for this pass, whose scale would change with each frame");
    return true;
}

bool output_begin(const Loader *loader, const cJSON *json, const OutputSpec *spec) {
    LoadedScene *loaded = loader->loaded;
    Output *output = &loaded->output;
    *output = spec->output;
    output->width = output->width ? output->width : output->height ? output->height : DEFAULT_SIDE;
    output->height = output->height ? output->height : output->width;
    loaded->scene.width = output->width, loaded->scene.height = output->height;
    loaded->views = kind_of_views(spec->views);
    if (!json_has(json, "layout") && !spec->views && !cJSON_IsArray(cJSON_GetObjectItem(json, "pass")))
        output->layout = LAYOUT_SINGLE;
    return check_layout(loader, json, output) &&
           loader_within(loader, json ? &OUTPUT : NULL, (uint64_t)output->width * output->height, "pixels",
                         loader->limits->pixels, "--max-pixels");
}

static bool count_views(const Loader *loader, const cJSON *views, Output *output) {
    const Path *path = PATH_KEY(&OUTPUT, "views");
    const LoadedScene *loaded = loader->loaded;
    if (loaded->views == VIEWS_FRAMES && !(loaded->duration > 0))
        return refuse(loader, "views",
                      "is \"frames\", but no model has an animation that goes on past its object's time");
    // The last frame is a step short of the end, which in a loop is the start.
    double count = loaded->views == VIEWS_FRAMES      ? CLAMP(round(loaded->duration * output->fps), 1, 1e18)
                   : loaded->views == VIEWS_TURNTABLE ? views->valuedouble
                   : cJSON_IsArray(views)             ? cJSON_GetArraySize(views)
                                                      : 1;
    output->view_count = (size_t)count;
    return loader_within(loader, path, output->view_count, "views", loader->limits->views, "--max-views");
}

static bool arrange_sheet(const Loader *loader, Output *output) {
    if (!output->columns)
        output->columns = output->layout == LAYOUT_SHEET ? (int)ceil(sqrt((double)output->view_count)) : 1;
    if (output->layout != LAYOUT_SHEET)
        return true;
    uint64_t width = (uint64_t)output->width * output->columns,
             height = (uint64_t)output->height * output_rows(output);
    if (MAX(width, height) > JPEG_MAX_SIDE)
        return refuse(loader, "layout",
                      "makes a sheet with a side past 65500 pixels; change output.columns or output.width");
    return loader_within(loader, PATH_KEY(&OUTPUT, "layout"), width * height, "pixels in one sheet",
                         loader->limits->pixels, "--max-pixels");
}

// Why the output cannot be in that format; NULL if it can.
static const char *objection_to(Format format, const Output *output) {
    bool sheet = output->layout == LAYOUT_SHEET, all_exact = true;
    for (size_t i = 0; i < output_pass_count(output); i++)
        all_exact &= pass_is_exact(output_pass(output, i));
    if (output->layout == LAYOUT_ANIMATION && format != FORMAT_PNG && format != FORMAT_WEBP)
        return "must be \"png\" or \"webp\" for an animation";
    if (all_exact && format != FORMAT_PNG && format != FORMAT_NPY)
        return "must be \"png\" or \"npy\" for this pass, whose values any other format would change";
    if (format == FORMAT_WEBP && MAX(output->width * (sheet ? output->columns : 1),
                                     output->height * (sheet ? output_rows(output) : 1)) > WEBP_MAX_SIDE)
        return "is \"webp\", which holds no side past 16383 pixels; use \"png\" or a smaller size";
    return NULL;
}

// What the client prefers counts only for an answer that is one image, of colours.
static Format preferred_format(const char *name, const Output *output) {
    if (!name || output->layout == LAYOUT_ZIP || output_pass(output, 0)->coding != CODING_PICTURE)
        return FORMAT_PNG;
    for (Format format = 0; format_names[format]; format++)
        if (strcmp(format_names[format], name) == 0 && !objection_to(format, output))
            return format;
    return FORMAT_PNG;
}

static bool settle_format(const Loader *loader, const cJSON *json, Output *output) {
    if (!json_has(json, "format")) {
        output->format = preferred_format(loader->sources.request->preferred_format, output);
        return true;
    }
    if (json_has(json, "quality") && output->format != FORMAT_JPEG && output->format != FORMAT_WEBP)
        return refuse(loader, "quality", "is only for format \"jpeg\" or \"webp\"");
    const char *objection = objection_to(output->format, output);
    return !objection || refuse(loader, "format", objection);
}

static void settle_background(Output *output, Scene *scene) {
    if (output->format == FORMAT_JPEG && scene->background == BACKGROUND_TRANSPARENT) {
        scene->background = BACKGROUND_COLOR;
        scene->background_color = rgb_grey(1);
    }
    if (scene->background != BACKGROUND_COLOR || output_pass(output, 0)->coding != CODING_PICTURE)
        return;
    const float linear[] = {scene->background_color.r, scene->background_color.g, scene->background_color.b};
    for (size_t i = 0; i < COUNT_OF(linear); i++)
        output->blank[i] = (uint8_t)lroundf(255 * srgb_encode(linear[i]));
}

bool output_finish(const Loader *loader, const cJSON *json, const OutputSpec *spec) {
    Output *output = &loader->loaded->output;
    if (!count_views(loader, spec->views, output) || !arrange_sheet(loader, output) ||
        !settle_format(loader, json, output))
        return false;
    settle_background(output, &loader->loaded->scene);
    return true;
}
