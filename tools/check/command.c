/* tutti check: traverses the files, and prints each result and the totals. */
#include "check/compatibility.h"
#include "check/libraries.h"
#include "commands.h"
#include "layout.h"
#include "support.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

constexpr int EXIT_INCOMPATIBLE = 1;
constexpr int EXIT_UNCHECKED = 2;

struct check_context {
    struct binary runtime_binary;
    bool quiet;
    bool has_directory_operand;
    size_t compatible_count;
    size_t incompatible_count;
    size_t unchecked_count;
};

static void report_unchecked(struct check_context *context, const char *path,
                             const char *error_message)
{
    print_error("%s: %s", path, error_message);
    context->unchecked_count++;
}

static void print_result(const char *path, const struct check_result *result)
{
    static const char *const summaries[] = {
        [CHECK_NO_OPENMP] = "does not use OpenMP, unless through a plugin",
        [CHECK_IS_RUNTIME] = "is an OpenMP runtime, which tutti run replaces",
        [CHECK_COMPATIBLE] = "runs on Tutti",
        [CHECK_HOST_ONLY] = "runs on Tutti, but without its GPU",
        [CHECK_INCOMPATIBLE] = "will not run on Tutti"};
    char *escaped = escape_unprintable(path);
    printf("%s: %s\n", escaped, summaries[result->status]);
    free(escaped);
    for (size_t i = 0; i < result->reason_count; i++) {
        escaped = escape_unprintable(result->reasons[i]);
        printf("  %s\n", escaped);
        free(escaped);
    }
}

/* Returns true if every library was checked. Otherwise prints an error and returns false. */
static bool check_libraries(struct check_context *context, const struct binary *binary,
                            const char *path, struct check_result *result)
{
    struct library_list list = list_libraries(binary, path);
    bool complete = list.complete;
    if (!complete)
        print_error("%s: cannot list its libraries, so they were not checked", path);
    append_mkl_layer(&list, binary, path);
    for (size_t i = 0; i < list.count; i++) {
        char *name = list.items[i].name;
        struct binary library = {.file = -1};
        const char *error_message = "not found";
        if (list.items[i].found && open_binary(&library, name, &error_message) == READ_OK) {
            merge_library_result(&library, name, &context->runtime_binary, result);
            append_mkl_layer(&list, &library, name);
        } else {
            print_error("%s: its library %s: %s", path, name, error_message);
            complete = false;
        }
        close_binary(&library);
        free(name);
    }
    free(list.items);
    return complete;
}

static void check_binary(struct check_context *context, const struct binary *binary,
                         const char *path, bool is_operand)
{
    struct check_result result = check_compatibility(binary, &context->runtime_binary);
    bool should_check_libraries = is_operand && result.status != CHECK_WRONG_ARCHITECTURE &&
                                  result.status != CHECK_IS_RUNTIME;
    bool complete = !should_check_libraries || check_libraries(context, binary, path, &result);
    check_privileges(binary, &result);
    if (result.status == CHECK_WRONG_ARCHITECTURE) {
        report_unchecked(context, path, "its architecture differs from that of Tutti's library");
    } else {
        bool is_incompatible = result.status > CHECK_COMPATIBLE;
        context->incompatible_count += is_incompatible;
        context->compatible_count += complete && result.status == CHECK_COMPATIBLE;
        context->unchecked_count += !complete;
        if (is_incompatible ||
            (complete && !context->quiet && (is_operand || result.status == CHECK_COMPATIBLE)))
            print_result(path, &result);
    }
    free_check_result(&result);
}

/* A file that is not an operand, but was found in a directory, is reported only if it uses OpenMP
 * directly or cannot be read. */
static void check_file(struct check_context *context, const char *path, bool is_operand)
{
    struct binary binary;
    const char *error_message;
    enum read_status status = open_binary(&binary, path, &error_message);
    if (status == READ_OK)
        check_binary(context, &binary, path, is_operand);
    else if (is_operand || status == READ_FAILED)
        report_unchecked(context, path, error_message);
    close_binary(&binary);
}

static int is_child(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

/* Visits directory entries in sorted order, for reproducible output. Follows a symbolic link only
 * if it is an operand. */
// NOLINTNEXTLINE(misc-no-recursion): PATH_MAX bounds the depth
static void check_path(struct check_context *context, const char *path, bool is_operand)
{
    struct stat status;
    if ((is_operand ? stat(path, &status) : lstat(path, &status)) != 0) {
        report_unchecked(context, path, strerror(errno));
        return;
    }
    if (!S_ISDIR(status.st_mode)) {
        if (is_operand || S_ISREG(status.st_mode))
            check_file(context, path, is_operand);
        return;
    }
    context->has_directory_operand = true;
    struct dirent **entries = nullptr;
    int count = scandir(path, &entries, is_child, alphasort);
    if (count < 0)
        report_unchecked(context, path, strerror(errno));
    const char *separator = path[strlen(path) - 1] == '/' ? "" : "/";
    for (int i = 0; i < count; i++) {
        char *child = format_string("%s%s%s", path, separator, entries[i]->d_name);
        check_path(context, child, false);
        free(child);
        free(entries[i]);
    }
    free(entries);
}

/* Options may follow operands. Moves the operands to the start of `argv` and returns
 * their count. */
static int parse_options(int argc, char **argv, bool *quiet)
{
    static const struct option options[] = {{"quiet", no_argument, nullptr, 'q'}, COMMON_OPTIONS};
    int count = 0;
    while (optind < argc && strcmp(argv[optind], "--") != 0) {
        if (parse_next_option(argc, argv, options) == -1)
            argv[count++] = argv[optind++];
        else
            *quiet = true;
    }
    for (int i = optind + 1; i < argc; i++)
        argv[count++] = argv[i];
    return count;
}

int execute_check_command(int argc, char **argv)
{
    struct check_context context = {};
    int count = parse_options(argc, argv, &context.quiet);
    if (count == 0)
        exit_with_usage_error("check requires a file or a directory");

    char *runtime_path = get_runtime_path();
    const char *error_message;
    if (open_binary(&context.runtime_binary, runtime_path, &error_message) != READ_OK)
        exit_with_error("%s: %s", runtime_path, error_message);
    free(runtime_path);
    for (int i = 0; i < count; i++)
        check_path(&context, argv[i], true);
    close_binary(&context.runtime_binary);

    if (context.has_directory_operand && !context.quiet)
        printf("OpenMP binaries that run on Tutti: %zu; that do not, or not fully: %zu; "
               "files not checked: %zu\n",
               context.compatible_count, context.incompatible_count, context.unchecked_count);
    if (context.unchecked_count)
        return EXIT_UNCHECKED;
    return context.incompatible_count ? EXIT_INCOMPATIBLE : EXIT_SUCCESS;
}
