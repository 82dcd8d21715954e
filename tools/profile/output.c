#include "profile/output.h"

#include "runtime-name.h"
#include "support.h"

#include <string.h>

/* Replaces %p, %r and %%. Without %p and %r, a rank other than 0 is inserted before the extension,
 * so that ranks never overwrite each other. */
static char *expand_pattern(const char *pattern, bool may_insert_rank)
{
    int32_t rank = get_mpi_rank();
    char *path = nullptr;
    size_t size;
    FILE *stream = check_allocation(open_memstream(&path, &size));
    for (const char *cursor = pattern; *cursor; cursor++) {
        int next = *cursor == '%' ? cursor[1] : '\0';
        if (next == 'p' || next == 'r') {
            fprintf(stream, "%ld", next == 'p' ? (long)getpid() : rank == NO_RANK ? 0 : (long)rank);
            may_insert_rank = false;
        } else {
            putc(*cursor, stream);
        }
        cursor += next == 'p' || next == 'r' || next == '%';
    }
    if (fclose(stream) != 0)
        exit_out_of_memory();
    if (!may_insert_rank || rank <= 0)
        return path;
    const char *name = get_base_name(path);
    const char *extension = strrchr(name, '.');
    extension = extension && extension > name ? extension : path + size;
    char *ranked =
        format_string("%.*s.%ld%s", (int)(extension - path), path, (long)rank, extension);
    free(path);
    return ranked;
}

/* `--json ./program ARGUMENT`, which omits the output file, must not overwrite the program. */
static void refuse_executable(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !(status.st_mode & S_IXUSR))
        return;
    FILE *stream = fopen(path, "re");
    int first = stream ? getc(stream) : EOF;
    if (first != EOF && first != '{' && first != '<')
        exit_with_usage_error("refusing to overwrite the executable %s: specify an output file",
                              path);
    if (stream)
        fclose(stream);
}

/* Creates a file beside `path`, with the mode that `path` has or would get. The caller frees
 * `*temporary_path`. */
static FILE *create_temporary_file(const char *path, char **temporary_path)
{
    *temporary_path = format_string("%.*s.tutti-XXXXXX", (int)(get_base_name(path) - path), path);
    int file = mkostemp(*temporary_path, O_CLOEXEC);
    if (file < 0)
        return nullptr;
    mode_t mask = umask(0);
    umask(mask);
    struct stat status;
    fchmod(file, stat(path, &status) == 0 ? status.st_mode & 0777 : 0666 & ~mask);
    return check_allocation(fdopen(file, "w"));
}

/* Returns false for a device, a pipe or a symbolic link such as /dev/stdout. */
static bool is_regular_or_absent(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 ? S_ISREG(status.st_mode) : errno == ENOENT;
}

/* If the file can be replaced atomically, makes `output->path` canonical and returns true. */
static bool prepare_replacement(struct output *output)
{
    char *path = output->path;
    if (!is_regular_or_absent(path) || (access(path, W_OK) != 0 && errno != ENOENT))
        return false;
    char *temporary_path;
    FILE *stream = create_temporary_file(path, &temporary_path);
    char *canonical = stream ? realpath(temporary_path, nullptr) : nullptr;
    if (stream) {
        fclose(stream);
        unlink(temporary_path);
    }
    free(temporary_path);
    if (!canonical)
        return false;
    output->path = format_string("%.*s%s", (int)(get_base_name(canonical) - canonical), canonical,
                                 get_base_name(path));
    free(canonical);
    free(path);
    return true;
}

void prepare_output(struct output *output)
{
    if (!output->pattern)
        return;
    if (strcmp(output->pattern, "-") == 0) {
        output->path = copy_string("-");
        output->stream = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "w");
    } else {
        refuse_executable(output->pattern);
        output->path = expand_pattern(output->pattern, is_regular_or_absent(output->pattern));
        if (prepare_replacement(output))
            return;
        output->stream = fopen(output->path, "we");
    }
    if (!output->stream)
        exit_with_error("cannot write %s: %s", output->path, strerror(errno));
}

static bool get_output_status(const struct output *output, struct stat *status)
{
    return (output->stream ? fstat(fileno(output->stream), status) : stat(output->path, status)) ==
           0;
}

bool is_same_output(const struct output *a, const struct output *b)
{
    if (!a->path || !b->path)
        return false;
    struct stat first;
    struct stat second;
    return strcmp(a->path, b->path) == 0 ||
           (get_output_status(a, &first) && get_output_status(b, &second) &&
            first.st_dev == second.st_dev && first.st_ino == second.st_ino);
}

bool finish_output(struct output *output, const struct profile *profile)
{
    char *temporary_path = nullptr;
    FILE *stream = output->stream;
    if (output->path && profile && !stream)
        stream = create_temporary_file(output->path, &temporary_path);
    bool succeeded = stream || !temporary_path;
    if (stream) {
        if (profile)
            output->write(profile, stream);
        succeeded = !ferror(stream);
        succeeded &= fclose(stream) == 0;
    }
    if (succeeded && temporary_path)
        succeeded = rename(temporary_path, output->path) == 0;
    if (!succeeded)
        print_error("cannot write %s: %s", output->path, strerror(errno));
    if (!succeeded && stream && temporary_path)
        unlink(temporary_path);
    free(temporary_path);
    free(output->path);
    return succeeded;
}
