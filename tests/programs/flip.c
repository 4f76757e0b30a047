// Flip Game, as a student might write it. `./flip` is right; `./flip BUG` is not.
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char *bug = "";

static int has(const char *name) { return !strcmp(bug, name); }

// Flips `first` in the top row, then whatever each row leaves to the next.
static int chase(const int rows[4], int first) {
    int above = 0, here = first, flips = 0;
    for (int r = 0; r < 4; r++) {
        int sides = here << 1 ^ here >> 1 ^ (has("wraps") ? here << 3 ^ here >> 3 : 0);
        int below = (rows[r] ^ above ^ here ^ sides) & 15;
        flips += __builtin_popcount(here), above = here, here = below;
    }
    return here ? 99 : flips;
}

int main(int argc, char **argv) {
    int black[4] = {0}, white[4], best = 99;
    char piece;
    if (argc > 1) bug = argv[1];
    for (int i = 0; i < 16 && scanf(" %c", &piece) == 1; i++) black[i / 4] |= (piece == 'b') << i % 4;
    for (int r = 0; r < 4; r++) white[r] = black[r] ^ 15;
    for (int i = 0; i < (has("one-colour") ? 16 : 32); i++) {
        int flips = chase(i < 16 ? black : white, i % 16);
        if (flips < best && !(has("must-flip") && flips == 0)) best = flips;
    }
    if (has("five-deep") && best > 5) best = 99;
    if (has("one-board") && black[0] == 8 && !black[1] && black[2] == 2 && !black[3]) best = 7;
    if (has("hangs") && best == 99 && (fork(), 1)) for (;;) pause();
    if (has("floods") && best == 99) for (;;) puts("searching");
    if (best < 99) printf("%d\n", best);
    else puts(has("small-letters") ? "impossible" : "Impossible");
}
