/* Enumerates the thread states and mutex implementations that the runtime reports. */
#include "ompt/inquiry.h"
#include "ompt/state_names.h"

struct named_value {
    int value;
    const char *name;
};

#define STATE(name) {ompt_state_##name, "ompt_state_" #name},

/* The first element of each list is the value with which a tool starts the enumeration. */
static const struct named_value states[] = {KMP_STATES(STATE)};

static const struct named_value mutex_impls[] = {
    {ompt_mutex_impl_none, "none"},
    {KMP_IMPL_LOCK_WORD, "tutti_lock_word"},
    {KMP_IMPL_ORDERED_TOKEN, "tutti_ordered_turn"},
};

static int get_next_value(const struct named_value *list, size_t count, int current, int *next,
                          const char **name)
{
    for (size_t i = 1; i < count; i++) {
        if (list[i - 1].value == current) {
            *next = list[i].value;
            *name = list[i].name;
            return 1;
        }
    }
    return 0;
}

int kmp_ompt_enumerate_states(int current, int *next, const char **name)
{
    return get_next_value(states, KMP_ARRAY_LENGTH(states), current, next, name);
}

int kmp_ompt_enumerate_mutex_impls(int current, int *next, const char **name)
{
    return get_next_value(mutex_impls, KMP_ARRAY_LENGTH(mutex_impls), current, next, name);
}
