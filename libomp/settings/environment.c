#include "settings/environment.h"

#include "base/heap.h"
#include "base/message.h"
#include "port/port.h"
#include "settings/scan.h"
#include "settings/snapshot.h"

#include <string.h>

struct kmp_assignment *kmp_assignments;

struct span {
    const char *start, *end;
};

static size_t get_length(struct span span)
{
    return (size_t)(span.end - span.start);
}

static bool remove_prefix(struct span *span, const char *prefix)
{
    size_t length = strlen(prefix);
    if (get_length(*span) < length || memcmp(span->start, prefix, length) != 0)
        return false;
    span->start += length;
    return true;
}

static struct span trim_spaces(struct span span)
{
    while (get_length(span) && kmp_is_space(*span.start))
        span.start++;
    while (get_length(span) && kmp_is_space(span.end[-1]))
        span.end--;
    return span;
}

/* Removes surrounding whitespace and quotes. Docker's --env-file leaves the quotes in the value. */
static struct span strip_value(struct span text, unsigned flags)
{
    if (flags & KMP_VERBATIM) {
        while (get_length(text) && text.end[-1] == '\r')
            text.end--;
        return text;
    }
    text = trim_spaces(text);
    if (get_length(text) > 1 && (*text.start == '"' || *text.start == '\'') &&
        text.end[-1] == *text.start)
        return trim_spaces((struct span){text.start + 1, text.end - 1});
    return text;
}

/* `suffix` is followed by '=' or whitespace, which ends the scan of the device number. */
static bool parse_suffix(struct span suffix, struct kmp_assignment *assignment)
{
    int64_t device = 0;
    if (remove_prefix(&suffix, "_ALL"))
        assignment->scope = KMP_SCOPE_ALL;
    else if (remove_prefix(&suffix, "_DEV_"))
        assignment->scope = KMP_SCOPE_ONE_DEVICE;
    else if (remove_prefix(&suffix, "_DEV"))
        assignment->scope = KMP_SCOPE_DEVICES;
    else
        return false;
    if (assignment->scope == KMP_SCOPE_ONE_DEVICE &&
        !kmp_scan_integer(&suffix.start, 0, INT32_MAX, &device))
        return false;
    assignment->device = (int32_t)device;
    return suffix.start == suffix.end;
}

static bool parse_name(struct span name, struct kmp_assignment *assignment)
{
    for (enum kmp_variable_id id = VAR_NONE + 1; id < VAR_COUNT; id++) {
        struct span suffix = name;
        *assignment = (struct kmp_assignment){.id = id, .scope = KMP_SCOPE_HOST};
        if (remove_prefix(&suffix, kmp_variables[id].name) &&
            (!get_length(suffix) ||
             ((kmp_variables[id].flags & KMP_PER_DEVICE) && parse_suffix(suffix, assignment))))
            return true;
    }
    return false;
}

static char *copy_span(char *destination, struct span span)
{
    destination[get_length(span)] = '\0';
    return memcpy(destination, span.start, get_length(span));
}

bool kmp_settings_is_known_name(const char *name, size_t length)
{
    return parse_name(trim_spaces((struct span){name, name + length}), &(struct kmp_assignment){});
}

bool kmp_settings_is_llvm_name(const char *entry)
{
    return strncmp(kmp_skip_spaces(entry), "KMP_", strlen("KMP_")) == 0;
}

/* The name and the stripped value of a "NAME=value" entry. */
struct entry_parts {
    struct span name, text;
};

/* Returns false if the name is unknown, or the value is empty or not to be trusted. */
static bool split_entry(const char *entry, size_t length, struct entry_parts *parts,
                        struct kmp_assignment *header)
{
    const char *equals = memchr(entry, '=', length);
    if (!equals)
        return false;
    parts->name = trim_spaces((struct span){entry, equals});
    if (!parse_name(parts->name, header))
        return false;
    unsigned flags = kmp_variables[header->id].flags;
    parts->text = strip_value((struct span){equals + 1, entry + length}, flags);
    return get_length(parts->text) && !((flags & KMP_UNSAFE) && kmp_port_is_privileged());
}

static struct kmp_assignment *create_assignment(const struct entry_parts *parts,
                                                const struct kmp_assignment *header)
{
    size_t name_size = get_length(parts->name) + 1;
    struct kmp_assignment *assignment =
        kmp_heap_allocate_permanent(sizeof *header + name_size + get_length(parts->text) + 1);
    *assignment = *header;
    (void)copy_span(assignment->name, parts->name);
    assignment->text = copy_span(assignment->name + name_size, parts->text);
    const struct kmp_grammar *grammar = kmp_variables[assignment->id].grammar;
    assignment->parse_status = grammar->parse(grammar, assignment->text, &assignment->value);
    return assignment;
}

void kmp_settings_read_environment(void)
{
    /* Append in the order of `environ`, so that the first duplicate takes precedence, as in getenv.
     */
    struct kmp_assignment **tail = &kmp_assignments;
    while (*tail)
        tail = &(*tail)->next;
    for (const struct kmp_snapshot_entry *entry = kmp_snapshot.entries; entry;
         entry = entry->next) {
        struct entry_parts parts;
        struct kmp_assignment header;
        if (!split_entry(entry->text, strlen(entry->text), &parts, &header))
            continue;
        /* libgomp ignores KMP_* variables. KMP_WARNINGS controls only our own messages. */
        if (kmp_snapshot.is_gnu_only && kmp_settings_is_llvm_name(entry->text) &&
            header.id != VAR_KMP_WARNINGS)
            continue;
        *tail = create_assignment(&parts, &header);
        tail = &(*tail)->next;
    }
}

static bool is_equal(struct span span, const char *text)
{
    return remove_prefix(&span, text) && !get_length(span);
}

/* Unlinks and returns an equal assignment, if any. Reusing it bounds the memory of a program that
 * repeats an assignment. */
static struct kmp_assignment *unlink_duplicate(const struct entry_parts *parts)
{
    for (struct kmp_assignment **link = &kmp_assignments; *link; link = &(*link)->next) {
        struct kmp_assignment *duplicate = *link;
        if (is_equal(parts->name, duplicate->name) && is_equal(parts->text, duplicate->text)) {
            *link = duplicate->next;
            return duplicate;
        }
    }
    return nullptr;
}

const struct kmp_assignment *kmp_settings_read_assignment(const char *entry, size_t length,
                                                          bool is_after_load)
{
    struct entry_parts parts;
    struct kmp_assignment header;
    if (!split_entry(entry, length, &parts, &header))
        return nullptr;
    if (is_after_load && (kmp_variables[header.id].flags & KMP_STARTUP_ONLY)) {
        kmp_log_warning("%.*s can be set only before the runtime's first use; keeping its value",
                        (int)get_length(parts.name), parts.name.start);
        return nullptr;
    }
    struct kmp_assignment *assignment = unlink_duplicate(&parts);
    if (!assignment)
        assignment = create_assignment(&parts, &header);
    if (is_after_load && assignment->value.has_abstract_name && !kmp_abstract_values.counts[0] &&
        assignment->parse_status == KMP_VALUE_VALID) {
        kmp_log_warning("%s can have an abstract name only before the runtime's first use; keeping "
                        "its value",
                        assignment->name);
        assignment->parse_status = KMP_VALUE_INVALID;
        assignment->is_reported = true;
    }
    assignment->next = kmp_assignments;
    kmp_assignments = assignment;
    return assignment;
}
