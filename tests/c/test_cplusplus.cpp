// Every public header compiles as C++, and its functions link.
#include <waza/plot.h>
#include <waza/sim.h>
#include <waza/waza.h>

int main() {
    return waza_promp_defaults().motion.bases == 30 ? 0 : 1;
}
