/* Names the functions that ran in the gaps between regions. */
#include "profile/profile.h"
#include "support.h"

/* A sample with its function. */
struct named_sample {
    const struct sample *sample;
    struct row *row;
    uint64_t address;
    char *function;
};

static int compare_by_offset(const void *left, const void *right)
{
    const struct sample *a = left;
    const struct sample *b = right;
    int order = COMPARE((uintptr_t)a->module, (uintptr_t)b->module);
    return order ? order : COMPARE(a->file_offset, b->file_offset);
}

static int compare_by_function(const void *left, const void *right)
{
    const struct named_sample *a = left;
    const struct named_sample *b = right;
    int order = COMPARE((uintptr_t)a->row, (uintptr_t)b->row);
    order = order ? order : compare_strings(a->sample->module->path, b->sample->module->path);
    return order ? order : compare_strings(a->function, b->function);
}

static int compare_by_sample_count(const void *left, const void *right)
{
    const struct sampled_function *a = left;
    const struct sampled_function *b = right;
    int order = COMPARE(b->sample_count, a->sample_count);
    return order ? order : compare_strings(a->name, b->name);
}

static struct symbols *open_module(const struct sampled_module *module)
{
    bool is_unchanged =
        module->fingerprint && module->fingerprint == get_file_fingerprint(module->path);
    return is_unchanged ? open_symbols(module->path) : nullptr;
}

/* `named` has `count` samples of one module, in ascending order of offset. */
static void name_samples(struct named_sample *named, size_t count)
{
    struct symbols *symbols = open_module(named->sample->module);
    if (!symbols)
        return;
    uint64_t *addresses = check_allocation(calloc(count, sizeof *addresses));
    char **names = check_allocation(calloc(count, sizeof *names));
    for (size_t i = 0; i < count; i++)
        addresses[i] = named[i].address = get_offset_address(symbols, named[i].sample->file_offset);
    find_symbol_names(symbols, addresses, count, names);
    for (size_t i = 0; i < count; i++)
        named[i].function = names[i];
    free(names);
    free(addresses);
    close_symbols(symbols);
}

/* Adds `count` samples of one function to their row. Returns the most frequent. */
static const struct named_sample *add_function(const struct named_sample *named, size_t count)
{
    struct row *row = named->row;
    struct sampled_function function = {copy_string(named->function),
                                        copy_string(named->sample->module->path), 0};
    const struct named_sample *hottest = named;
    for (size_t i = 0; i < count; i++) {
        function.sample_count += named[i].sample->count;
        if (named[i].sample->count > hottest->sample->count)
            hottest = &named[i];
    }
    row->functions = grow_array(row->functions, row->function_count, sizeof function);
    row->functions[row->function_count++] = function;
    row->sample_count += function.sample_count;
    return hottest;
}

/* `named` has all `count` samples of one row, grouped by function. The row gets the line of the
 * most frequent instruction in the most frequent function that has debug information. */
static void add_row_samples(const struct named_sample *named, size_t count)
{
    /* A function with a smaller share does not represent the gap. */
    constexpr uint64_t MIN_SHARE_PERCENT = 10;
    struct row *row = named->row;
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += named[i].sample->count;
    uint64_t located_count = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_by_function(&named[first], &named[end]) == 0)
            end++;
        const struct named_sample *hottest = add_function(&named[first], end - first);
        uint64_t sample_count = row->functions[row->function_count - 1].sample_count;
        if (sample_count <= located_count || 100 * sample_count < MIN_SHARE_PERCENT * total ||
            !hottest->function)
            continue;
        struct symbols *symbols = open_module(hottest->sample->module);
        struct source source =
            symbols ? find_sample_source(symbols, hottest->address) : (struct source){};
        close_symbols(symbols);
        if (source.file) {
            free_source(&row->source);
            row->source = source;
            located_count = sample_count;
        }
    }
    qsort(row->functions, row->function_count, sizeof *row->functions, compare_by_sample_count);
}

void add_samples(struct profile *profile, struct sample *samples, size_t sample_count)
{
    qsort(samples, sample_count, sizeof *samples, compare_by_offset);
    struct named_sample *named = check_allocation(calloc(sample_count + 1, sizeof *named));
    size_t count = 0;
    for (size_t i = 0; i < sample_count; i++) {
        const struct row *row = profile->gap_rows ? profile->gap_rows[samples[i].gap] : nullptr;
        if (row && row->merged_into)
            named[count++] = (struct named_sample){.sample = &samples[i], .row = row->merged_into};
    }
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && named[end].sample->module == named[first].sample->module)
            end++;
        name_samples(&named[first], end - first);
    }
    qsort(named, count, sizeof *named, compare_by_function);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && named[end].row == named[first].row)
            end++;
        add_row_samples(&named[first], end - first);
    }
    for (size_t i = 0; i < count; i++)
        free(named[i].function);
    free(named);
}
