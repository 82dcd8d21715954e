/* Core types and efficiency classes, on the XML topology of a hybrid processor.
   tutti-teams: default
   tutti-skip: no-hwloc: XML topologies need hwloc
   tutti-flags-gcc: -lgomp -Wl,--no-as-needed -lomp */
#define _GNU_SOURCE
#include "places.h"

#define ALL_CORES "0,1 2,3 4 5 6 7"

/* Two performance cores of two threads, then four Atom cores in two efficiency classes. */
static void write_topology(FILE *file)
{
    static const unsigned core_masks[] = {0x3, 0xc, 0x10, 0x20, 0x40, 0x80};
    static const unsigned kind_masks[] = {0xc0, 0x30, 0xf};
#define SETS "cpuset=\"0x%x\" complete_cpuset=\"0x%x\" nodeset=\"0x1\" complete_nodeset=\"0x1\""
    fprintf(file,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<topology version=\"2.0\">\n"
            "<object type=\"Machine\" os_index=\"0\" " SETS ">\n"
            "<object type=\"NUMANode\" os_index=\"0\" " SETS "/>\n",
            0xff, 0xff, 0xff, 0xff);
    for (int core = 0; core < LENGTH(core_masks); core++) {
        const unsigned mask = core_masks[core];
        fprintf(file, "<object type=\"Core\" os_index=\"%d\" " SETS ">\n", core, mask, mask);
        for (int cpu = 0; cpu < 8; cpu++)
            if (mask & 1U << cpu)
                fprintf(file, "<object type=\"PU\" os_index=\"%d\" " SETS "/>\n", cpu, 1U << cpu,
                        1U << cpu);
        fputs("</object>\n", file);
    }
    fputs("</object>\n", file);
    for (int kind = 0; kind < LENGTH(kind_masks); kind++)
        fprintf(file,
                "<cpukind cpuset=\"0x%x\" forced_efficiency=\"%d\">\n"
                "<info name=\"CoreType\" value=\"%s\"/>\n</cpukind>\n",
                kind_masks[kind], kind, kind == 2 ? "IntelCore" : "IntelAtom");
    fputs("</topology>\n", file);
}

static const struct example {
    const char *topology; /* NULL for the hybrid one */
    const char *settings, *places;
    const char *warning; /* a substring of the only expected warning, or NULL for none */
} examples[] = {
    {NULL, "OMP_PLACES=cores:intel_core", "0,1 2,3", NULL},
    {NULL, "OMP_PLACES=Cores:Intel_Atom(3)", "4 5 6", NULL},
    {NULL, "OMP_PLACES=cores:eff0", "6 7", NULL},
    {NULL, "OMP_PLACES=core_types", "0,1,2,3 4,5,6,7", NULL},
    {NULL, "OMP_PLACES=core_effs", "0,1,2,3 4,5 6,7", NULL},
    {NULL, "OMP_PLACES=core_efficiencies(2)", "0,1,2,3 4,5", NULL},
    {NULL, "OMP_PLACES=cores:eff3", "", "may use"},
    {NULL, "OMP_PLACES=threads:eff0", "", "OMP_PLACES"},
    {NULL, "KMP_AFFINITY=granularity=core_type,proclist=[5,0],explicit", "4,5,6,7 0,1,2,3", NULL},
    {NULL, "KMP_AFFINITY=granularity=core_eff,compact|KMP_HW_SUBSET=*c:intel_atom",
     "4,5 4,5 6,7 6,7", NULL},
    {NULL, "KMP_HW_SUBSET=1c:intel_core&2c@1:intel_atom|OMP_PROC_BIND=true", "0,1 5 6", NULL},
    {NULL, "KMP_HW_SUBSET=*c:eff2,1c:eff0@1x1t|OMP_PROC_BIND=true", "0 2 7", NULL},
    {NULL, "KMP_HW_SUBSET=3c:intel_core|OMP_PROC_BIND=true", ALL_CORES, "within the hardware"},
    {NULL, "KMP_HW_SUBSET=1c:intel_core&1c:eff0|OMP_PROC_BIND=true", ALL_CORES, "KMP_HW_SUBSET"},
    {NULL, "KMP_HW_SUBSET=1s:eff0|OMP_PROC_BIND=true", ALL_CORES, "KMP_HW_SUBSET"},
    {"core:2 pu:2", "OMP_PLACES=cores:intel_atom", "0,1 2,3", "not hybrid"},
    {"core:2 pu:2", "OMP_PLACES=core_types", "0,1 2,3", "not hybrid"},
    {"core:2 pu:1", "KMP_AFFINITY=granularity=core_eff,compact", "0 1", "not hybrid"},
};

static const struct example *example;

static void check_example_places(void)
{
    char path[] = "hybrid-XXXXXX";
    FILE *file = fdopen(mkstemp(path), "w");
    CHECK(file);
    write_topology(file);
    CHECK_EQ(fclose(file), 0);
    if (!example->topology)
        CHECK_EQ(setenv("HWLOC_XMLFILE", path, 1), 0);
    set_environment(example->topology, example->settings);
    const char *places = format_places();
    CHECK_EQ(unlink(path), 0);
    CHECK_STREQ(places, example->places);
}

static void core_attributes_select_expected_places(void)
{
    for (example = examples; example < examples + LENGTH(examples); example++) {
        int status;
        printf("%s\n", example->settings);
        int warning_count =
            count_messages(check_example_places, example->warning ? example->warning : "", &status);
        check_exit(status, 0);
        CHECK_EQ(warning_count, example->warning != NULL);
    }
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(core_attributes_select_expected_places)};
    return RUN_CASES_IN_CHILDREN(cases, argc, argv);
}
