/* A lattice gas in which particles hop by Metropolis' rule, updated as a parallel code would update it.
 * The guide "Is my simulation biased?" audits it.
 *
 *     sectors serial|fixed|moving SEED > frames.txt
 */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EDGE = 32, HALF = EDGE / 2, PARTICLES = 300, FRAMES = 4000, SWEEPS_A_VISIT = 4, VISITS_A_FRAME = 4 };
static const double BOND = 0.5; /* in kT */
static const int STEPS[4][2] = {{1, 0}, {0, 1}, {EDGE - 1, 0}, {0, EDGE - 1}};

static int occupied[EDGE][EDGE];
static uint64_t state;

/* From 0 up to 1, by the high bits of a 64-bit congruential generator. */
static double uniform(void) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (double)(state >> 11) * 0x1p-53;
}

static int below(int limit) { return (int)(uniform() * limit); }

static int *site(int x, int y) { return &occupied[y % EDGE][x % EDGE]; }

static int bonds(int x, int y) {
    int count = 0;
    for (int way = 0; way < 4; way++) count += *site(x + STEPS[way][0], y + STEPS[way][1]);
    return count;
}

/* Picks sites in a square, and tries to move the particles on them. Those may hop out of the square. */
static void visit(int left, int top, int edge) {
    for (int attempt = 0; attempt < SWEEPS_A_VISIT * edge * edge; attempt++) {
        const int x = left + below(edge);
        const int y = top + below(edge);
        const int *step = STEPS[below(4)];
        int *from = site(x, y), *to = site(x + step[0], y + step[1]);
        if (!*from || *to) continue;
        *from = 0;
        const int lost = bonds(x, y) - bonds(x + step[0], y + step[1]);
        *(uniform() < exp(-BOND * lost) ? to : from) = 1;
    }
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: sectors serial|fixed|moving SEED\n", stderr);
        return 2;
    }
    const int is_serial = strcmp(argv[1], "serial") == 0, is_moving = strcmp(argv[1], "moving") == 0;
    state = strtoull(argv[2], NULL, 10);
    for (int placed = 0; placed < PARTICLES;) {
        const int at = below(EDGE * EDGE);
        placed += !*site(at, at / EDGE);
        *site(at, at / EDGE) = 1;
    }
    for (int frame = 1; frame <= FRAMES; frame++) {
        for (int round = 0; round < VISITS_A_FRAME; round++) {
            const int left = is_moving ? below(EDGE) : 0;
            const int top = is_moving ? below(EDGE) : 0;
            if (is_serial) visit(0, 0, EDGE);
            else for (int part = 0; part < 4; part++) visit(left + part % 2 * HALF, top + part / 2 * HALF, HALF);
        }
        printf("# t = %d\n", frame * VISITS_A_FRAME * SWEEPS_A_VISIT);
        for (int at = 0; at < EDGE * EDGE; at++) printf("%d%c", *site(at, at / EDGE), (at + 1) % EDGE ? ' ' : '\n');
    }
    return 0;
}
