#include "api/output/layout.h"

#include "api/output/metadata.h"
#include "renderer/image/png_splice.h"
#include "renderer/image/webp_encode.h"

#include <stdio.h>

static void tell_scale(Scale scale, Response *response) {
    if (scale.scale > 0)
        report_scale(&(Writer){.text = response->scale, .capacity = sizeof response->scale}, scale);
}

static bool join_single(const Piece *piece, Response *response) {
    response->body = piece->files->bytes;
    report_pinhole(&(Writer){.text = response->camera, .capacity = sizeof response->camera}, &piece->camera);
    tell_scale(piece->files->scale, response);
    return true;
}

static bool join_animation(const Piece *pieces, const TaskContext *work, Response *response) {
    const Output *output = &pieces->output;
    Bytes *frames = ARENA_ARRAY(work->arena, Bytes, output->view_count);
    for (size_t i = 0; frames && i < output->view_count; i++)
        frames[i] = pieces[i].files->bytes;
    bool webp = output_format_of(output, output_pass(output, 0)) == FORMAT_WEBP;
    return frames && (webp ? webp_animate : png_animate)(frames, output->view_count, output->fps, work,
                                                         &response->body);
}

typedef struct Sheet {
    const Piece *pieces;
    Raster raster;
} Sheet;

static void fill_cell(void *context, size_t index, unsigned) {
    const Sheet *sheet = context;
    const Output *output = &sheet->pieces->output;
    size_t stride = raster_row_size(&sheet->raster), row_size = stride / output->columns;
    uint8_t *row = (uint8_t *)sheet->raster.values + index / output->columns * output->height * stride +
                   index % output->columns * row_size;
    for (size_t y = 0; y < (size_t)output->height; y++, row += stride)
        if (index < output->view_count)
            memcpy(row, sheet->pieces[index].files->bytes.data + y * row_size, row_size);
        else
            for (size_t x = 0; x < row_size; x++)
                row[x] = output->blank[x % sheet->raster.channels];
}

static bool join_sheet(const Piece *pieces, const TaskContext *work, Response *response) {
    const Output *output = &pieces->output;
    Sheet sheet = {pieces,
                   {output_pass(output, 0), output->width * output->columns,
                    output->height * output_rows(output), pieces->files->channels, NULL}};
    sheet.raster.values = arena_alloc(work->arena, raster_row_size(&sheet.raster), sheet.raster.height);
    Scale scale;
    if (!sheet.raster.values ||
        !parallel_for(work, (size_t)output->columns * output_rows(output), fill_cell, &sheet) ||
        !raster_encode(&sheet.raster, output, work, &response->body, &scale))
        return false;
    tell_scale(scale, response);
    return true;
}

// Numbers have four digits, or as many as the last needs, so that names sort in the order of the views.
ZipEntry layout_entry(const Piece *piece, size_t pass_index) {
    const Output *output = &piece->output;
    const PassKind *pass = output_pass(output, pass_index);
    Format format = output_format_of(output, pass);
    ZipEntry entry = {.packed = piece->files[pass_index].bytes, .facts = piece->files[pass_index].facts};
    int digits = snprintf(NULL, 0, "%04zu", output->view_count - 1);
    snprintf(entry.name, sizeof entry.name, "%0*zu-%s.%s", digits, piece->index, pass->name,
             format == FORMAT_JPEG ? "jpg" : format_names[format]);
    return entry;
}

static bool pack_document(const char *name, Writer *writer, const TaskContext *work, ZipEntry *entry) {
    *entry = (ZipEntry){.packed = writer_bytes(writer)};
    snprintf(entry->name, sizeof entry->name, "%s", name);
    return !writer->failed && zip_pack(&entry->packed, true, work, &entry->facts);
}

static bool join_zip(const Piece *pieces, bool from_batches, const TaskContext *work, Response *response) {
    size_t views = pieces->output.view_count, passes = output_pass_count(&pieces->output), count = 0;
    ZipEntry *entries = ARENA_ARRAY(work->arena, ZipEntry, views * passes + 2);
    Writer cameras = {.arena = work->arena}, scales = {.arena = work->arena};
    if (!entries)
        return false;
    for (const Piece *piece = pieces; piece < pieces + views; piece++) {
        write_text(&cameras, "%s", piece == pieces ? "[" : ",\n ");
        report_pinhole(&cameras, &piece->camera);
        for (size_t i = 0; i < passes; i++) {
            const PieceFile *file = &piece->files[i];
            entries[count++] = layout_entry(piece, i);
            if (file->scale.scale > 0) {
                write_text(&scales, "%s\"%s\": ", scales.size ? ",\n " : "{", entries[count - 1].name);
                report_scale(&scales, file->scale);
            }
        }
    }
    bool scaled = scales.size || scales.failed;
    write_text(&cameras, "]\n");
    write_text(&scales, "}\n");
    response->media_type = "application/zip";
    return pack_document("cameras.json", &cameras, work, &entries[count++]) &&
           (!scaled || pack_document("scales.json", &scales, work, &entries[count++])) &&
           zip_write(entries, count, from_batches ? views * passes : 0, work, &response->body);
}

bool layout_join(const Piece *pieces, bool from_batches, const TaskContext *work, Response *response) {
    const Output *output = &pieces->output;
    response->media_type = format_media_type(output_format_of(output, output_pass(output, 0)));
    response->camera[0] = response->scale[0] = '\0';
    response->emptiness_mask = 0;
    for (size_t i = 0; i < output->view_count; i++)
        response->emptiness_mask |= 1u << pieces[i].emptiness;
    switch (output->layout) {
    case LAYOUT_ZIP:
        return join_zip(pieces, from_batches, work, response);
    case LAYOUT_SHEET:
        return join_sheet(pieces, work, response);
    case LAYOUT_ANIMATION:
        return join_animation(pieces, work, response);
    default:
        return join_single(pieces, response);
    }
}
