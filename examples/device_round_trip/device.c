/* Stands in for a device: runs float32 `minimum` on the cases that `opgen cases` wrote.
 *
 *     device CASES RESULTS
 *
 * The manifest has one case a line, so this small program can do without a JSON library.
 * It assumes a little-endian host.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_RANK = 32, MAX_TEXT = 8192 };

typedef struct {
    int rank;
    size_t shape[MAX_RANK], count;
    char file[256];
    float *data;
} Array;

static void fail(const char *what, const char *name) {
    fprintf(stderr, "device: %s %s\n", what, name);
    exit(1);
}

static FILE *open_file(const char *folder, const char *subfolder, const char *file,
                       const char *mode) {
    char path[MAX_TEXT];
    snprintf(path, sizeof path, "%s/%s%s", folder, subfolder, file);
    FILE *stream = fopen(path, mode);
    if (!stream) fail("cannot open", path);
    return stream;
}

static char *after(char *text, const char *key) {
    char *found = strstr(text, key);
    if (!found) fail("a case lacks", key);
    return found + strlen(key);
}

/* Reads the next array's description in a line of the manifest, and returns what follows it. */
static char *describe(char *text, Array *array) {
    text = after(text, "\"dtype\": \"");
    if (strncmp(text, "float32\"", 8)) fail("export the cases with", "--dtype float32");
    text = after(text, "\"shape\": [");
    array->count = 1;
    for (array->rank = 0; *text != ']'; array->rank++) {
        if (array->rank == MAX_RANK) fail("cannot read", "a shape");
        array->count *= array->shape[array->rank] = strtoul(text, &text, 10);
        text += strspn(text, ", ");
    }
    text = after(text, "\"file\": \"");
    if (sscanf(text, "%255[^\"]", array->file) != 1) fail("cannot read", "a file name");
    array->data = calloc(array->count + 1, sizeof(float));
    if (!array->data) fail("no memory for", array->file);
    return text;
}

static void load(const char *cases, Array *array) {
    FILE *stream = open_file(cases, "inputs/", array->file, "rb");
    if (fread(array->data, sizeof(float), array->count, stream) != array->count)
        fail("cannot read", array->file);
    fclose(stream);
}

/* The element of an input that is broadcast to a position of the result. */
static float element(const Array *input, const Array *result, size_t position) {
    size_t offset = 0, stride = 1;
    for (int axis = 1; axis <= input->rank && axis <= result->rank; axis++) {
        size_t own = input->shape[input->rank - axis], full = result->shape[result->rank - axis];
        if (own > 1) offset += position % full * stride;
        position /= full;
        stride *= own;
    }
    return input->data[offset];
}

static float minimum(float a, float b) {
#ifdef CARELESS
    return a < b ? a : b;
#else
    return a < b || isnan(a) || (a == b && signbit(a)) ? a : b;
#endif
}

int main(int count, char **words) {
    if (count != 3) fail("usage:", "device CASES RESULTS");
    FILE *manifest = open_file(words[1], "", "manifest.json", "r");
    char line[MAX_TEXT];
    while (fgets(line, sizeof line, manifest)) {
        if (strncmp(line, "{\"id\"", 5)) continue;
        Array x, other, y;
        describe(describe(describe(line, &x), &other), &y);
        load(words[1], &x);
        load(words[1], &other);
        for (size_t i = 0; i < y.count; i++)
            y.data[i] = minimum(element(&x, &y, i), element(&other, &y, i));
        FILE *result = open_file(words[2], "", y.file, "wb");
        if (fwrite(y.data, sizeof(float), y.count, result) != y.count || fclose(result))
            fail("cannot write", y.file);
        free(x.data);
        free(other.data);
        free(y.data);
    }
    fclose(manifest);
    return 0;
}
