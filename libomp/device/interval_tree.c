#include "device/interval_tree.h"

static uint32_t get_priority(const struct kmp_interval *range)
{
    return kmp_hash_key(range->start ^ (uintptr_t)range << 17);
}

/* A total order, also among ranges with the same start. */
static bool is_after(const struct kmp_interval *range, const struct kmp_interval *other)
{
    return range->start != other->start ? range->start > other->start
                                        : (uintptr_t)range > (uintptr_t)other;
}

void kmp_interval_insert(struct kmp_interval **root, struct kmp_interval *range, const void *start,
                         size_t size)
{
    *range = (struct kmp_interval){.start = (uintptr_t)start, .end = (uintptr_t)start + size};
    uint32_t priority = get_priority(range);
    while (*root && get_priority(*root) > priority)
        root = &(*root)->children[is_after(range, *root)];
    /* Split the subtree into the two children of `range`. */
    struct kmp_interval **links[] = {&range->children[0], &range->children[1]};
    for (struct kmp_interval *node = *root; node;) {
        bool side = is_after(node, range);
        *links[side] = node;
        links[side] = &node->children[!side];
        node = *links[side];
    }
    *links[0] = *links[1] = nullptr;
    *root = range;
}

void kmp_interval_remove(struct kmp_interval **root, struct kmp_interval *range)
{
    while (*root != range)
        root = &(*root)->children[is_after(range, *root)];
    /* Merge its two children. */
    struct kmp_interval *nodes[] = {range->children[0], range->children[1]};
    while (nodes[0] && nodes[1]) {
        bool side = get_priority(nodes[1]) > get_priority(nodes[0]);
        *root = nodes[side];
        root = &nodes[side]->children[!side];
        nodes[side] = *root;
    }
    *root = nodes[0] ? nodes[0] : nodes[1];
}

struct kmp_interval *kmp_interval_find(struct kmp_interval *root, const void *start, size_t size)
{
    struct kmp_interval *lowest = nullptr;
    while (root) {
        bool is_below = root->end <= (uintptr_t)start;
        lowest = is_below ? lowest : root;
        root = root->children[is_below];
    }
    if (lowest && lowest->start >= (uintptr_t)start && lowest->start - (uintptr_t)start >= size)
        return nullptr;
    return lowest;
}

struct kmp_interval *kmp_interval_find_next(struct kmp_interval *root,
                                            const struct kmp_interval *previous)
{
    struct kmp_interval *next = nullptr;
    while (root) {
        bool is_candidate = !previous || is_after(root, previous);
        next = is_candidate ? root : next;
        root = root->children[!is_candidate];
    }
    return next;
}
