/* The device selectors of OMP_AVAILABLE_DEVICES and OMP_DEFAULT_DEVICE, such as
 * "uid(NAME),(kind(gpu)&&!vendor(amd))[0:2]". The caller supplies the devices. */
#ifndef KMP_SETTINGS_DEVICE_SELECTOR_H
#define KMP_SETTINGS_DEVICE_SELECTOR_H

#include "base/base.h"

/* A set of devices and the host fits in 64 bits. */
static constexpr int KMP_MAX_SELECTABLE_DEVICES = 63;
static constexpr char KMP_HOST_UID[] = "OMP_INITIAL_DEVICE";

/* The traits of a GPU. A null trait matches no name. */
struct kmp_device_traits {
    const char *vendor, *arch, *isa, *uid;
};

/* Evaluates `text`, a value of OMP_AVAILABLE_DEVICES. Stores the indices of the selected devices in
 * `selected`, in the order of their device numbers. Returns their count, or -1 for a syntax error.
 */
int kmp_selector_list_devices(const char *text, const struct kmp_device_traits *devices,
                              int device_count, int *selected);
/* Evaluates `text`, a value of OMP_DEFAULT_DEVICE, in which the keyword `default` selects
 * `default_number`. Returns false for a syntax error. */
bool kmp_selector_find_default(const char *text, const struct kmp_device_traits *devices,
                               int device_count, int default_number, int *number);

#endif
