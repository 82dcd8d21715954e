#include "depend.h"

/* A depend array has one of two layouts. The old one is the total count, the count of out and inout
 * dependences, and the addresses, with out and inout first. Since GCC 9 it may instead be 0, the
 * total count, a count for each of three kinds, the addresses in that order, and then pointers to
 * depend objects. */
enum old_array_index : size_t { OLD_TOTAL_COUNT, OLD_OUT_COUNT, OLD_ADDRESSES };
enum array_index : size_t { TOTAL_COUNT = 1, OUT_COUNT, MUTEXINOUTSET_COUNT, IN_COUNT, ADDRESSES };

enum depobj_kind : uintptr_t {
    OBJECT_IN = 1,
    OBJECT_OUT,
    OBJECT_INOUT,
    OBJECT_MUTEXINOUTSET,
    OBJECT_INOUTSET
};

struct depobj {
    void *address;
    uintptr_t kind;
};

static struct kmp_dep make_out_dependence(void *address, enum kmp_dep_kind kind)
{
    return (struct kmp_dep){address, address ? kind : KMP_DEP_ALL_MEMORY};
}

static struct kmp_dep read_depobj(const void *list, size_t index)
{
    const struct depobj *object = (const struct depobj *)list + index;
    switch (object->kind) {
    case OBJECT_IN:
        return (struct kmp_dep){object->address, KMP_DEP_IN};
    case OBJECT_MUTEXINOUTSET:
        return (struct kmp_dep){object->address, KMP_DEP_MUTEXINOUTSET};
    case OBJECT_INOUTSET:
        return (struct kmp_dep){object->address, KMP_DEP_INOUTSET};
    default:
        return make_out_dependence(object->address,
                                   object->kind == OBJECT_OUT ? KMP_DEP_OUT : KMP_DEP_INOUT);
    }
}

static struct kmp_dep read_old_array(const void *list, size_t index)
{
    void *const *array = list;
    void *address = array[OLD_ADDRESSES + index];
    return index < (uintptr_t)array[OLD_OUT_COUNT] ? make_out_dependence(address, KMP_DEP_INOUT)
                                                   : (struct kmp_dep){address, KMP_DEP_IN};
}

static struct kmp_dep read_array(const void *list, size_t index)
{
    void *const *array = list;
    void *address = array[ADDRESSES + index];
    size_t out_end = (uintptr_t)array[OUT_COUNT];
    size_t mutexinoutset_end = out_end + (uintptr_t)array[MUTEXINOUTSET_COUNT];
    if (index < out_end)
        return make_out_dependence(address, KMP_DEP_INOUT);
    if (index < mutexinoutset_end)
        return (struct kmp_dep){address, KMP_DEP_MUTEXINOUTSET};
    if (index < mutexinoutset_end + (uintptr_t)array[IN_COUNT])
        return (struct kmp_dep){address, KMP_DEP_IN};
    return read_depobj(address, 0);
}

struct kmp_deps gomp_decode_depend_array(void *const *array)
{
    if (array && array[OLD_TOTAL_COUNT])
        return (struct kmp_deps){(uintptr_t)array[OLD_TOTAL_COUNT], array, read_old_array};
    return (struct kmp_deps){array ? (uintptr_t)array[TOTAL_COUNT] : 0, array, read_array};
}

static struct kmp_dep read_all_memory(const void * /* list */, size_t /* index */)
{
    return (struct kmp_dep){nullptr, KMP_DEP_ALL_MEMORY};
}

struct kmp_deps gomp_decode_depobjs(const void *objects, size_t count)
{
    /* If the linker gives a symbol only one version, Clang's programs also reach this, and
     * `objects` may have Clang's layout. One dependence on omp_all_memory is correct for both. */
    if (!KMP_SEVERAL_VERSIONS)
        return (struct kmp_deps){count > 0, objects, read_all_memory};
    return (struct kmp_deps){count, objects, read_depobj};
}
