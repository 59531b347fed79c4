cmake_minimum_required(VERSION 4.4)
project(cold_fish LANGUAGES CXX)

find_package(linkfit 0.1 CONFIG REQUIRED)

add_executable(cold_fish cold_fish.cpp)
target_link_libraries(cold_fish PRIVATE linkfit::linkfit)
