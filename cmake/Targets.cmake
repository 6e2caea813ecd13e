enable_testing()

set(GENERATED ${PROJECT_BINARY_DIR}/generated)

# Compiles proto/*.proto into hostler_proto, with gRPC stubs for those that have a service.
function(hostler_protocol)
  file(GLOB protocols CONFIGURE_DEPENDS proto/*.proto)
  file(MAKE_DIRECTORY ${GENERATED})
  foreach(protocol IN LISTS protocols)
    get_filename_component(name ${protocol} NAME_WE)
    file(STRINGS ${protocol} services REGEX "^service ")
    set(outputs ${GENERATED}/proto/${name}.pb.cc ${GENERATED}/proto/${name}.pb.h)
    set(flags --cpp_out=${GENERATED})
    if(services)
      list(APPEND outputs ${GENERATED}/proto/${name}.grpc.pb.cc ${GENERATED}/proto/${name}.grpc.pb.h)
      list(APPEND flags --grpc_out=${GENERATED} --plugin=protoc-gen-grpc=${GRPC_PLUGIN})
    endif()
    add_custom_command(
      OUTPUT ${outputs}
      COMMAND ${PROTOC} -I ${PROJECT_SOURCE_DIR} ${flags} ${PROJECT_SOURCE_DIR}/proto/${name}.proto
      DEPENDS proto/${name}.proto)
    list(APPEND sources ${outputs})
  endforeach()
  add_custom_target(generated_sources DEPENDS ${sources})
  add_library(hostler_proto STATIC ${sources})
  add_dependencies(hostler_proto generated_sources)
  target_include_directories(hostler_proto SYSTEM PUBLIC ${GENERATED})
  target_link_libraries(hostler_proto PUBLIC hostler_third_party)
  target_precompile_headers(hostler_proto PRIVATE ${PROJECT_SOURCE_DIR}/cmake/precompiled.h)
endfunction()

add_custom_target(unit_tests)

# Makes src/NAME the library hostler_NAME, and its *_test.cc files the program NAME_test.
function(hostler_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.cc)
  set(tests ${sources})
  list(FILTER sources EXCLUDE REGEX "_(test|fuzz)\\.cc$")
  list(FILTER tests INCLUDE REGEX "_test\\.cc$")

  add_library(hostler_${name} STATIC ${sources})
  target_include_directories(hostler_${name} PUBLIC src)
  target_link_libraries(hostler_${name} PUBLIC ${ARGN})
  target_precompile_headers(hostler_${name} REUSE_FROM hostler_proto)

  if(tests)
    add_executable(${name}_test EXCLUDE_FROM_ALL ${tests})
    target_link_libraries(${name}_test hostler_${name} gmock gtest_main gtest rapidcheck)
    # Optimising a test takes longer than running it.
    target_compile_options(${name}_test PRIVATE -O0)
    if(name STREQUAL "base")
      target_precompile_headers(base_test PRIVATE ${PROJECT_SOURCE_DIR}/cmake/precompiled.h <gmock/gmock.h>)
    else()
      target_precompile_headers(${name}_test REUSE_FROM base_test)
    endif()
    set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
    add_dependencies(unit_tests ${name}_test)
    add_test(NAME ${name} COMMAND ${name}_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "HOSTLER_PROGRAM=${PROJECT_BINARY_DIR}/hostler;RC_PARAMS=seed=1")
  endif()
endfunction()
