/* The grammars of variable values: how each is parsed and printed. Private to the settings. */
#ifndef KMP_SETTINGS_GRAMMAR_H
#define KMP_SETTINGS_GRAMMAR_H

#include "settings/settings.h"

#include <stdio.h>

/* Each grammar uses the fields that it needs. */
struct kmp_value {
    int64_t number;
    const char *text;
    struct kmp_level_list levels;
    enum kmp_schedule schedule; /* `number` is the chunk size */
    bool monotonic;
    bool has_abstract_name;
    struct kmp_thread_reserve reserve;
};

enum kmp_wait_setting : uint8_t { KMP_WAIT_ADAPTIVE, KMP_WAIT_ACTIVE, KMP_WAIT_PASSIVE };
enum kmp_display_mode : uint8_t { KMP_DISPLAY_NONE, KMP_DISPLAY_STANDARD, KMP_DISPLAY_VERBOSE };

/* The `number` of a count or time that is "infinite", and of one that the runtime adapts. */
static constexpr int64_t KMP_INFINITE = INT64_MAX;
static constexpr int64_t KMP_ADAPTIVE = KMP_SPIN_ADAPTIVE;
/* The `number` of a KMP_AFFINITY value that has no type. */
static constexpr int64_t KMP_NO_POLICY = -1;
/* The `number` of an OMP_DEFAULT_DEVICE value that selects the keyword `default`. */
static constexpr int KMP_UNSPECIFIED_DEVICE = INT32_MIN;

/* A partly valid value is used, and also reported. */
enum kmp_parse_status : uint8_t { KMP_VALUE_INVALID, KMP_VALUE_VALID, KMP_VALUE_PARTLY_VALID };

struct kmp_grammar;

/* `text` is not empty, and outlives `value`. */
typedef enum kmp_parse_status kmp_parse_value_fn(const struct kmp_grammar *grammar,
                                                 const char *text, struct kmp_value *value);
typedef void kmp_print_value_fn(const struct kmp_grammar *grammar, const struct kmp_value *value,
                                FILE *stream);

struct kmp_grammar {
    kmp_parse_value_fn *parse;
    kmp_print_value_fn *print;
    const char *expected;     /* completes the warning "... is not " */
    int64_t minimum, maximum; /* of the integer, or of the index in `words` */
    size_t default_unit;      /* of a number without a suffix: bytes, or an index in `words` */
    const char *const *words;
    bool accepts_abstract_names; /* such as n_cores, in place of an integer */
};

/* The values of the numeric abstract names, or 0 until the topology is read. */
KMP_HIDDEN extern struct kmp_place_counts kmp_abstract_values;

KMP_HIDDEN extern const struct kmp_grammar kmp_text_grammar, kmp_boolean_grammar,
    kmp_enabled_grammar, kmp_nonnegative_grammar, kmp_positive_grammar, kmp_thread_limit_grammar,
    kmp_num_threads_grammar, kmp_bind_grammar, kmp_affinity_grammar, kmp_schedule_grammar,
    kmp_kibibytes_grammar, kmp_bytes_grammar, kmp_wait_grammar, kmp_offload_grammar,
    kmp_display_grammar, kmp_library_grammar, kmp_spin_count_grammar, kmp_time_grammar,
    kmp_reserve_grammar, kmp_default_device_grammar, kmp_devices_grammar;

#endif
