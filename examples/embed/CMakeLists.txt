# A project of its own, which finds an installed tensel.
cmake_minimum_required(VERSION 3.21)
project(serve LANGUAGES CXX)

find_package(tensel 0.1 REQUIRED)
find_package(Threads REQUIRED)

add_executable(serve serve.cpp)
target_compile_features(serve PRIVATE cxx_std_14)
target_link_libraries(serve PRIVATE tensel::tensel Threads::Threads)
