/* Make and CMake choose liburcu's queue if this links. */
#include <urcu/lfstack.h>

int main(void) {
    struct cds_lfs_node node;
    cds_lfs_node_init(&node);
    return 0;
}
