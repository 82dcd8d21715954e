/* The file that ldconfig lists as libgomp.so.1.
 *
 * It defines libgomp's version nodes but no symbol, so the loader binds every name in its
 * dependency, libtutti.so.1. That is a DT_NEEDED entry instead of DT_FILTER because tools that
 * bundle libraries follow and rename only DT_NEEDED entries. */

/* ISO C requires a declaration, and packaging tools require debug information. */
[[gnu::used]] static const char description[] = "Tutti's stub for ldconfig";
