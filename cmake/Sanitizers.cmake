# `make sanitize` sets this, and chooses clang.
set(HOSTLER_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")

if(HOSTLER_SANITIZE)
  add_compile_options(-gline-tables-only -fsanitize=${HOSTLER_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${HOSTLER_SANITIZE})
  # With this macro, protobuf's headers lay out a map otherwise than its library does.
  add_compile_options(-U__SANITIZE_THREAD__)
  add_library(sanitizer_options OBJECT cmake/sanitizer_options.cc)
  link_libraries($<TARGET_OBJECTS:sanitizer_options>)
else()
  # The one binary is copied to machines that have none of its libraries. The sanitizers cannot link so.
  add_link_options(-static)
  # A static program registers its unwind tables, and at its first exception sorts them into 0.4 MB of each process.
  # These references are weak, so under another name they are skipped, and the linker's own index serves.
  add_link_options(LINKER:--eh-frame-hdr,--wrap=__register_frame_info,--wrap=__deregister_frame_info)
endif()
