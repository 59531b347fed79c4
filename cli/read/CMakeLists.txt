find_package(Arrow CONFIG REQUIRED)
find_package(Parquet CONFIG REQUIRED)
find_package(Iconv REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(pugixml CONFIG REQUIRED)
# libzip's own CMake package insists on its command-line tools.
find_library(LIBZIP_LIBRARY zip REQUIRED)
find_path(LIBZIP_INCLUDE_DIR zip.h REQUIRED)

file(GLOB read_sources CONFIGURE_DEPENDS *.cpp)
add_library(linkfit_read STATIC ${read_sources})
linkfit_compile_by_folder(linkfit_read)
target_include_directories(linkfit_read PUBLIC ${PROJECT_SOURCE_DIR}/cli)
target_include_directories(linkfit_read SYSTEM PUBLIC ${LIBZIP_INCLUDE_DIR})
target_link_libraries(linkfit_read
  PUBLIC linkfit Arrow::arrow_shared Parquet::parquet_shared ${LIBZIP_LIBRARY}
  PRIVATE linkfit_internals Iconv::Iconv ICU::uc pugixml::pugixml)
