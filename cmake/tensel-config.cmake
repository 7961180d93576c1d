# For find_package(tensel): gives tensel::tensel, and with COMPONENTS static also tensel::tensel_static.
include(${CMAKE_CURRENT_LIST_DIR}/shared.cmake)

# Only the static library leaves its own dependencies to the client.
if(static IN_LIST tensel_FIND_COMPONENTS)
  include(CMakeFindDependencyMacro)
  find_dependency(Threads)
  find_dependency(ZLIB)
  include(${CMAKE_CURRENT_LIST_DIR}/static.cmake)
endif()
