# Turns text files into C strings, so that Lua and SQL can live in files of their own.
#
#   cmake -DPREFIX=bs_lua -DFILES="a.lua;b.lua" -DOUTPUT=dir/lua -P embed.cmake
#
# writes dir/lua.h and dir/lua.c with bs_lua_a and bs_lua_b. A line "-- include: NAME" is replaced
# by the file NAME beside it. Other lines that start with "--" are left out.

get_filename_component(header "${OUTPUT}.h" NAME)
set(declarations "#pragma once\n")
set(definitions "#include \"${header}\"\n")

foreach(path IN LISTS FILES)
  get_filename_component(name "${path}" NAME_WE)
  get_filename_component(folder "${path}" DIRECTORY)
  file(READ "${path}" text)
  while(text MATCHES "-- include: ([a-z_./]+)\n")
    file(READ "${folder}/${CMAKE_MATCH_1}" included)
    string(REPLACE "${CMAKE_MATCH_0}" "${included}" text "${text}")
  endwhile()
  string(REGEX REPLACE "\n *--[^\n]*" "" text "\n${text}")
  string(STRIP "${text}" text)
  string(HEX "${text}" hex)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," characters "${hex}")
  string(APPEND declarations "extern const char ${PREFIX}_${name}[];\n")
  string(APPEND definitions "const char ${PREFIX}_${name}[] = {${characters}0};\n")
endforeach()

file(CONFIGURE OUTPUT "${OUTPUT}.h" CONTENT "${declarations}" @ONLY)
file(WRITE "${OUTPUT}.c" "${definitions}")
