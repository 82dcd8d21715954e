#include "collector/caller.h"

#include <unwind.h>

struct caller_search {
    uintptr_t address;
    bool has_passed_address;
    unsigned frame_count;
    uintptr_t caller;
    uintptr_t caller_stack_pointer;
};

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *context, void *argument)
{
    /* The frames of the collector and the runtime are fewer than this. */
    constexpr unsigned MAX_FRAME_COUNT = 16;
    struct caller_search *search = argument;
    if (search->has_passed_address) {
        search->caller = _Unwind_GetIP(context);
        search->caller_stack_pointer = _Unwind_GetCFA(context);
        return _URC_END_OF_STACK;
    }
    search->has_passed_address = _Unwind_GetIP(context) == search->address;
    return ++search->frame_count < MAX_FRAME_COUNT ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* Returns the stack slot that holds the return address of the function at `address`, or nullptr. */
[[gnu::noinline]] static const void *const *find_return_slot(const void *address, const void *frame)
{
    struct caller_search search = {.address = (uintptr_t)address};
    _Unwind_Backtrace(visit_frame, &search);
    if (!search.caller || search.caller_stack_pointer <= (uintptr_t)frame)
        return nullptr;
    const void *const *words = frame;
    for (size_t i = (search.caller_stack_pointer - (uintptr_t)frame) / sizeof *words; i-- > 0;)
        if ((uintptr_t)words[i] == search.caller)
            return &words[i];
    return nullptr;
}

const void *find_caller(struct caller_cache *cache, struct recorder *recorder, const void *address,
                        const void *frame)
{
    if (!address || !frame)
        return nullptr;
    struct caller_entry *entry = &cache->entries[hash_address((uintptr_t)address ^ (uintptr_t)frame,
                                                              CALLER_CACHE_INDEX_BITS)];
    /* A frame of variable size moves the slot, so only a known caller is accepted from it. */
    if (entry->address != address || entry->frame != frame ||
        (entry->slot && !recorder->record->overflowed &&
         !has_site(recorder, CONSTRUCT_CALLER, *entry->slot)))
        *entry = (struct caller_entry){address, frame, find_return_slot(address, frame)};
    return entry->slot ? *entry->slot : nullptr;
}
