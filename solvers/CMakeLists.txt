# libiksolve. Each folder adds its own sources, and includes only from the folders before it.
add_library(iksolve STATIC)
target_include_directories(iksolve PUBLIC include PRIVATE .)
# Packing three-number vectors into pairs makes the loads that follow wait. And without fused
# multiply-adds, a result's bits do not depend on what was inlined.
set(solver_options -fno-math-errno -fno-tree-slp-vectorize)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # It runs on any x86-64. The generic tuning clears small structs with slow string instructions.
  list(APPEND solver_options -mtune=skylake)
endif()
target_compile_options(iksolve PRIVATE ${solver_options} -ffp-contract=off)
target_link_libraries(iksolve PUBLIC m)

add_subdirectory(base)
add_subdirectory(math)
add_subdirectory(rig)
add_subdirectory(formats)
add_subdirectory(plan)
add_subdirectory(methods)
add_subdirectory(solve)
add_subdirectory(bake)

# ik_describe_build names the sources, so that two builds that may differ never look the same.
file(GLOB_RECURSE hashed_files CONFIGURE_DEPENDS *.c *.h CMakeLists.txt)
add_custom_command(OUTPUT generated/source_hash.h
  COMMAND ${CMAKE_COMMAND} "-DFILES=${hashed_files}"
    "-DFLAGS=$<CONFIG> ${CMAKE_C_FLAGS} ${IKD_SANITIZE} ${IKD_PLAIN_AVX512}"
    -DOUTPUT=generated/source_hash.h -P ${CMAKE_CURRENT_SOURCE_DIR}/source_hash.cmake
  DEPENDS ${hashed_files} source_hash.cmake VERBATIM)
target_sources(iksolve PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated/source_hash.h)
target_include_directories(iksolve PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
