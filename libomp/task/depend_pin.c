/* The proxies of a pinned table. See task/depend_table.h. */
#include "task/depend_table.h"

static void pin_ref(struct kmp_thread *self, struct kmp_depend_table *table,
                    struct kmp_node_ref *ref)
{
    if (!kmp_node_is_pending(*ref)) {
        *ref = (struct kmp_node_ref){};
        return;
    }
    if (ref->serial != KMP_PROXY_SERIAL) {
        struct kmp_depend_node *proxy = kmp_node_create(self, KMP_NODE_JOIN, nullptr);
        kmp_node_add_edge(self, proxy, *ref);
        proxy->serial = KMP_PROXY_SERIAL;
        proxy->overflow_edge_block = table->proxies;
        table->proxies = proxy;
        if (kmp_node_seal(proxy))
            atomic_store_explicit(&proxy->successors, &kmp_completed_marker, memory_order_relaxed);
        *ref = (struct kmp_node_ref){proxy, KMP_PROXY_SERIAL};
    }
    /* Another thread has serials of its own. */
    ref->node->last_successor_serial = 0;
}

/* Unlinks the complete proxies, and returns a list of them. */
static struct kmp_depend_node *take_complete_proxies(struct kmp_depend_table *table)
{
    struct kmp_depend_node *complete = nullptr;
    for (struct kmp_depend_node **link = &table->proxies, *proxy; (proxy = *link);) {
        if (kmp_node_is_pending((struct kmp_node_ref){proxy, KMP_PROXY_SERIAL})) {
            link = &proxy->overflow_edge_block;
            continue;
        }
        *link = proxy->overflow_edge_block;
        proxy->overflow_edge_block = complete;
        complete = proxy;
    }
    return complete;
}

void kmp_depend_pin_table(struct kmp_thread *self, struct kmp_depend_table *table)
{
    struct kmp_depend_node *complete = take_complete_proxies(table);
    pin_ref(self, table, &table->all_memory);
    for (struct kmp_depend_entry *entry = table->entries; entry <= table->entries + table->mask;
         entry++) {
        if (entry->count)
            pin_ref(self, table, &entry->predecessor);
        for (uint32_t index = 0; index < entry->count; index++)
            pin_ref(self, table, &kmp_depend_get_run(entry)[index]);
    }
    kmp_node_free(self, complete);
    self->tasks.depend_table_count--;
    table->is_pinned = true;
}

/* The proxies become the storage of a join node that depends on them, and are freed with it. */
void kmp_depend_release_proxies(struct kmp_thread *self, struct kmp_depend_node *proxies)
{
    struct kmp_depend_node *join = kmp_node_create(self, KMP_NODE_JOIN, nullptr);
    join->overflow_edge_block = proxies;
    for (struct kmp_depend_node *proxy = proxies; proxy; proxy = proxy->overflow_edge_block) {
        proxy->last_successor_serial = 0;
        kmp_node_add_edge(self, join, (struct kmp_node_ref){proxy, KMP_PROXY_SERIAL});
    }
    if (kmp_node_seal(join))
        kmp_node_free(self, join);
}
