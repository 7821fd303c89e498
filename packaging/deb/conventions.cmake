# CPack runs this on the staged tree, for the places where Debian differs from `make install`.
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)

execute_process(COMMAND gzip -9n ${share}/man/man1/bloomswap.1 COMMAND_ERROR_IS_FATAL ANY)
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
file(COPY_FILE ${share}/doc/bloomswap/LICENSE ${share}/doc/bloomswap/copyright)
