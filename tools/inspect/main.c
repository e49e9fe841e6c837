/* tickwheel-inspect: shows what is pending in a save, or where two differ. See docs/tools.md. */
#include "inspect.h"

int main(int argc, char **argv) {
    return inspect_command(argc, argv, stdout, stderr);
}
