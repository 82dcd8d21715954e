#include "profile/directive.h"

#include "support.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static struct {
    char *path;
    char **lines;
    size_t line_count;
} cached_file;

static void load_file(const char *path)
{
    while (cached_file.line_count)
        free(cached_file.lines[--cached_file.line_count]);
    free(cached_file.path);
    cached_file.path = copy_string(path);
    /* Debug information may name a pipe, such as /dev/stdin. */
    struct stat status;
    FILE *stream =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : nullptr;
    if (!stream)
        return;
    char *line = nullptr;
    size_t capacity = 0;
    while (getline(&line, &capacity, stream) > 0) {
        line[strcspn(line, "\r\n")] = '\0';
        cached_file.lines = grow_array(cached_file.lines, cached_file.line_count, sizeof line);
        cached_file.lines[cached_file.line_count++] = copy_string(line);
    }
    free(line);
    fclose(stream);
}

const char *read_source_line(const char *path, int number)
{
    if (compare_strings(path, cached_file.path) != 0)
        load_file(path);
    return number > 0 && (size_t)number <= cached_file.line_count ? cached_file.lines[number - 1]
                                                                  : nullptr;
}

/* If `*cursor` starts with `token` after blanks, advances it and returns true. */
static bool accept_token(const char **cursor, const char *token)
{
    const char *start = *cursor + strspn(*cursor, " \t");
    size_t length = strlen(token);
    if (strncasecmp(start, token, length) != 0 ||
        (isalpha((unsigned char)token[length - 1]) &&
         (isalnum((unsigned char)start[length]) || start[length] == '_')))
        return false;
    *cursor = start + length;
    return true;
}

/* Returns the text after `#pragma omp`, `_Pragma("omp` or a Fortran sentinel, or nullptr. */
static const char *skip_sentinel(const char *line)
{
    const char *cursor = line;
    if (accept_token(&cursor, "#"))
        return accept_token(&cursor, "pragma") && accept_token(&cursor, "omp") ? cursor : nullptr;
    return accept_token(&cursor, "_Pragma(\"omp") || accept_token(&cursor, "!$omp") ||
                   accept_token(&cursor, "c$omp") || accept_token(&cursor, "*$omp")
               ? cursor
               : nullptr;
}

static enum construct parse_construct(const char **cursor)
{
    static const struct {
        const char *name;
        enum construct construct;
    } names[] = {{"for", CONSTRUCT_LOOP},          {"do", CONSTRUCT_LOOP},
                 {"loop", CONSTRUCT_LOOP},         {"single", CONSTRUCT_SINGLE},
                 {"sections", CONSTRUCT_SECTIONS}, {"workshare", CONSTRUCT_WORKSHARE},
                 {"barrier", CONSTRUCT_BARRIER}};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (accept_token(cursor, names[i].name))
            return names[i].construct;
    return CONSTRUCT_COUNT;
}

/* Whether the clauses at `cursor`, before any comment, include nowait. */
static bool has_nowait_clause(const char *cursor)
{
    while (*cursor && *cursor != '!' && !has_prefix(cursor, "//") && !has_prefix(cursor, "/*")) {
        if (accept_token(&cursor, "nowait"))
            return true;
        bool is_word = isalnum((unsigned char)*cursor++);
        while (is_word && (isalnum((unsigned char)*cursor) || *cursor == '_'))
            cursor++;
    }
    return false;
}

/* Looks in the directive on line `number`, its continuation lines, and its Fortran end directive.
 */
static bool has_nowait(const char *path, int number, const char *clauses, enum construct construct)
{
    bool is_fortran = clauses[0] != '"' && strcasestr(read_source_line(path, number), "$omp");
    for (const char *line = clauses; line && *line; line = read_source_line(path, ++number)) {
        const char *continued = skip_sentinel(line);
        if (has_nowait_clause(continued ? continued : line))
            return true;
        if (!strchr(line, is_fortran ? '&' : '\\'))
            break;
    }
    for (const char *line; is_fortran && (line = read_source_line(path, ++number));) {
        const char *cursor = skip_sentinel(line);
        bool is_end = cursor && accept_token(&cursor, "end");
        if (cursor && accept_token(&cursor, "enddo"))
            return has_nowait_clause(cursor);
        enum construct found = cursor ? parse_construct(&cursor) : CONSTRUCT_COUNT;
        if (found != CONSTRUCT_COUNT)
            return is_end && found == construct && has_nowait_clause(cursor);
    }
    return false;
}

static struct directive parse_directive(const char *path, int number)
{
    const char *line = read_source_line(path, number);
    const char *cursor = line ? skip_sentinel(line) : nullptr;
    if (!cursor)
        return (struct directive){};
    struct directive directive = {.line = number, .is_combined = accept_token(&cursor, "parallel")};
    directive.construct = parse_construct(&cursor);
    if (directive.construct == CONSTRUCT_COUNT)
        return (struct directive){};
    directive.has_nowait = has_nowait(path, number, cursor, directive.construct);
    return directive;
}

struct directive find_last_directive(const char *path, int first_line, int last_line)
{
    struct directive directive = {};
    for (int number = last_line; number >= first_line && number > 0 && !directive.line; number--)
        directive = parse_directive(path, number);
    return directive;
}

struct directive find_next_directive(const char *path, int first_line, enum construct construct)
{
    for (int number = first_line; read_source_line(path, number); number++) {
        struct directive directive = parse_directive(path, number);
        if (directive.line && directive.construct == construct)
            return directive;
    }
    return (struct directive){};
}
