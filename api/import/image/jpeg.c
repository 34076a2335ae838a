// Through libjpeg's own interface: TurboJPEG's can neither be stopped nor tell a warning from an error.
#include "api/import/image/decoder.h"

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

#include <jerror.h>

// Encoders write about ten. Each costs a pass over the image, however few bytes it has.
enum { MAX_SCANS = 256 };

typedef struct Reader {
    struct jpeg_decompress_struct jpeg; // first, so that a pointer to it is one to the reader
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    jmp_buf failure;
    Decoding *decoding;
} Reader;

// With no `cause`, the file is not at fault.
static _Noreturn void give_up(Reader *reader, const char *cause) {
    if (cause)
        decoding_damaged(reader->decoding, "JPEG", cause);
    else
        problem_interrupted(reader->decoding->problem);
    longjmp(reader->failure, 1);
}

static void on_error(j_common_ptr jpeg) {
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    give_up((Reader *)jpeg, jpeg->err->msg_code == JERR_OUT_OF_MEMORY ? NULL : message);
}

// Other warnings, such as for stray bytes between markers, leave the picture whole. So does a lack of the
// closing marker, but among several scans that cannot be told from a lack of the later ones.
static void on_message(j_common_ptr jpeg, int) {
    Reader *reader = (Reader *)jpeg;
    bool in_only_scan = reader->jpeg.output_scan_number > 0;
    if (jpeg->err->msg_code == JWRN_HIT_MARKER || (jpeg->err->msg_code == JWRN_JPEG_EOF && !in_only_scan))
        give_up(reader, "it is cut off");
}

static void on_progress(j_common_ptr jpeg) {
    Reader *reader = (Reader *)jpeg;
    if (is_cancelled(&reader->decoding->work))
        give_up(reader, NULL);
    if (reader->jpeg.input_scan_number > MAX_SCANS)
        give_up(reader, "it has more than 256 scans");
}

// As Adobe's programs write it, with 255 for no ink.
static void convert_cmyk(uint8_t *pixel, int width) {
    for (int x = 0; x < width; x++, pixel += 4) {
        for (int channel = 0; channel < 3; channel++)
            pixel[channel] = (pixel[channel] * pixel[3] + 127) / 255;
        pixel[3] = 255;
    }
}

// Until its last scan, libjpeg keeps the coefficients of the whole image on the heap.
static size_t coefficient_count(j_decompress_ptr jpeg) {
    size_t blocks = 0;
    for (int i = 0; i < jpeg->num_components && jpeg_has_multiple_scans(jpeg); i++)
        blocks += (size_t)jpeg->comp_info[i].width_in_blocks * jpeg->comp_info[i].height_in_blocks;
    return blocks * DCTSIZE2;
}

static void read_file(Reader *reader) {
    j_decompress_ptr jpeg = &reader->jpeg;
    Decoding *decoding = reader->decoding;
    jpeg_create_decompress(jpeg);
    jpeg->progress = &reader->progress;
    jpeg_mem_src(jpeg, decoding->file.data, decoding->file.size);
    jpeg_read_header(jpeg, TRUE);
    decoding->width = jpeg->image_width, decoding->height = jpeg->image_height;
    if (!decoding->pixels)
        return;
    // Set aside, untouched, for the memory budget to see.
    if (!ARENA_ARRAY(decoding->work.arena, JCOEF, coefficient_count(jpeg)))
        give_up(reader, NULL);

    bool inks = jpeg->out_color_space == JCS_CMYK;
    jpeg->out_color_space = inks ? JCS_CMYK : JCS_EXT_RGBA;
    jpeg_start_decompress(jpeg);
    for (int y = 0; y < decoding->height; y++) {
        JSAMPROW row = (JSAMPROW)decoding_row(decoding, y);
        jpeg_read_scanlines(jpeg, &row, 1);
        if (inks)
            convert_cmyk(row, decoding->width);
    }
}

static bool try_to_read(Reader *reader) {
    if (setjmp(reader->failure))
        return false;
    read_file(reader);
    return true;
}

bool decode_jpeg(Decoding *decoding) {
    Reader reader = {.progress.progress_monitor = on_progress, .decoding = decoding};
    reader.jpeg.err = jpeg_std_error(&reader.errors);
    reader.errors.error_exit = on_error, reader.errors.emit_message = on_message;
    bool read = try_to_read(&reader);
    jpeg_destroy_decompress(&reader.jpeg);
    return read;
}
