/* Elements to keys and back.
 *
 * A float's key is its magnitude's bits with its sign, so the zeros meet; every NaN is one above
 * +inf. Real data leave most exponents near zero unused. Closing that gap brings fraction bits into
 * the keys' leading digits, which is where the radix passes and the sorting network look.
 * Integers lose the low bits that all of them share, so that keys like i << 32 have a narrow range.
 */
#include "ordering_parts.h"

/* X(name, stored type, key type, kind). Keys are made in narrow lanes and widened last. */
#define ORDERED_DTYPES(X)                \
    X(bool, uint8_t, int16_t, TRUTH)     \
    X(int8, int8_t, int16_t, PLAIN)      \
    X(uint8, uint8_t, int16_t, PLAIN)    \
    X(int16, int16_t, int16_t, PLAIN)    \
    X(uint16, int16_t, int16_t, BIASED)  \
    X(int32, int32_t, int32_t, PLAIN)    \
    X(uint32, int32_t, int32_t, BIASED)  \
    X(int64, int64_t, int64_t, PLAIN)    \
    X(uint64, int64_t, int64_t, BIASED)  \
    X(float16, int16_t, int16_t, FLOAT)  \
    X(bfloat16, int16_t, int16_t, FLOAT) \
    X(float32, int32_t, int32_t, FLOAT)  \
    X(float64, int64_t, int64_t, FLOAT)

enum { TRUTH, PLAIN, BIASED, FLOAT };

#define LARGEST(K) ((K)(INT64_MAX >> (64 - 8 * sizeof(K))))

typedef struct OG_ALIGNED {
    og_range range;
    int64_t gap;
    int64_t any, all; /* bits that are set in some integer key, and in every one */
} survey;

OG_INLINE void join_surveys(survey *a, const survey *b) {
    a->range = og_join_ranges(a->range, b->range);
    a->gap = og_smaller(a->gap, b->gap);
    a->any |= b->any;
    a->all &= b->all;
}

#define DEFINE_CODEC(name, T, K, kind)                                                            \
    OG_INLINE K key_##name(T element, K gap) {                                                    \
        if (kind == TRUTH) return element != 0;                                                   \
        if (kind == PLAIN) return element;                                                        \
        if (kind == BIASED) return element ^ ~LARGEST(K);                                         \
        K infinity = (K)og_infinity_bits(OG_DTYPE_##name), magnitude = element & LARGEST(K);      \
        K closed = magnitude - gap, sign = element & ~LARGEST(K) ? -1 : 0;                        \
        closed = closed > 0 ? closed : 0;                                                         \
        return magnitude > infinity ? (K)(infinity + 1 - gap) : (K)((closed ^ sign) - sign);      \
    }                                                                                             \
                                                                                                  \
    static void survey_##name(const void *x, int64_t count, survey *found) {                      \
        K min = LARGEST(K), max = ~LARGEST(K), gap = (K)og_infinity_bits(OG_DTYPE_##name);        \
        K any = 0, all = -1;                                                                      \
        for (int64_t i = 0; i < count; i++) {                                                     \
            T element = ((const T *)x)[i];                                                        \
            K key = key_##name(element, 0), below = (K)(element - 1) & LARGEST(K);                \
            min = key < min ? key : min;                                                          \
            max = key > max ? key : max;                                                          \
            if (kind == FLOAT) gap = below < gap ? below : gap;                                   \
            if (kind != FLOAT) any |= key, all &= key;                                            \
        }                                                                                         \
        join_surveys(found, &(survey){{min, max}, gap, any, all});                                \
    }                                                                                             \
                                                                                                  \
    static void encode_##name(og_codec codec, const void *x, int64_t count,                       \
                              int64_t *restrict keys) {                                           \
        K gap = (K)codec.gap, flip = (K)codec.flip;                                               \
        for (int64_t i = 0; i < count; i++) {                                                     \
            keys[i] = (K)(key_##name(((const T *)x)[i], gap) ^ flip);                             \
        }                                                                                         \
    }                                                                                             \
                                                                                                  \
    static void decode_##name(og_codec codec, const int64_t *keys, int64_t count,                 \
                              void *restrict values) {                                            \
        for (int64_t i = 0; i < count; i++) {                                                     \
            K key = (K)keys[i], sign = key < 0 ? -1 : 0;                                          \
            K magnitude = key ? (K)((key ^ sign) - sign + (K)codec.gap) : 0;                      \
            if (kind == FLOAT) key = magnitude | (sign & ~LARGEST(K));                            \
            if (kind != FLOAT) key = (K)((uint64_t)keys[i] << codec.shift | codec.low_bits);      \
            ((T *)values)[i] = (T)(kind == BIASED ? key ^ ~LARGEST(K) : key);                     \
        }                                                                                         \
    }
ORDERED_DTYPES(DEFINE_CODEC)

#define LIST_CODEC(name, T, K, kind) \
    [OG_DTYPE_##name] = {survey_##name, encode_##name, decode_##name},

static const struct {
    void (*survey)(const void *x, int64_t count, survey *found);
    void (*encode)(og_codec codec, const void *x, int64_t count, int64_t *keys);
    void (*decode)(og_codec codec, const int64_t *keys, int64_t count, void *values);
} codecs[] = {ORDERED_DTYPES(LIST_CODEC)};

void og_encode(const og_codec *codec, const void *x, int64_t count, int64_t *keys) {
    codecs[codec->dtype].encode(*codec, x, count, keys);
    int shift = codec->shift;
    if (shift == 0) return;
    for (int64_t i = 0; i < count; i++) keys[i] >>= shift;
}

void og_decode(const og_codec *codec, const int64_t *keys, int64_t count, void *values) {
    codecs[codec->dtype].decode(*codec, keys, count, values);
}

typedef struct {
    int dtype;
    const void *x;
    survey parts[OG_MOST_PARTS];
} surveying;

static void survey_piece(void *context, int part, int64_t begin, int64_t end) {
    surveying *s = context;
    codecs[s->dtype].survey(og_element(s->x, s->dtype, begin), end - begin, &s->parts[part]);
}

static int64_t close_gap(int64_t key, int64_t gap) {
    return key > 0 ? key - gap : key < 0 ? key + gap : 0;
}

og_range og_fit_codec(og_crew crew, og_codec *codec, const void *x, int64_t count) {
    surveying s;
    s.dtype = codec->dtype;
    s.x = x;
    survey whole = {OG_EMPTY_RANGE, og_infinity_bits(codec->dtype), 0, -1};
    for (int part = 0; part < crew.parts; part++) s.parts[part] = whole;
    if (count <= OG_LEAF) {
        survey_piece(&s, 0, 0, count);
    } else if (og_run_parts(crew, count, survey_piece, &s)) {
        return (og_range){0, 0};
    }
    for (int part = 0; part < crew.parts; part++) join_surveys(&whole, &s.parts[part]);
    uint64_t varying = (uint64_t)(whole.any & ~whole.all);
    codec->gap = whole.gap;
    codec->shift = varying ? __builtin_ctzll(varying) : 0;
    codec->low_bits = (uint64_t)whole.all & (((uint64_t)1 << codec->shift) - 1);
    og_range range = {close_gap(whole.range.min, whole.gap) >> codec->shift,
                      close_gap(whole.range.max, whole.gap) >> codec->shift};
    return codec->flip ? (og_range){~range.max, ~range.min} : range;
}
