-- include: swap_check.lua
return swap()
