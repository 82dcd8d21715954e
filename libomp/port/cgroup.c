/* CPU quotas of cgroups v1 and v2. Reading /proc/self/mountinfo is slow, so it is read only if the
 * cgroup is not under the default mount point, /sys/fs/cgroup. */
#include "port/cgroup.h"

#include "port/file.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static constexpr int DECIMAL_BASE = 10;
static constexpr int OCTAL_BASE = 8;
static constexpr size_t MAX_QUOTA_TEXT_SIZE = 64;
/* cgroups v1 has a line for each of about 15 controllers. */
static constexpr size_t MAX_CGROUP_TEXT_SIZE = 3 * PATH_MAX;
static constexpr size_t MAX_FILE_NAME_SIZE = 32;

/* A line of /proc/self/cgroup. */
struct cgroup {
    const char *controllers; /* empty for v2 */
    const char *path;
};

struct directory {
    size_t length;
    size_t mount_length; /* of the prefix of `path` that is the mount point */
    char path[PATH_MAX + MAX_FILE_NAME_SIZE];
};

/* Terminates and returns the next field of *text. After the last field, returns "". */
static char *split_field(char **text, char separator)
{
    char *field = *text;
    *text = strchrnul(field, separator);
    if (**text)
        *(*text)++ = '\0';
    return field;
}

static bool has_cpu_controller(const char *names)
{
    for (const char *match = names; (match = strstr(match, "cpu")); match++) {
        char next_char = match[strlen("cpu")];
        if ((match == names || match[-1] == ',') && (!next_char || next_char == ','))
            return true;
    }
    return false;
}

static bool is_v1(const struct cgroup *cgroup)
{
    return *cgroup->controllers != '\0';
}

/* Finds the cgroup that has the CPU controller. If both versions are mounted, a controller that v1
 * lists is absent from v2. */
static bool find_cgroup(char *lines, struct cgroup *cgroup)
{
    bool found = false;
    while (*lines) {
        char *line = split_field(&lines, '\n');
        (void)split_field(&line, ':');
        const char *controllers = split_field(&line, ':');
        if (*line != '/' || (*controllers && !has_cpu_controller(controllers)))
            continue;
        *cgroup = (struct cgroup){controllers, line};
        found = true;
        if (is_v1(cgroup))
            break;
    }
    return found;
}

static bool append_path(struct directory *directory, const char *part)
{
    size_t length = strlen(part);
    while (length && part[length - 1] == '/')
        length--;
    if (directory->length + length >= PATH_MAX)
        return false;
    memcpy(directory->path + directory->length, part, length);
    directory->length += length;
    return true;
}

static bool set_path(struct directory *directory, const char *root, const char *path)
{
    directory->length = 0;
    return append_path(directory, root) && append_path(directory, path);
}

/* Appends `path` to the mount point. Fails for a cgroup outside the caller's cgroup namespace,
 * which no mount exposes. */
static bool append_cgroup_path(struct directory *directory, const char *path)
{
    directory->mount_length = directory->length;
    bool is_outside_namespace =
        strcmp(path, "/..") == 0 || strncmp(path, "/../", strlen("/../")) == 0;
    return !is_outside_namespace && append_path(directory, path);
}

static const char *build_file_path(struct directory *directory, const char *name)
{
    memcpy(directory->path + directory->length, name, strlen(name) + 1);
    return directory->path;
}

/* Returns "" if the path is too long. */
static const char *build_proc_path(struct directory *scratch, const char *root, const char *name)
{
    return set_path(scratch, root, "/proc/self") ? build_file_path(scratch, name) : "";
}

static bool try_default_mount(struct directory *directory, const char *root,
                              const struct cgroup *cgroup)
{
    return set_path(directory, root, "/sys/fs/cgroup") &&
           (!is_v1(cgroup) || append_path(directory, "/cpu")) &&
           append_cgroup_path(directory, cgroup->path);
}

/* Decodes octal escapes in place: mountinfo writes a space in a path as \040. */
static char *unescape_path(char *path)
{
    char *output = path;
    for (const char *input = path; *input; output++) {
        char digits[sizeof "040"] = "";
        if (*input == '\\' && strspn(input + 1, "01234567") >= sizeof digits - 1) {
            memcpy(digits, input + 1, sizeof digits - 1);
            *output = (char)strtol(digits, nullptr, OCTAL_BASE);
            input += sizeof digits;
        } else {
            *output = *input++;
        }
    }
    *output = '\0';
    return path;
}

/* A mountinfo line is: ID PARENT DEVICE ROOT MOUNT_POINT OPTIONS [TAGS...] - TYPE SOURCE OPTIONS.
 * Returns the cgroup's path relative to the mount point, or nullptr if this mount does not contain
 * the cgroup. */
