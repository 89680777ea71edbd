/* A program on a pipe that gives the first legal answer, whatever it is asked.

       cc -O2 -o bot examples/bot.c
       daifugo compare program:cmd=./bot random --games 1000 */

#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <string.h>

int main(void) {
    const char *key = "\"legal\":[\"";
    char *line = NULL;
    size_t size = 0;
    while (getline(&line, &size, stdin) > 0) {
        char *first = strstr(line, key) + strlen(key);
        printf("%.*s\n", (int)strcspn(first, "\""), first);
        fflush(stdout);
    }
    return 0;
}
