/* The program's device images, and their modules on each device. */
#ifndef KMP_DEVICE_IMAGE_H
#define KMP_DEVICE_IMAGE_H

#include "device/types.h"

/* Copies `image`, and calls no driver function: constructors call it. If the image cannot be used,
 * `obstacle` is a permanent string that says why. */
void kmp_image_register(const struct kmp_image *image, const char *obstacle);
void kmp_image_unregister(const void *code);

/* Whether an image was ever registered. */
bool kmp_image_is_registered(void);
/* Returns why the program's images cannot use a GPU, or nullptr if they can. */
const char *kmp_image_find_obstacle(void);
/* Whether a pointer to unmapped data keeps its value on the device, as from GCC 14 on. */
bool kmp_image_keeps_unmapped_pointers(void);

/* Opens the GPU if necessary, and loads the images that it lacks. */
void kmp_image_load_all(struct kmp_device *device);
/* Removes every mapping and module. The next use of `device` loads the images again. */
void kmp_image_unload_all(struct kmp_device *device);
/* Returns the kernel for the outlined function `region`, or nullptr. */
struct kmp_gpu_function *kmp_image_find_kernel(struct kmp_device *device, kmp_body_fn *region);

#endif
