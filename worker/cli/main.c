#include <stdio.h>

int main(void)
{
    puts("bloomswap " BS_VERSION);
    return 0;
}
