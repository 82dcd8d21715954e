/* Maps a construct's return address to its source location. */
#ifndef TUTTI_PROFILE_SOURCE_H
#define TUTTI_PROFILE_SOURCE_H

#include "collector/format.h"

#include <elfutils/libdwfl.h>

struct source {
    char *file; /* nullptr without debug information */
    int line;
    char *function;           /* nullptr if there is no symbol either */
    uint64_t function_offset; /* valid only if `file` is nullptr */
    char *caller;             /* the function that called the region's function, or nullptr */
    /* Both are known only for GCC's code, and only if the source file is readable. A barrier whose
     * `is_barrier_implied` is set has the location of the loop that implies it. */
    bool has_nowait;
    bool is_barrier_implied;
};

/* The find_debuginfo callback of a libdwfl session. */
int find_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                    const char *path, const char *link, GElf_Word checksum, char **found);

/* Returns nullptr if `path` cannot be read. close_symbols accepts nullptr. */
struct symbols *open_symbols(const char *path);
void close_symbols(struct symbols *symbols);

/* Fastest when called in address order. CONSTRUCT_COUNT stands for an ordinary call. */
struct source find_source(struct symbols *symbols, uint64_t return_address,
                          enum construct construct);
/* Returns the function that contains the call that returns to `return_address`. If `callee` is not
 * nullptr, returns only a function that `callee` was inlined into or tail-called from. */
char *find_caller_name(struct symbols *symbols, uint64_t return_address, const char *callee);

/* For samples. These do not search for a separate debug file, which may take long to load. */
uint64_t get_offset_address(struct symbols *symbols, uint64_t file_offset);
/* Sets the zeroed `names` of the ascending `addresses`, in one pass over the symbol table. */
void find_symbol_names(struct symbols *symbols, const uint64_t *addresses, size_t count,
                       char **names);
struct source find_sample_source(struct symbols *symbols, uint64_t address);

struct source copy_source(const struct source *source);
void free_source(struct source *source);

#endif
