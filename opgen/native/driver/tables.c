/* A costly function of one 8- or 16-bit array is worked out once for each code, and looked up.
 * The kernel itself fills the table, so the bits are the same. */
#include "og_access.h"
#include "worker.h"

#define CODES_PER_TASK 4096

OG_INLINE char *table_of(const run *r) {
    return r->workspace + r->strategy->workspace - r->strategy->table_bytes;
}

static void fill_table(void *context, int64_t task, int number) {
    const run *r = context;
    const og_program *program = r->program;
    int key = r->strategy->table_key, size = og_itemsize(program->operands[key].seen);
    int result_size = og_itemsize(program->operands[program->inputs].seen);
    int count = size == 1 ? 256 : CODES_PER_TASK;
    uint16_t codes[CODES_PER_TASK];
    for (int i = 0; i < count; i++) {
        if (size == 1) ((uint8_t *)codes)[i] = i;
        else codes[i] = task * count + i;
    }
    worker w;
    start_worker(&w, r, number);
    og_region first_block = {{0, 0}, {1, OG_LANES}, 1, OG_INNER};
    for (int i = 0; i < program->inputs; i++) {
        w.tile.streams[i] = (og_stream){.data = (char *)codes, .block_step = OG_LANES * size};
        if (i != key) og_stage_input(&w.stage, i, &first_block, &w.tile.streams[i]);
    }
    w.tile.streams[program->inputs] = (og_stream){.data = table_of(r) + task * count * result_size,
                                                  .block_step = OG_LANES * result_size};
    w.tile.groups = 1;
    w.tile.blocks = count / OG_LANES;
    program->passes->run(&w.tile);
}

enum { TABLE_SLOT, CODES_SLOT, RESULTS_SLOT };

OG_INLINE void store_word(og_stream stream, char *to, uint64_t word) {
#if defined(__x86_64__)
    if (stream.uncached) {
        __asm__("movnti %1, %0" : "=m"(*(uint64_t *)to) : "r"(word));
        return;
    }
#endif
    /* Keeps the compiler from assembling vectors, which takes longer than it saves. */
    __asm__("" : "+r"(word));
    memcpy(to, &word, sizeof(word));
}

/* One load for each element, since a gather is slower than that on many CPUs. */
#define LOOKUP(Code, Result)                                                               \
    static void look_up_##Code##_##Result(const og_tile *tile) {                           \
        const Result *table = (const Result *)(uintptr_t)tile->call[TABLE_SLOT].as_uint64; \
        og_stream from = tile->streams[tile->call[CODES_SLOT].as_int64];                   \
        og_stream to = tile->streams[tile->call[RESULTS_SLOT].as_int64];                   \
        for (int64_t group = 0; group < tile->groups; group++)                             \
            for (int64_t block = 0; block < tile->blocks; block++) {                       \
                const Code *codes = og_fetch(from, group, block, sizeof(Code));            \
                char *results = og_at(to, group, block);                                   \
                OG_EACH_MOVE (offset, OG_LANES * sizeof(Result), 8) {                      \
                    uint64_t word = 0;                                                     \
                    for (size_t bit = 0; bit < 64; bit += 8 * sizeof(Result))              \
                        word |= (uint64_t)table[*codes++] << bit;                          \
                    store_word(to, results + offset, word);                                \
                }                                                                          \
            }                                                                              \
    }

#define EACH_RESULT(X, Code) X(Code, uint8_t) X(Code, uint16_t) X(Code, uint32_t) X(Code, uint64_t)
#define LISTED(Code, Result) look_up_##Code##_##Result,

EACH_RESULT(LOOKUP, uint8_t)
EACH_RESULT(LOOKUP, uint16_t)

static og_pass_function *const lookups[2][4] = {{EACH_RESULT(LISTED, uint8_t)},
                                                {EACH_RESULT(LISTED, uint16_t)}};

int og_tabulate(const run *r, og_pass *pass, og_value *call) {
    const og_program *program = r->program;
    int key = r->strategy->table_key, size = og_itemsize(program->operands[key].seen);
    int result_size = og_itemsize(program->operands[program->inputs].seen);
    *pass = (og_pass){.run = lookups[size - 1][__builtin_ctz(result_size)], .reads = 1ULL << key};
    call[TABLE_SLOT].as_uint64 = (uintptr_t)table_of(r);
    call[CODES_SLOT].as_int64 = key;
    call[RESULTS_SLOT].as_int64 = program->inputs;
    return og_parallel(r->team, size == 1 ? 1 : 65536 / CODES_PER_TASK, fill_table, (void *)r);
}
