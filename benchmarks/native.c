/* Runs the ResNet-18 that native.py exported. It prints the first answer's class, and then
 * for each line of input the seconds of one more run. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "resnet.h"

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

int main(int count, char **arguments) {
    static float image[3 * 224 * 224];
    for (int n = 0; n < 3 * 224 * 224; n++) image[n] = n % 7 * 0.25f;
    resnet *network = count == 3 ? resnet_open(arguments[1], atoi(arguments[2])) : NULL;
    sporule_tensor input = {image, {1, 3, 224, 224}}, output;
    if (!network || resnet_run(network, &input, &output)) return 1;
    int best = 0;
    for (int n = 0; n < output.shape[1]; n++)
        if (((float *)output.data)[n] > ((float *)output.data)[best]) best = n;
    printf("%d\n", best);
    while (!fflush(stdout) && getchar() != EOF) {
        double start = now();
        if (resnet_run(network, &input, &output)) return 1;
        printf("%.9f\n", now() - start);
    }
    resnet_close(network);
    return 0;
}
