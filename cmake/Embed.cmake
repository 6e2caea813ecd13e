# A script that writes OUT, a source file that holds every file below FOLDER. At SYMBOL, each has its path and its size
# as C strings, and then its bytes. An empty path ends the list.
file(GLOB_RECURSE names RELATIVE ${FOLDER} ${FOLDER}/*)
set(entries "")
foreach(name IN LISTS names)
  file(SIZE ${FOLDER}/${name} size)
  # A compiler cache does not see what .incbin reads, but it does see this hash.
  file(SHA256 ${FOLDER}/${name} hash)
  string(APPEND entries ".asciz \"${name}\", \"${size}\"\n.incbin \"${FOLDER}/${name}\" /* ${hash} */\n")
endforeach()
file(WRITE ${OUT}
  "asm(R\"(\n.pushsection .rodata.${SYMBOL}, \"a\"\n.global ${SYMBOL}\n${SYMBOL}:\n${entries}.byte 0\n.popsection\n)\");\n")
