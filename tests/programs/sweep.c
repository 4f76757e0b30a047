// An Old Stone Game with edge lists and no recursion. `./sweep` is right; `./sweep BUG` is not.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *bug = "";
static int count[200], first[200], edge[2000], edges, need[200], size[200], height[200];

static int has(const char *name) { return !strcmp(bug, name); }

static int order(const void *left, const void *right) {
    int a = *(const int *)left, b = *(const int *)right;
    if (has("by-size") && size[a] != size[b]) return size[b] - size[a];
    if (has("by-height") && height[a] != height[b]) return height[b] - height[a];
    if (has("as-text")) {
        char one[12], other[12];
        sprintf(one, "%d", need[a]), sprintf(other, "%d", need[b]);
        return strcmp(other, one);
    }
    return need[b] - need[a];
}

static void settle(int node) {
    int *children = edge + first[node];
    qsort(children, count[node], sizeof *children, order);
    need[node] = size[node] = height[node] = 1;
    for (int i = 0; i < count[node]; i++) {
        int child = children[i];
        if (need[child] + i > need[node] && !(has("three-children") && i > 2)) need[node] = need[child] + i;
        if (height[child] >= height[node]) height[node] = height[child] + 1;
        size[node] += size[child];
    }
}

int main(int argc, char **argv) {
    int trees, nodes, node, best = 0;
    if (argc > 1) bug = argv[1];
    if (scanf("%d", &trees) != 1) return 1;
    if (has("one-tree")) trees = 1;
    if (has("nine-trees") && trees > 9) trees = 9;
    while (trees-- && scanf("%d", &nodes) == 1) {
        if (has("small-array") && nodes > 100) abort();
        if (!has("edges-kept")) edges = 0;
        for (int i = 0; i < nodes && scanf("%d", &node) == 1 && scanf("%d", &count[node]) == 1; i++) {
            first[node] = edges, need[node] = 0;
            if (has("small-table") && (node > 100 || count[node] > 30)) abort();
            for (int j = 0; j < count[node]; j++)
                if (edges == 200 || scanf("%d", &edge[edges++]) != 1) return 1;
        }
        // One pass from the last label is enough only if every child's label is above its parent's.
        int queue[200] = {1}, queued = 1;
        for (int i = 0; i < queued; i++)
            for (int j = 0; j < count[queue[i]]; j++) queue[queued++] = edge[first[queue[i]] + j];
        for (int i = nodes; i > 0; i--) settle(has("labels-rise") ? i : queue[i - 1]);
        best = has("best-kept") && best > need[1] ? best : need[1];
        printf("%d\n", has("one-byte") ? (signed char)best : best);
    }
}
