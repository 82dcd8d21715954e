/* A device image for the mock driver, built at start-up from the program's own outlined functions.
 * It lets a compiler without an offload target test its map kinds. These variables change it:
 *
 *   IMAGE_VERSION    1 to 3, or 0 for no image (default: that of the compiler)
 *   IMAGE_TYPE       5 for nvptx, 8 for AMD
 *   IMAGE_REQUIRES   the mask of `requires` clauses */
#ifndef IMAGE_H
#define IMAGE_H

#include <stddef.h>

#define LINK_VARIABLE ((size_t)1 << 63)

struct image_variable {
    void *address;
    size_t size;
};

/* A test may define these. The list ends with a null address. */
extern struct image_variable image_variables[];
void image_indirect_function(void);

void register_image(void);
void unregister_image(void);

#endif
