# Runs before CPack packs what it has installed. Debian keeps these files under other names.
if(CPACK_GENERATOR STREQUAL "DEB")
  set(share ${CPACK_TEMPORARY_DIRECTORY}/ndc/usr/share)
  execute_process(COMMAND gzip -9n ${share}/man/man1/ndc.1 COMMAND_ERROR_IS_FATAL ANY)
  file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
  file(COPY_FILE ${share}/doc/ndc/LICENSE ${share}/doc/ndc/copyright)
endif()
