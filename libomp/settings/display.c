/* Output of the settings: OMP_DISPLAY_ENV in libgomp's format, and warnings about invalid values.
 */
#include "settings/environment.h"

#include "base/message.h"
#include "base/sanitizer.h"
#include "settings/scan.h"
#include "settings/snapshot.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

/* Output is buffered and written with one call, so that it does not interleave with that of other
 * processes on the same stream. */
struct output_buffer {
    FILE *stream;
    char *text;
    size_t length;
    int saved_errno;
};

static void open_buffer(struct output_buffer *buffer)
{
    buffer->saved_errno = errno;
    buffer->stream = open_memstream(&buffer->text, &buffer->length);
    if (!buffer->stream)
        kmp_log_fatal("out of memory while printing the settings");
}

static const char *finish_buffer(struct output_buffer *buffer)
{
    if (fclose(buffer->stream) || !buffer->text)
        kmp_log_fatal("out of memory while printing the settings");
    return buffer->text;
}

static void free_buffer(struct output_buffer *buffer)
{
    free(buffer->text);
    errno = buffer->saved_errno;
}

static void print_value(enum kmp_variable_id id, const struct kmp_value *value, FILE *stream)
{
    kmp_variables[id].grammar->print(kmp_variables[id].grammar, value, stream);
}

static void print_fallback_value(const struct kmp_assignment *assignment, FILE *stream)
{
    const struct kmp_resolved_value *resolved = &kmp_resolved_values[assignment->id];
    const struct kmp_grammar *grammar = kmp_variables[assignment->id].grammar;
    if (assignment->scope == KMP_SCOPE_DEVICES || assignment->scope == KMP_SCOPE_ONE_DEVICE) {
        (void)fputs("no value, because the device does not exist", stream);
    } else if (resolved->source == VAR_NONE &&
               (kmp_variables[assignment->id].flags & KMP_UNSET_BY_DEFAULT)) {
        (void)fputs(assignment->id == VAR_THREAD_LIMIT ? "no limit" : "the default", stream);
    } else {
        print_value(assignment->id, &resolved->value, stream);
        if (grammar == &kmp_kibibytes_grammar || grammar == &kmp_bytes_grammar)
            (void)fputs(" bytes", stream);
    }
}

void kmp_settings_report_invalid_values(void)
{
    for (struct kmp_assignment *assignment = kmp_assignments; assignment;
         assignment = assignment->next) {
        if (assignment->parse_status == KMP_VALUE_VALID || assignment->is_reported)
            continue;
        assignment->is_reported = true;
        struct output_buffer buffer;
        open_buffer(&buffer);
        print_fallback_value(assignment, buffer.stream);
        kmp_settings_warn_invalid_value(assignment->name, assignment->text,
                                        kmp_variables[assignment->id].grammar->expected,
                                        finish_buffer(&buffer));
        free_buffer(&buffer);
    }
}

static void print_setting(const char *scope, enum kmp_variable_id id, const struct kmp_value *value,
                          FILE *stream)
{
    (void)fprintf(stream, "  [%s] %s = '", scope, kmp_variables[id].name);
    print_value(id, value, stream);
    (void)fputc('\'', stream);
}

static void print_source(enum kmp_variable_id id, FILE *stream)
{
    const struct kmp_resolved_value *resolved = &kmp_resolved_values[id];
    if (resolved->source != VAR_NONE)
        (void)fprintf(stream, "  (from %s)", resolved->variable_name);
    else if (id == VAR_SCHEDULE)
        (void)fputs("  (default; STATIC in code from Clang or Flang)", stream);
    else
        (void)fputs("  (default)", stream);
}

static void print_scoped_assignments(enum kmp_variable_id id, enum kmp_scope scope, FILE *stream)
{
    for (const struct kmp_assignment *assignment = kmp_assignments; assignment;
         assignment = assignment->next) {
        if (assignment->id != id || assignment->scope != scope ||
            assignment->parse_status == KMP_VALUE_INVALID)
            continue;
        char device[sizeof "-2147483648"];
        (void)snprintf(device, sizeof device, "%" PRId32, assignment->device);
        const char *labels[] = {[KMP_SCOPE_ALL] = "all",
                                [KMP_SCOPE_DEVICES] = "device",
                                [KMP_SCOPE_ONE_DEVICE] = device};
        print_setting(labels[scope], id, &assignment->value, stream);
        (void)fputc('\n', stream);
    }
}

static void print_team_size(FILE *stream)
{
    const struct kmp_resolved_value *num_threads = &kmp_resolved_values[VAR_NUM_THREADS];
    const struct kmp_cpu_limits *limits = &kmp_cpu_limits;
    const char *reason = "KMP_HW_SUBSET";
    if (num_threads->source != VAR_NONE)
        reason = num_threads->variable_name;
    else if (kmp_settings_count_usable_cpus() == limits->mask)
        reason = "the affinity mask";
    else if (kmp_settings_count_usable_cpus() == limits->quota)
        reason = "the CPU quota";
    (void)fprintf(stream, "  Default team size = '%" PRId64 "'  (from %s)\n",
                  num_threads->value.number, reason);
    (void)fprintf(stream, "  CPUs in the affinity mask = '%" PRIu32 "'\n", limits->mask);
    if (limits->quota)
        (void)fprintf(stream, "  CPU quota = '%" PRIu32 "'\n", limits->quota);
}

void kmp_settings_display(bool verbose, kmp_format_places_fn *format_places)
{
    KMP_SUSPEND_SANITIZER_CHECKS;
    struct output_buffer buffer;
    open_buffer(&buffer);
    char *places = format_places && kmp_settings.bind.count ? format_places() : nullptr;

    kmp_settings_lock_values();
    (void)fputs("\nOPENMP DISPLAY ENVIRONMENT BEGIN\n  _OPENMP = '202111'\n", buffer.stream);
    for (enum kmp_variable_id id = VAR_NONE + 1; id < VAR_COUNT; id++) {
        unsigned flags = kmp_variables[id].flags;
        if ((flags & KMP_EXTENSION) && !verbose)
            continue;
        struct kmp_value value = kmp_resolved_values[id].value;
        if (id == VAR_PLACES && places)
            value.text = places;
        print_setting(flags & KMP_GLOBAL ? "all" : "host", id, &value, buffer.stream);
        if (verbose)
            print_source(id, buffer.stream);
        (void)fputc('\n', buffer.stream);
        for (enum kmp_scope scope = KMP_SCOPE_ALL; scope <= KMP_SCOPE_ONE_DEVICE; scope++)
            print_scoped_assignments(id, scope, buffer.stream);
    }
    if (verbose && kmp_snapshot.is_gnu_only)
        (void)fputs("  KMP_* variables are ignored: the process started with only GCC's ABI\n",
                    buffer.stream);
    if (verbose)
        print_team_size(buffer.stream);
    (void)fputs("OPENMP DISPLAY ENVIRONMENT END\n", buffer.stream);
    kmp_settings_unlock_values();

    (void)fputs(finish_buffer(&buffer), stderr);
    free(places);
    free_buffer(&buffer);
}

void kmp_settings_display_if_requested(kmp_format_places_fn *format_places)
{
    int64_t display = kmp_resolved_values[VAR_KMP_SETTINGS].value.number
                          ? KMP_DISPLAY_VERBOSE
                          : kmp_resolved_values[VAR_DISPLAY_ENV].value.number;
    if (display != KMP_DISPLAY_NONE)
        kmp_settings_display(display == KMP_DISPLAY_VERBOSE, format_places);
}