static const char *find_path_in_mount(char *line, const struct cgroup *cgroup,
                                      const char **mount_point)
{
    char *tail = strstr(line, " - ");
    if (!tail)
        return nullptr;
    tail += strlen(" - ");
    const char *type = split_field(&tail, ' ');
    (void)split_field(&tail, ' ');
    if (strcmp(type, is_v1(cgroup) ? "cgroup" : "cgroup2") != 0 ||
        (is_v1(cgroup) && !has_cpu_controller(tail)))
        return nullptr;

    for (int field = 0; field < 3; field++)
        (void)split_field(&line, ' ');
    const char *mount_root = unescape_path(split_field(&line, ' '));
    *mount_point = unescape_path(split_field(&line, ' '));
    size_t length = strcmp(mount_root, "/") == 0 ? 0 : strlen(mount_root);
    if (strncmp(cgroup->path, mount_root, length) != 0)
        return nullptr;
    const char *remainder = cgroup->path + length;
    return !*remainder || *remainder == '/' ? remainder : nullptr;
}

static bool try_listed_mounts(struct directory *directory, const char *root,
                              const struct cgroup *cgroup)
{
    struct kmp_file_mapping mounts =
        kmp_file_read_all(build_proc_path(directory, root, "/mountinfo"));
    if (mounts.bytes == MAP_FAILED)
        return false;
    bool found = false;
    for (char *lines = mounts.bytes; *lines && !found;) {
        const char *mount_point;
        const char *path = find_path_in_mount(split_field(&lines, '\n'), cgroup, &mount_point);
        found =
            path && set_path(directory, root, mount_point) && append_cgroup_path(directory, path);
    }
    (void)munmap(mounts.bytes, mounts.size);
    return found;
}

static constexpr uint64_t NO_QUOTA = UINT64_MAX;

/* Returns the quota in whole CPUs, NO_QUOTA ("max" in v2, -1 in v1), or 0 if there is no such file.
 * v2 has "QUOTA PERIOD" in one file, and v1 has a file for each. */
static uint64_t read_quota(struct directory *directory, bool uses_v1)
{
    char text[MAX_QUOTA_TEXT_SIZE];
    if (!kmp_file_read_prefix(
            AT_FDCWD, build_file_path(directory, uses_v1 ? "/cpu.cfs_quota_us" : "/cpu.max"), text,
            sizeof text))
        return 0;
    if (*text < '1' || *text > '9')
        return NO_QUOTA;
    char *remainder;
    long long quota = strtoll(text, &remainder, DECIMAL_BASE);
    if (uses_v1 && !kmp_file_read_prefix(AT_FDCWD, build_file_path(directory, "/cpu.cfs_period_us"),
                                         text, sizeof text))
        return NO_QUOTA;
    long long period = strtoll(uses_v1 ? text : remainder, nullptr, DECIMAL_BASE);
    return period > 0 ? kmp_divide_up((uint64_t)quota, (uint64_t)period) : NO_QUOTA;
}

/* Finds the cgroup's directory, and stores what read_quota returns for it in *quota. */
static bool locate_directory(struct directory *directory, const char *root,
                             const struct cgroup *cgroup, uint64_t *quota)
{
    if (try_default_mount(directory, root, cgroup) &&
        ((*quota = read_quota(directory, is_v1(cgroup))) ||
         access(build_file_path(directory, "/cgroup.procs"), F_OK) == 0))
        return true;
    /* A container may hide mountinfo and still mount its own cgroup at the default mount point. */
    if (!try_listed_mounts(directory, root, cgroup) && !try_default_mount(directory, root, cgroup))
        return false;
    *quota = read_quota(directory, is_v1(cgroup));
    return true;
}

static bool move_to_parent(struct directory *directory)
{
    if (directory->length <= directory->mount_length)
        return false;
    while (directory->path[--directory->length] != '/')
        continue;
    return true;
}

uint32_t kmp_cgroup_read_cpu_quota(const char *root)
{
    struct directory directory;
    struct cgroup cgroup;
    char cgroup_lines[MAX_CGROUP_TEXT_SIZE];
    uint64_t quota;
    if (!kmp_file_read_prefix(AT_FDCWD, build_proc_path(&directory, root, "/cgroup"), cgroup_lines,
                              sizeof cgroup_lines) ||
        !find_cgroup(cgroup_lines, &cgroup) || !locate_directory(&directory, root, &cgroup, &quota))
        return 0;
    uint64_t min_quota = quota ? quota : NO_QUOTA;
    while (move_to_parent(&directory)) {
        quota = read_quota(&directory, is_v1(&cgroup));
        if (quota)
            min_quota = KMP_MIN(min_quota, quota);
    }
    return min_quota <= UINT32_MAX ? (uint32_t)min_quota : 0;
}
